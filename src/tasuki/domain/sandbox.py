"""Which sandbox a run has, and what a person can open in Tasuki's own."""

from enum import StrEnum

from tasuki.domain.immutable import immutable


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


@immutable
class SandboxAccess:
    """One thing outside the sandbox. A command was refused it, or a person has granted it."""

    kind: AccessKind
    target: str  # This is a host's name, an absolute path, or a port's number.
