"""What the runners share to keep the restrictions in an agent's own settings, the user's and the repository's."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host import input_files


@immutable
class PathRule:
    """Files that an agent may not read, or may not edit, without asking."""

    tool: Tool
    pattern: str  # an absolute path, in which `*` stays within one name and `**` is any number of folders

    def covers(self, path: Path) -> bool:
        """Say whether the pattern matches the path, or a folder above it."""
        names = path.parts[1:]
        reached = {0}  # how many of the names the pattern may have used so far
        for part in filter(None, self.pattern.lower().split("/")):
            if part == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {
                    used + 1
                    for used in reached
                    if used < len(names) and fnmatchcase(names[used].lower(), part)
                }
            if not reached:
                return False
        return True


def pattern_for(folder: Path) -> str:
    """Return a pattern for a folder whose own name may hold characters that a pattern would misread."""
    return re.sub(r"[][*\\(){}]", "?", str(folder))


def in_worktree(pattern: str, checkout: Path, worktree: Path) -> str | None:
    """Return the worktree's counterpart of an absolute pattern, if that reaches into the checkout."""
    parts = [part for part in pattern.split("/") if part]
    for name in checkout.parts[1:]:
        if not parts or parts[0] == "**":
            break
        if not fnmatchcase(name, parts.pop(0)):
            return None
    return "/".join([pattern_for(worktree), *parts])


def matches_command(pattern: str, words: list[str]) -> bool:
    """Say whether a rule in which `*` is any text matches a simple command. `ls *` also matches `ls`."""
    loose = re.sub("[\"']", "", pattern).replace("[", "[[]")
    return any(
        fnmatchcase(" ".join(words), variant) for variant in (loose, loose.removesuffix(" *"))
    )


def read_settings(path: Path) -> dict[str, Any]:
    """Return an agent's settings from TOML or from JSON with comments. A file that is not there holds none."""
    if not path.exists():
        return {}
    try:
        text = input_files.read_text(path, errors="replace")
        if path.suffix == ".toml":
            return formats.parse_toml(text)
        return formats.parse_commented_json(text)
    except (Invalid, OSError) as error:
        raise Invalid(
            f"{path} may hold restrictions, but cannot be read: {error} Correct the file."
        ) from None


def table(settings: Any, *keys: str) -> dict[str, Any]:
    """Return the table under some keys, or an empty one if something else is there."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def texts(value: Any) -> list[str]:
    """Return the texts of a setting that is one text or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]
