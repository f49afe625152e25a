"""Recognises in a program's output that the sandbox kept a file or a service from it.

The kernel does not tell Tasuki about these. A hidden file is just missing inside, and the user's
database just refuses the connection. So an error counts only if the thing is really there outside.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host import ports_in_use
from tasuki.sandbox.mounts import Mode, View

_MOST_REFUSALS = 10
_MOST_LINES = 500  # Only so many different error lines are examined.
_LONGEST_LINE = 2000
_DEEPEST_PATH = 40

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

# An error is known by one of these phrases, in lower case.
_NO_DOCKER = (
    "fetching server api version",
    "valid docker environment",
    "working container runtime",
)
_NO_CONNECTION = (
    "refused",
    "cannot connect",
    "can't connect",
    "can't reach",
    "could not connect",
    "couldn't connect",
    "failed to connect",
    "unable to connect",
    "connect call failed",
    "tcp/ip connections on port",
    "communications link failure",
    *_NO_DOCKER,
)
_MISSING = ("no such file", "enoent", "not found", "not exist", "permission denied", "can't cd")
_READ_ONLY = ("read-only file", "erofs")
_CREATING = ("cannot touch", "cannot create")

_LOCAL_PORT = re.compile(
    r"(?<![\w.:-])(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1)"
    r"""[\]|"')]*(?::|/|,? port[ =]|, )(\d{2,5})\b"""
    r"|tcp/ip connections on port (\d{2,5})"
)

# Python's own error names no address, but pytest prints the arguments of `create_connection`.
_PYTHON_REFUSAL = re.compile(r"ConnectionRefusedError|\[Errno 111\]")
_PYTEST_ADDRESS = re.compile(
    r"^address = \('(?:localhost|127\.0\.0\.1|::1)', (\d{2,5})\)", re.MULTILINE
)

# The errors of these clients do not say where they tried to connect.
_DEFAULT_PORTS = {
    r"mysql server on '(?:localhost|127\.0\.0\.1)'|communications link failure": 3306,
    r"(?:connect|connecting|connection) to redis(?! at | on )": 6379,
}
_DOCKER_SOCKET = "/var/run/docker.sock"

# A program often begins the line with its own path.
_PROGRAM = re.compile(r"\s*/\S+: (?!read-only|no such|permission)", re.IGNORECASE)
_PATHS = (
    re.compile(r"""['"`‘“](/[^'"`’”]+)['"`’”]"""),
    re.compile(r"(?<!\S)(/[^:]{1,300}+): "),  # This one may hold spaces.
    re.compile(r"""(?:(?<![\w./:'"`‘“~])|(?<=unix://))(/[^\s:'"`,;()\[\]]+)"""),
)
# The sandbox has its own of these, and no grant changes them.
_OWN_FOLDERS = re.compile(r"/(?:proc|sys|dev(?!/shm/))/")


def find(text: str, view: View, granted_ports: Iterable[int]) -> list[SandboxAccess]:
    """Return what a person could grant to remove the errors in a text, with the first ones first.

    A Unix socket, such as Docker's, counts as a path to write to.
    """
    found: list[SandboxAccess] = []
    ports: list[int] = []
    for line in _error_lines(text):
        ports += _ports_in(line.lower())
        found += _paths_refused_in(line, view)
    ports += _ports_in_pytest_tracebacks(text)

    if ports:
        refused_ports = ports_in_use.listening_on_localhost() - set(granted_ports)
        ports = [port for port in ports if port in refused_ports]
    found = [*(SandboxAccess(AccessKind.PORT, str(port)) for port in ports), *found]
    return list(dict.fromkeys(found))[:_MOST_REFUSALS]


def _error_lines(text: str) -> list[str]:
    lower_text = text.lower()
    phrases = [phrase for phrase in _NO_CONNECTION + _MISSING + _READ_ONLY if phrase in lower_text]
    if not phrases:
        return []
    lines = dict.fromkeys(line[:_LONGEST_LINE] for line in text.splitlines())
    errors = [line for line in lines if _says(line.lower(), phrases)]
    named = [line for line in errors if "/" in line or _says(line.lower(), _NO_CONNECTION)]
    return [_COLOUR.sub("", line) for line in named[:_MOST_LINES]]


def _says(line: str, phrases: Iterable[str]) -> bool:
    return any(phrase in line for phrase in phrases)


def _ports_in(line: str) -> list[int]:
    if not _says(line, _NO_CONNECTION):
        return []
    named = [int("".join(groups)) for groups in _LOCAL_PORT.findall(line)]
    return named or [port for error, port in _DEFAULT_PORTS.items() if re.search(error, line)]


def _ports_in_pytest_tracebacks(text: str) -> list[int]:
    if not _PYTHON_REFUSAL.search(text):
        return []
    return [int(port) for port in _PYTEST_ADDRESS.findall(_COLOUR.sub("", text))]


def _paths_refused_in(line: str, view: View) -> Iterator[SandboxAccess]:
    lower = line.lower()
    paths = _paths_in(line)
    if _says(lower, _NO_DOCKER):
        paths.append(Path(_DOCKER_SOCKET))

    for path in paths:
        with suppress(OSError, ValueError):  # The text can be too long for a path.
            if path.is_socket():
                kind, target = AccessKind.WRITE, _if_hidden(path, view)
            elif _says(lower, _READ_ONLY):
                kind, target = AccessKind.WRITE, _if_read_only(path, view)
            elif _says(lower, _MISSING) and _says(lower, _CREATING):
                kind, target = AccessKind.WRITE, _if_hidden(path.parent, view)
            elif _says(lower, _MISSING):
                kind, target = AccessKind.READ, _if_hidden(path, view)
            else:
                continue
            if target and _user_may(kind, target):
                yield SandboxAccess(kind, str(_without_links_of_the_run(target, view)))


def _paths_in(line: str) -> list[Path]:
    program = _PROGRAM.match(line)
    if program:
        line = line[program.end() :]

    # What one pattern has matched is removed, so that the next does not find a part of it.
    texts: list[str] = []
    for pattern in _PATHS:
        texts += pattern.findall(line)
        line = pattern.sub(" ", line)
    texts = [os.path.normpath(text.rstrip(".")) for text in texts[:_MOST_REFUSALS]]
    texts = [text for text in texts if text.count("/") <= _DEEPEST_PATH]
    return [Path(text) for text in texts if not _OWN_FOLDERS.match(f"{text}/")]


def _if_hidden(path: Path, view: View) -> Path | None:
    """Return a path if it exists only outside. The folders that lead to a mount exist inside."""
    if not path.exists() or view.can_read(path):
        return None
    shown = [mount.path for mount in view.mounts if mount.mode is not Mode.HIDDEN]
    if any(mount_path.is_relative_to(path) for mount_path in shown):
        return None
    return path


def _if_read_only(path: Path, view: View) -> Path | None:
    """Return a path that cannot be changed inside, or else the folder in which it would be made."""
    target = next(candidate for candidate in (path, *path.parents) if candidate.exists())
    if view.can_write(target) or target == target.parent:
        return None
    return target


def _user_may(kind: AccessKind, path: Path) -> bool:
    """Say whether it would have worked outside."""
    if kind is AccessKind.WRITE:
        return os.access(path, os.W_OK)
    return os.access(path, os.R_OK)


def _without_links_of_the_run(path: Path, view: View) -> Path:
    """Follow a link in a folder that is shown, so that the person sees what they would grant."""
    if view.outside_path(path):
        return path.resolve()
    return path
