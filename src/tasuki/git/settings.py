"""Reads the user's git settings, and writes copies of them that hold no secret."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.git.command import Git
from tasuki.host.folders import expanded

# These hold a login or sign with one. Tasuki does what needs them, outside the sandbox.
_SECRET_KEYS = re.compile(
    r"""
      ^(credential|http|https|url|gpg|sendemail|imap|lfs\.https?:)\b
    | (token|secret|passw(or)?d|[.-]pass|auth|key|sign|proxy|askpass|sshcommand)$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# These describe the real repository's files, and would be wrong for a copy.
_LAYOUT_KEYS = re.compile(
    r"(include|includeif|safe)\."
    r"|core\.(bare|worktree|hookspath|fsmonitor|splitindex)$"
    r"|extensions\.(worktreeconfig|refstorage|relativeworktrees)$"
)
_INCLUDE_KEY = re.compile(r"include\.path|includeif\..+\.path", re.DOTALL)
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]*@")


@immutable
class Setting:
    key: str  # Its section and its name are in lower case.
    value: str
    is_local: bool  # It is the repository's own, and not the user's or the system's.
    file: Path | None  # It is None if the setting comes from a variable or the command line.


def read(git: Git) -> list[Setting]:
    """Return all the settings in force, in the order in which git reads them."""
    fields = git.paths("config", "--list", "-z", "--show-scope", "--show-origin")
    settings = []
    for scope, origin, entry in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        key, has_value, value = entry.partition("\n")
        if not has_value:
            value = "true"
        file = None
        if origin.startswith("file:"):
            file = Path(os.path.normpath(git.folder / origin.removeprefix("file:")))
        settings.append(Setting(key, value, scope in ("local", "worktree"), file))
    return settings


def last_values(settings: Iterable[Setting]) -> dict[str, str]:
    """Return the value that holds for each key."""
    return {setting.key: setting.value for setting in settings}


def files(settings: Iterable[Setting]) -> set[Path]:
    """Return the files that git reads settings from, also those that are missing or not in use."""
    found = set()
    for setting in settings:
        if not setting.file:
            continue
        found.add(setting.file)
        if _INCLUDE_KEY.fullmatch(setting.key):
            found.add(Path(os.path.normpath(setting.file.parent / expanded(setting.value))))
    return found


def text_without_secrets(settings: Iterable[Setting]) -> bytes:
    """Return a settings file with those of the settings that a sandbox may see."""
    lines = []
    for setting in settings:
        if _SECRET_KEYS.search(setting.key) or _LAYOUT_KEYS.match(setting.key):
            continue
        if setting.file and not _LOGIN_IN_URL.search(setting.key):
            lines.append(as_text(setting.key, _LOGIN_IN_URL.sub("", setting.value)))
    return os.fsencode("".join(lines))


def as_text(key: str, value: str) -> str:
    """Return one setting as it is written in a file."""
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    if subsection:
        section += f" {_quoted(subsection)}"
    return f"[{section}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
