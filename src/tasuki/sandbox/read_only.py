"""python -m tasuki.host.confine FOLDER... -- COMMAND...: runs a command that the kernel keeps from changing them.

Landlock (Linux 5.13) can only grant, so writing is granted to everything beside the paths that lead to the folders.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.host.processes import PYTHON

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _NO_NEW_PRIVS = 444, 445, 446, 38
_WRITE, _MAKE_AND_REMOVE, _MOVE, _TRUNCATE = 1 << 1, 0x1FF << 4, 1 << 13, 1 << 14


def is_possible() -> bool:
    return sys.platform == "linux" and _version() > 0


def keeping(folders: Sequence[Path], argv: Sequence[str]) -> list[str]:
    return [*PYTHON, "-m", __name__, *map(str, folders), "--", *argv]


def _version() -> int:
    return int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, 1))


def _beside(kept: set[Path]) -> Iterator[Path]:
    above = {parent for folder in kept for parent in folder.parents}
    for parent in above:
        if not any(parent.is_relative_to(folder) for folder in kept):
            with suppress(OSError):
                yield from (
                    path
                    for path in parent.iterdir()
                    if path not in above | kept and not path.is_symlink()
                )


def _restrict(kept: set[Path]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    of_files = _WRITE | _TRUNCATE * (_version() >= 3)
    of_folders = of_files | _MAKE_AND_REMOVE | _MOVE * (_version() >= 2)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("Q", of_folders), 8, 0)
    for path in _beside(kept):
        with suppress(OSError):
            place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            libc.syscall(
                _ADD_RULE,
                ruleset,
                1,
                struct.pack("=Qi", of_folders if path.is_dir() else of_files, place),
                0,
            )
            os.close(place)
    if libc.prctl(_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.syscall(_RESTRICT_SELF, ruleset, 0):
        sys.exit(f"The workspace could not be made read-only: {os.strerror(ctypes.get_errno())}.")


if __name__ == "__main__":
    split = sys.argv.index("--")
    _restrict({Path(folder).resolve() for folder in sys.argv[1:split]})
    os.execvp(sys.argv[split + 1], sys.argv[split + 1 :])
