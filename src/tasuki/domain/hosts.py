"""A machine that takes a shared board's runs."""

from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

UNPLACED = ""  # the host of a run that waits for one to be chosen


class Service(StrEnum):
    """Who starts a host's workers."""

    DISPATCHER = "dispatcher"
    BACKGROUND = (
        "background"  # one that a waiting command started; it takes only what no other host can
    )
    RAY = "ray"
    DRIVER = "ray-driver"  # where Ray's dispatcher runs, if that is no node; it takes only what cannot leave it


@immutable
class Host:
    name: str
    service: Service
    has: tuple[str, ...]  # its agents, and other resources
    folder: str  # the board's, there
    jobs: int = 0
    until: int = 0  # it counts as gone after this

    def lacks(self, needs: tuple[str, ...]) -> list[str]:
        return [need for need in needs if folded(need) not in map(folded, self.has)]
