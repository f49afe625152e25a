"""Reads the hosts, paths and ports that a person or an agent has typed for the sandbox."""

import os
import re
import unicodedata
from collections.abc import Sequence

from tasuki.domain.errors import Invalid
from tasuki.domain.sandbox import LONGEST_HOST, AccessKind, SandboxAccess, ascii_host
from tasuki.domain.text import folded, one_line

_HIGHEST_PORT = 65535
_LONGEST_PATH = 1000
_ADDRESS = re.compile(
    r"(?:[a-z][a-z0-9+.-]*://)?(?P<name>\[[^]]*]|[^:/]*)(?::(?P<port>[^/]*))?(?P<path>/.*)?"
)
_LABEL = "[a-z0-9_][a-z0-9_-]{0,62}"  # DNS allows 63 characters between two dots.
_HOST_NAME = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_LOCALHOST = re.compile(r"(.*\.)?localhost|127(\.\d+){1,3}|0\.0\.0\.0|\[::1?]")


def parse_access(
    *, hosts: Sequence[str], read: Sequence[str], write: Sequence[str], ports: Sequence[str | int]
) -> list[SandboxAccess]:
    """Return each entry once, in its normal form. A path may still begin with `~`."""
    access = [SandboxAccess(AccessKind.HOST, parse_host(host)) for host in hosts]
    access += [SandboxAccess(AccessKind.READ, _parse_path(path)) for path in read]
    access += [SandboxAccess(AccessKind.WRITE, _parse_path(path)) for path in write]
    access += [SandboxAccess(AccessKind.PORT, _parse_port(str(port))) for port in ports]
    return list(dict.fromkeys(access))


def is_well_formed(access: SandboxAccess) -> bool:
    """Say whether a refusal, which may come from a command's output, names what can be granted."""
    try:
        if access.kind is AccessKind.HOST:
            return parse_host(access.target) == access.target
        if access.kind is AccessKind.PORT:
            return _parse_port(access.target) == access.target
        _parse_path(access.target)
    except Invalid:
        return False
    return access.target.isprintable() and "`" not in access.target  # A question shows it as it is.


def parse_host(typed: str) -> str:
    """Return `name`, `*.name` or `name:port` in lower case. A URL without a path is accepted."""
    address = _ADDRESS.fullmatch(folded(typed))
    if not address:
        raise Invalid("sandbox_settings.not_a_host", value=one_line(typed))
    if _LOCALHOST.fullmatch(address["name"].removesuffix(".")):
        raise Invalid("sandbox_settings.localhost", value=one_line(typed))

    host = _host_name(address["name"])
    if not host:
        raise Invalid("sandbox_settings.not_a_host", value=one_line(typed))
    if address["port"] is not None:
        host += ":" + _parse_port(address["port"])
    if address["path"] not in (None, "/"):
        raise Invalid("sandbox_settings.host_with_path", value=one_line(typed), host=host)
    return host


def _host_name(name: str) -> str | None:
    """Return a name as a program sends it to a proxy, or None if it is no host's name."""
    if re.fullmatch(r"\[[0-9a-f:]+]", name):
        return name

    wildcard = ""
    if name.startswith("*."):
        wildcard = "*."
    name = ascii_host(name.removeprefix(wildcard).removesuffix(".")) or ""
    if len(name) > LONGEST_HOST or not _HOST_NAME.fullmatch(name):
        return None
    return wildcard + name


def _parse_port(typed: str) -> str:
    digits = folded(typed).removeprefix("localhost:").removeprefix("127.0.0.1:")
    if not re.fullmatch(r"[0-9]{1,5}", digits) or not 0 < int(digits) <= _HIGHEST_PORT:
        raise Invalid("sandbox_settings.not_a_port", value=one_line(typed), highest=_HIGHEST_PORT)
    return str(int(digits))


def _parse_path(typed: str) -> str:
    path = re.sub(r"^(\$HOME|\$\{HOME}|～)(?=/|$)", "~", typed.strip())
    has_control_character = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in path)
    is_absolute = path == "~" or path.startswith(("/", "~/"))
    if not is_absolute or has_control_character or len(path) > _LONGEST_PATH:
        raise Invalid("sandbox_settings.not_a_full_path", value=one_line(typed))
    if "*" in path:
        raise Invalid("sandbox_settings.path_with_pattern", value=one_line(typed))
    return re.sub(r"/+", "/", path).removesuffix("/") or os.sep
