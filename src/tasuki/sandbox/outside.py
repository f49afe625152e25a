"""Keeps the programs that run outside the sandbox from finding code that a run has written.

The user's own folder often has a part that is on PATH, such as `.venv/bin`.
"""

import os
from functools import lru_cache
from pathlib import Path

from tasuki.host.environment import Env


def variables(folder: Path, env: Env) -> dict[str, str]:
    """Return variables with which a program finds no code in a folder, even if it starts there."""
    result = dict(env)
    for name in ("PYTHONPATH", "VIRTUAL_ENV"):
        result.pop(name, None)
    for name in ("PATH", "LD_LIBRARY_PATH"):
        entries = result.pop(name, "").split(os.pathsep)
        safe = [entry for entry in entries if _is_outside(folder, entry)]
        if safe:
            result[name] = os.pathsep.join(safe)
    return result


@lru_cache
def path_for_system_programs(folder: Path | None, path: str) -> str:
    """Move to the end of a PATH what lies in a folder, and any project's installed packages.

    A run of another task may have written there, and git and bubblewrap never come from there.
    """

    def belongs_to_a_project(entry: str) -> bool:
        if not entry.startswith("/") or "/node_modules/" in entry:
            return True
        if os.access(f"{entry}/../pyvenv.cfg", os.F_OK):
            return True
        return folder is not None and folder != folder.parent and not _is_outside(folder, entry)

    return os.pathsep.join(sorted(path.split(os.pathsep), key=belongs_to_a_project))


@lru_cache(maxsize=1024)
def _is_outside(folder: Path, entry: str) -> bool:
    paths = (Path(entry), Path(os.path.realpath(entry)))
    return entry.startswith("/") and not any(path.is_relative_to(folder) for path in paths)
