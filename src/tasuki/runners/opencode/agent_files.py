"""Reads the Markdown files that define OpenCode's agents, and finds files as OpenCode does."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import KIB
from tasuki.host import input_files
from tasuki.host.environment import Env
from tasuki.runners.opencode import settings
from tasuki.runners.opencode.settings import Settings
from tasuki.runners.restrictions import table

FOLDERS = ("agent", "agents")

_FENCED = re.compile(r"---[ \t]*\r?\n(.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)
_VALUE_WITH_COLON = re.compile(r"""^(\w+):[ \t]*([^\s"'].*:.*?)\r?$""", re.MULTILINE)
_LONGEST_FRONT_MATTER = 64 * KIB
_SKIPPED_FOLDERS = (".git", "node_modules")
_MOST_FILES = 5000


def of_user(env: Env) -> dict[str, Settings]:
    """Return the definitions in the user's own folders, by the agents' names."""
    agents: dict[str, Settings] = {}
    for settings_folder in settings.user_folders(env):
        for folder in (settings_folder / name for name in FOLDERS):
            for path in files_in(folder):
                with suppress(Invalid, OSError):
                    agents |= parse(path.relative_to(folder), input_files.read_text(path))
    return agents


def parse(relative_path: Path, text: str) -> dict[str, Settings]:
    """Return the agent that a file defines under its name, or nothing if it is no valid one."""
    if relative_path.suffix != ".md":
        return {}
    definition: Settings | None = {}
    match = _FENCED.match(text)
    if match:
        definition, text = _parse_yaml(match[1]), match[2]
    if definition is None:
        return {}
    name = str(definition.pop("name", relative_path.with_suffix("")))
    return {name: definition | {"prompt": text.strip()}}


def names_a_language(content: bytes) -> bool:
    """Say whether front matter begins as `---js` does. OpenCode runs that as a program."""
    return bool(re.match(rb"(\xef\xbb\xbf)*---(?!-|[ \t]*\r?\n)", content))


def files_in(folder: Path) -> list[Path]:
    """List a folder's files at any depth. Links are followed, but into each folder only once."""
    return list(islice(_walk(folder), _MOST_FILES))


def _walk(top: Path) -> Iterator[Path]:
    seen = set()
    for folder, subfolders, names in islice(os.walk(top, followlinks=True), _MOST_FILES):
        subfolders[:] = sorted(set(subfolders).difference(_SKIPPED_FOLDERS))
        real_folder = os.path.realpath(folder)
        if real_folder in seen:
            subfolders.clear()
            continue
        seen.add(real_folder)
        yield from (Path(folder, name) for name in sorted(names))


def _parse_yaml(text: str) -> Settings | None:
    """Parse front matter. Like OpenCode, accept a colon in a value that has no quotes."""
    import yaml

    if len(text) > _LONGEST_FRONT_MATTER:
        return None
    for attempt in (text, _VALUE_WITH_COLON.sub(r"\1: |-\n  \2", text)):
        with suppress(yaml.YAMLError, RecursionError, TypeError, ValueError):
            if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(attempt)):
                return None  # A few aliases can stand for more text than fits in memory.
            return table(json.loads(json.dumps(yaml.safe_load(attempt), default=str)))
    return None
