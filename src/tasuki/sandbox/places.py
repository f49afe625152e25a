"""Finds the places where the user's tools keep their files, and the links that lead there.

A place is written as in a shell: `~/.npmrc` or `$CARGO_HOME/registry`.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tasuki.host.environment import Env, names
from tasuki.sandbox.mounts import Mode, Mount

# Every sandbox shows these. They hold programs and their settings, and no files of users.
SYSTEM_FOLDERS = names("""
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store /snap
""")
_SYSTEM = tuple(f"{folder}/" for folder in SYSTEM_FOLDERS)

# A tool uses these places unless the user sets the variable.
_DEFAULTS = {
    "XDG_CACHE_HOME": "~/.cache",
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "ASDF_DATA_DIR": "~/.asdf",
    "BUN_INSTALL": "~/.bun",
    "CARGO_HOME": "~/.cargo",
    "COREPACK_HOME": "$XDG_CACHE_HOME/node/corepack",
    "FNM_DIR": "$XDG_DATA_HOME/fnm",
    "GOCACHE": "$XDG_CACHE_HOME/go-build",
    "GOENV": "$XDG_CONFIG_HOME/go/env",
    "GOMODCACHE": "$GOPATH/pkg/mod",
    "GOPATH": "~/go",
    "GRADLE_USER_HOME": "~/.gradle",
    "MISE_DATA_DIR": "$XDG_DATA_HOME/mise",
    "NPM_CONFIG_CACHE": "~/.npm",
    "NPM_CONFIG_USERCONFIG": "~/.npmrc",
    "npm_config_cache": "$NPM_CONFIG_CACHE",
    "npm_config_userconfig": "$NPM_CONFIG_USERCONFIG",
    "NVM_DIR": "~/.nvm",
    "PIP_CACHE_DIR": "$XDG_CACHE_HOME/pip",
    "PLAYWRIGHT_BROWSERS_PATH": "$XDG_CACHE_HOME/ms-playwright",
    "PNPM_HOME": "$XDG_DATA_HOME/pnpm",
    "POETRY_CACHE_DIR": "$XDG_CACHE_HOME/pypoetry",
    "PRE_COMMIT_HOME": "$XDG_CACHE_HOME/pre-commit",
    "PYENV_ROOT": "~/.pyenv",
    "RBENV_ROOT": "~/.rbenv",
    "RUSTUP_HOME": "~/.rustup",
    "SDKMAN_DIR": "~/.sdkman",
    "UV_CACHE_DIR": "$XDG_CACHE_HOME/uv",
    "UV_PYTHON_INSTALL_DIR": "$XDG_DATA_HOME/uv/python",
    "VOLTA_HOME": "~/.volta",
}

# These folders hold the files of many programs, so none of them is ever shown as a whole.
_SHARED = names("""
    ~ ~/.local ~/.local/share ~/.config ~/.cache ~/Desktop ~/Documents ~/Downloads
    $XDG_CACHE_HOME $XDG_CONFIG_HOME $XDG_DATA_HOME $XDG_STATE_HOME $XDG_RUNTIME_DIR $TMPDIR
    /tmp /var/tmp /dev/shm /run /proc /home /root /mnt /media /srv
""")

_MOST_LINKS = 40  # Linux gives up after as many.


def expand(place: str, env: Env) -> Path | None:
    """Return the path of a place, or None if it depends on a variable that names no path."""
    text = _expand(place, env)
    if not text:
        return None
    return Path(text)


def existing(places: tuple[str, ...], env: Env) -> list[Path]:
    """Return the paths of those places that exist."""
    texts = dict.fromkeys(_expand(place, env) for place in places)
    return [Path(text) for text in texts if os.access(text, os.F_OK)]


def _expand(place: str, env: Env) -> str:
    """Work on texts, because making a `Path` for each of hundreds of places would delay a run."""
    if place.startswith("/"):
        return f"/{place.lstrip('/')}"
    first, slash, rest = place.partition("/")
    if first == "~":
        first = "$HOME"
    if not first.startswith("$"):
        return ""

    name = first.removeprefix("$")
    value = env.get(name, "").split(os.pathsep)[0]  # GOPATH can be a list.
    if not value.startswith("/"):
        value = _DEFAULTS.get(name, "")
    if not value:
        return ""
    return _expand(f"{value}{slash}{rest}", env)


def follow(path: Path) -> tuple[Path, list[Mount]]:
    """Return where a path really is, and the links that it passes on the way.

    A sandbox makes the same links and mounts only at real paths, so that a program finds the
    same paths inside as outside.
    """
    links: list[Mount] = []
    real = ""
    remaining = str(path).split("/")
    while remaining and len(links) < _MOST_LINKS:
        name = remaining.pop(0)
        if name == "..":
            real = real.rpartition("/")[0]
        elif name not in ("", "."):
            try:
                target = os.readlink(f"{real}/{name}")  # noqa: PTH115
            except OSError:
                real = f"{real}/{name}"
                continue
            links.append(Mount(Path(f"{real}/{name}"), Mode.LINK, Path(target)))
            remaining = target.split("/") + remaining
            if target.startswith("/"):
                real = ""
    return Path(real or "/"), [link for link in links if not is_system(link.path)]


def is_redirected(path: Path, open_to_runs: Iterable[Path]) -> bool:
    """Say whether a path passes a link that a run may have made, and that could lead anywhere."""
    _, links = follow(path)
    return any(link.path.is_relative_to(folder) for folder in open_to_runs for link in links)


def changeable_part(path: Path, open_to_runs: Sequence[Path]) -> Path | None:
    """Return a link on the way to a path, or else its real place, if a run can change that."""
    _, links = follow(path)
    parts = [link.path for link in links]
    parts.append(Path(os.path.realpath(path)))
    for part in parts:
        if any(part.is_relative_to(folder) for folder in open_to_runs):
            return part
    return None


def mount_at(path: Path, mode: Mode, source: Path | None = None) -> list[Mount]:
    """Return a mount at the real path, with the links that lead there."""
    real, links = follow(path)
    return [*links, Mount(real, mode, source)]


def is_system(path: Path | str) -> bool:
    return f"{path}/".startswith(_SYSTEM)


def too_wide(env: Env) -> frozenset[Path]:
    """Return the real folders that hold too much to be shown for the sake of one tool."""
    return _with_parents(frozenset(_expand(place, env) for place in _SHARED))


@cache
def _with_parents(texts: frozenset[str]) -> frozenset[Path]:
    folders: set[Path] = set()
    for text in texts:
        real, _ = follow(Path(text))
        while real not in folders:
            folders.add(real)
            real = real.parent
    return frozenset(folders)


def search_path(env: Env) -> list[Path]:
    """Return the folders on PATH. Those of Windows are slow to read, and cannot run inside."""
    entries = dict.fromkeys(env.get("PATH", "").split(os.pathsep))
    return [Path(entry) for entry in entries if re.match(r"/(?!mnt/[a-z]/)", entry)]


def path_variable(env: Env) -> str:
    """Return a value for PATH that has only the folders of `search_path`."""
    return os.pathsep.join(map(str, search_path(env)))


def installed(programs: Iterable[str], env: Env) -> set[str]:
    """Return those of the programs that are on PATH."""
    folders = [str(folder) for folder in search_path(env)]
    return {
        program
        for program in set(programs)
        if any(os.access(f"{folder}/{program}", os.X_OK) for folder in folders)
    }
