"""Warns of the grants that open much more than they seem to."""

import re
from pathlib import Path

from tasuki.domain.messages import Message
from tasuki.domain.sandbox import AccessKind, SandboxAccess

_CONTROL_PORTS = ("22", "2375", "2376", "6443", "9222")  # SSH, Docker, Kubernetes and Chromium.
_SOCKET_FOLDERS = ("/run", "/var/run", "/tmp")
_SYSTEM_FOLDERS = ("/bin", "/dev", "/etc", "/lib", "/opt", "/proc", "/sbin", "/sys", "/usr")


def danger_of(access: SandboxAccess, user_folder: str | None) -> Message | None:
    """Return a warning, or None. `user_folder` is the task's repository or `dir:` folder."""
    if access.kind is AccessKind.PORT:
        if access.target in _CONTROL_PORTS:
            return Message("sandbox_grants.danger_control")
        return None
    if access.kind is AccessKind.HOST:
        if _is_private_address(access.target):
            return Message("sandbox_grants.danger_private_network")
        if re.fullmatch(r"\*\.[^.]+", access.target):
            return Message("sandbox_grants.danger_many_hosts")
        return None

    path = Path(access.target)
    if _may_reach_sockets(path):
        return Message("sandbox_grants.danger_socket")
    if access.kind is AccessKind.WRITE and _holds_programs(path, user_folder):
        return Message("sandbox_grants.danger_programs")
    if _is_among_settings(path):
        return Message("sandbox_grants.danger_logins")
    return None


def _is_private_address(host: str) -> bool:
    address = host.partition(":")[0]
    if host.startswith("["):
        address = host[1:].partition("]")[0]

    from tasuki.sandbox.network import endpoints

    parsed = endpoints.as_address(address)
    return parsed is not None and not parsed.is_global


def _may_reach_sockets(path: Path) -> bool:
    """Say whether a path is or may hold a socket, which works even if it is read-only."""
    if path.suffix in (".sock", ".socket") or path.is_relative_to("/run"):
        return True
    if any(Path(folder).is_relative_to(path) for folder in _SOCKET_FOLDERS):
        return True
    try:
        return path.is_socket()
    except OSError:
        return False


def _holds_programs(path: Path, user_folder: str | None) -> bool:
    """Say whether what is written there is likely to be run later, outside the sandbox."""
    if user_folder and Path(user_folder).is_relative_to(path):
        return True
    folders = [*_SYSTEM_FOLDERS, f"{Path.home()}/bin", f"{Path.home()}/.cache"]
    if user_folder:
        folders.append(user_folder)
    return _is_among_settings(path) or any(path.is_relative_to(folder) for folder in folders)


def _is_among_settings(path: Path) -> bool:
    """Say whether a path is a .env or in a hidden entry of the home, where logins are kept."""
    if path.name.startswith(".env"):
        return True
    for home in (Path.home(), Path.home().resolve()):
        if path.is_relative_to(home):
            name = str(path.relative_to(home))
            return name.startswith(".") and not name.startswith(".cache/")
    return False
