"""A machine that takes a shared board's runs."""

from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

UNPLACED = ""  # A run has this as its host until one is chosen for it.


class Service(StrEnum):
    """Who starts a host's workers."""

    DISPATCHER = "dispatcher"
    # A waiting command started this dispatcher. It takes only the runs that no other host can.
    BACKGROUND = "background"
    RAY = "ray"
    # Ray's dispatcher runs on this host, which is no node. It takes only runs that cannot leave it.
    DRIVER = "ray-driver"


@immutable
class Host:
    name: str
    service: Service
    has: tuple[str, ...]  # These are its agents and its other resources.
    folder: str  # The board's folder has this path on the host.
    jobs: int = 0  # It takes this many runs at once.
    until: int = 0  # It counts as gone after this time.

    def lacks(self, needs: tuple[str, ...]) -> list[str]:
        """List the needed resources that this host does not have."""
        available = {folded(resource) for resource in self.has}
        return [need for need in needs if folded(need) not in available]
