"""Reads the registries in a project's lock files and settings.

Only what is committed at the checkout's HEAD counts, so a run cannot add a host by editing a file.
"""

import io
import re
from collections.abc import Iterator
from fnmatch import translate
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tasuki.host import environment
from tasuki.host.environment import Env, names
from tasuki.sandbox import places
from tasuki.sandbox.network.registries import ecosystems
from tasuki.sandbox.network.registries.searches import Remembered, Search, run_program
from tasuki.sandbox.network.registries.settings import Ecosystem, Reader, Registry

_MOST_FILES = 500
_LARGEST_FILE = 32 << 20  # The unit is bytes.

# The files in these folders belong to other projects, or are only examples.
_FOREIGN_FOLDERS = set(names("node_modules vendor third_party fixtures __fixtures__ testdata"))


class _File(NamedTuple):
    path: str
    blob: str
    ecosystem: Ecosystem
    reader: Reader


def search(checkout: Path, env: Env, cache_folder: Path) -> dict[str, Search]:
    return {"the project": partial(_find, checkout, env, cache_folder)}


def _find(checkout: Path, env: Env, cache_folder: Path) -> list[Registry]:
    nearest_first = sorted(_files(checkout, env), key=lambda file: file.path.count("/"))
    files = nearest_first[:_MOST_FILES]
    if not files:
        return []
    remembered = Remembered(cache_folder, [(file.path, file.blob) for file in files])
    return remembered.read_or_search(partial(_read, files, checkout, env))


def _files(checkout: Path, env: Env) -> Iterator[_File]:
    readers = [
        (translate(f"*/{pattern}"), ecosystem, reader)
        for ecosystem in ecosystems.ALL
        for pattern, reader in ecosystem.project_files.items()
    ]
    any_pattern = re.compile("|".join(pattern for pattern, _, _ in readers))

    listing = _git(checkout, env, "ls-tree", "-r", "-l", "-z", "--full-tree", "HEAD")
    for entry in listing.decode(errors="replace").split("\0"):
        details, _, path = entry.partition("\t")
        if not any_pattern.match(f"/{path}") or _FOREIGN_FOLDERS.intersection(path.split("/")):
            continue
        mode, _, blob, size = details.split()
        is_regular_file = mode.startswith("100")
        if is_regular_file and size.isdecimal() and int(size) <= _LARGEST_FILE:
            for pattern, ecosystem, reader in readers:
                if re.match(pattern, f"/{path}"):
                    yield _File(path, blob, ecosystem, reader)


def _read(files: list[_File], checkout: Path, env: Env) -> list[Registry]:
    """Return the registries in some files. A project cannot choose the user's proxy."""
    request = "".join(f"{file.blob}\n" for file in files)
    contents = io.BytesIO(_git(checkout, env, "cat-file", "--batch", stdin=request))
    found: dict[object, Registry] = {}
    for file in files:
        size = int(contents.readline().split()[2])
        text = contents.read(size + 1).decode("utf-8-sig", errors="replace")
        for setting in file.ecosystem.read(file.reader, text):
            if isinstance(setting, Registry):
                found.setdefault((setting.endpoint, setting.samples), setting)
    return list(found.values())


def _git(checkout: Path, env: Env, *arguments: str, stdin: str = "") -> bytes:
    """Run a git command that reads only objects, and so runs no hook and no filter."""
    git_env = environment.only(env, names("HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL"))
    git_env["PATH"] = places.path_variable(env)
    git_env["GIT_NO_LAZY_FETCH"] = "1"
    argv = ["git", "-c", "core.fsmonitor=false", *arguments]
    completed = run_program(argv, checkout, git_env, stdin.encode())
    return completed.stdout  # It is empty for a folder that has no commit.
