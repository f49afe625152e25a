"""Reads the registries and proxies in the user's variables and settings files.

Every sandbox does this before it starts, so it starts no program.
"""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from tasuki.host.environment import Env
from tasuki.sandbox import places
from tasuki.sandbox.network.registries import ecosystems
from tasuki.sandbox.network.registries.settings import Ecosystem, Reader, Setting


def read_settings(env: Env) -> list[Setting]:
    """Return all that is set. A variable comes before a file, because tools prefer it."""
    settings: list[Setting] = []
    for ecosystem in ecosystems.ALL:
        for name, value in variables_of(ecosystem, env).items():
            settings += ecosystem.read(_reader_for(name, ecosystem), value)
        for path, reader in files_of(ecosystem, env).items():
            try:
                text = path.read_text("utf-8-sig", errors="replace")
            except OSError:
                continue
            settings += ecosystem.read(reader, _with_variables(text, env))
    return settings


def variables_of(ecosystem: Ecosystem, env: Env) -> dict[str, str]:
    """Return the variables that are set for an ecosystem."""
    starts = tuple(pattern.partition("*")[0] for pattern in ecosystem.variables)
    return {name: value for name, value in env.items() if name.upper().startswith(starts)}


def files_of(ecosystem: Ecosystem, env: Env) -> dict[Path, Reader]:
    """Return the settings files that exist for an ecosystem, each with its reader."""
    files: dict[Path, Reader] = {}
    for place, reader in ecosystem.user_files.items():
        files |= dict.fromkeys(filter(os.path.isfile, _paths_of(place, env)), reader)
    return files


def _paths_of(place: str, env: Env) -> list[Path]:
    if not place.startswith(("/", "~", "$")):
        return [folder.parent / place for folder in places.search_path(env)]
    path = places.expand(place, env)
    if not path:
        return []
    if "*" in path.name:
        return sorted(path.parent.glob(path.name))
    return [path]


def _reader_for(variable: str, ecosystem: Ecosystem) -> Reader:
    for pattern, reader in ecosystem.variables.items():
        if fnmatchcase(variable.upper(), pattern):
            return reader
    return lambda _: []


def _with_variables(text: str, env: Env) -> str:
    """Fill in `${NAME}` as npm and Yarn do, and `${env.NAME}` as Maven does."""
    if "${" not in text:
        return text
    return re.sub(r"\$\{(?:env\.)?(\w+)}", lambda match: env.get(match[1], match[0]), text)
