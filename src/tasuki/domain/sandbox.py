"""Says which sandbox a run has, and what a person can open in Tasuki's own."""

from collections.abc import Iterable
from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message

MOST_OFFERED = 20  # One question offers to grant at most this many hosts, paths and ports.
LONGEST_HOST = 253  # DNS allows no longer name.


class SandboxMode(StrEnum):
    """The user's setting `sandbox.mode`."""

    AUTO = "auto"  # Tasuki's sandbox is used wherever it can start.
    OFF = "off"  # There is no sandbox and no question, because the user works in a container.


class SandboxKind(StrEnum):
    """The sandbox that a run had."""

    TASUKI = "tasuki"
    AGENT = "agent"  # The agent's own sandbox held its commands.
    NONE = "none"


class AccessKind(StrEnum):
    HOST = "host"  # Commands may connect to this host.
    READ = "read"  # They may read this path.
    WRITE = "write"  # They may read and change this path.
    PORT = "port"  # They may connect to the user's own service on this port of localhost.


_CODES = {
    AccessKind.HOST: "sandbox_grants.host",
    AccessKind.READ: "sandbox_grants.read",
    AccessKind.WRITE: "sandbox_grants.write",
    AccessKind.PORT: "sandbox_grants.port",
}


@immutable
class SandboxAccess:
    """One thing outside the sandbox. A command was refused it, or a person has granted it."""

    kind: AccessKind
    target: str  # This is a host's name, an absolute path, or a port's number.

    @property
    def is_path(self) -> bool:
        return self.kind in (AccessKind.READ, AccessKind.WRITE)

    @property
    def message(self) -> Message:
        """Return the words for it, such as "connect to example.com"."""
        return Message(_CODES[self.kind], target=self.target)

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "target": self.target}


@immutable
class SandboxGrant:
    """A stored answer. With neither a folder nor a workspace, it holds everywhere."""

    id: int
    kind: AccessKind
    target: str
    folder: str | None  # It holds in this repository or `dir:` folder.
    workspace: int | None  # It holds in the scratch folder of the task with this id.
    granted_at: int

    @property
    def access(self) -> SandboxAccess:
        return SandboxAccess(self.kind, self.target)


def ascii_host(name: str) -> str | None:
    """Return a host's name as programs send it, or None if it cannot be written in ASCII."""
    if name.isascii():
        return name
    try:
        return name.encode("idna").decode()
    except UnicodeError:
        return None


def is_covered(wanted: SandboxAccess, granted: Iterable[SandboxAccess]) -> bool:
    """Say whether one of the grants opens this. A folder's grant holds for all that is in it."""
    for grant in granted:
        if grant == wanted:
            return True
        has_the_right = grant.kind in (wanted.kind, AccessKind.WRITE)
        if wanted.is_path and has_the_right and f"{wanted.target}/".startswith(f"{grant.target}/"):
            return True
    return False


def advice_for_agent(refused: Iterable[SandboxAccess]) -> str:
    """Tell an agent what was refused in an earlier run and how to ask for it, if anything was."""
    messages = [access.message for access in dict.fromkeys(refused)]
    if not messages:
        return ""
    return str(Message("sandbox_grants.for_the_agent", refused=messages))
