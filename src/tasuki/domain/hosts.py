"""A machine that takes a shared board's runs."""

from dataclasses import dataclass
from enum import StrEnum

from tasuki.domain.text import folded

UNPLACED = ""  # the host of a run that waits for Ray to choose a node


class Service(StrEnum):
    """Who starts a host's workers."""

    DISPATCHER = "dispatcher"
    BACKGROUND = "background"  # one that a waiting command started; it takes only what no other host can
    RAY = "ray"


@dataclass(frozen=True)
class Host:
    name: str
    service: Service
    has: tuple[str, ...]  # its agents, and other resources
    folder: str  # the board's, there
    jobs: int = 0
    until: int = 0  # it counts as gone after this

    def lacks(self, needs: tuple[str, ...]) -> list[str]:
        return [need for need in needs if folded(need) not in map(folded, self.has)]
