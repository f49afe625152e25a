"""Reads and matches the restrictions in an agent's own settings, which every run must keep."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host import input_files
from tasuki.host.environment import Env


@immutable
class PathRule:
    """Files that an agent may not read, or may not edit, without asking."""

    tool: Tool
    pattern: str  # In this absolute path, `*` stays within one name and `**` is any folders.

    def binds(self, tool: Tool) -> bool:
        """Say whether the rule holds for a tool. A file that may not be read may not be edited."""
        return tool is Tool.EDIT or self.tool is Tool.READ

    def covers(self, path: Path) -> bool:
        """Say whether the pattern matches the path, or a folder above it."""
        names = [name.lower() for name in path.parts[1:]]
        positions = {0}  # The pattern so far may have matched this many of the names.
        for part in _parts(self.pattern.lower()):
            if part == "**":
                positions = set(range(min(positions), len(names) + 1))
            else:
                positions = {
                    position + 1
                    for position in positions
                    if position < len(names) and fnmatchcase(names[position], part)
                }
            if not positions:
                return False
        return True


def pattern_for(folder: Path) -> str:
    """Return a pattern for a folder whose name may hold characters that a pattern would misread."""
    return re.sub(r"[][*\\(){}]", "?", str(folder))


def in_worktree(pattern: str, checkout: Path, worktree: Path) -> str | None:
    """Return the worktree's counterpart of an absolute pattern that reaches into the checkout."""
    parts = _parts(pattern)
    for name in checkout.parts[1:]:
        if not parts or parts[0] == "**":
            break
        if not fnmatchcase(name, parts.pop(0)):
            return None
    return "/".join([pattern_for(worktree), *parts])


def matches_command(pattern: str, words: list[str]) -> bool:
    """Say whether a rule matches a command. `*` is any text, and `ls *` also matches `ls`."""
    unquoted = re.sub("[\"']", "", pattern)
    escaped = unquoted.replace("[", "[[]")
    command = " ".join(words)
    return fnmatchcase(command, escaped) or fnmatchcase(command, escaped.removesuffix(" *"))


def home_folder(env: Env) -> Path:
    """Return the home folder in which an agent with these variables looks for its settings."""
    return Path(env.get("HOME") or Path.home())


def read_settings(path: Path) -> dict[str, Any]:
    """Read an agent's settings from TOML or from JSON with comments. A missing file holds none."""
    if not path.exists():
        return {}
    try:
        text = input_files.read_text(path, errors="replace")
        if path.suffix == ".toml":
            return formats.parse_toml(text)
        return formats.parse_commented_json(text)
    except (Invalid, OSError) as error:
        raise Invalid("runners.unreadable_settings", path=path, error=error) from None


def table(settings: Any, *keys: str) -> dict[str, Any]:
    """Return the table under some keys, or an empty one if something else is there."""
    for key in keys:
        if not isinstance(settings, dict):
            return {}
        settings = settings.get(key)
    if isinstance(settings, dict):
        return settings
    return {}


def texts(value: Any) -> list[str]:
    """Return the texts of a setting that is one text or a list."""
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str)]


def _parts(pattern: str) -> list[str]:
    return [part for part in pattern.split("/") if part]
