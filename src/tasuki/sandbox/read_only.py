"""Runs a command that the kernel keeps from changing some folders.

    python -m tasuki.sandbox.read_only FOLDER... -- COMMAND...

Landlock (Linux 5.13) can only grant access. So writing is granted to everything that lies beside
the paths that lead to the folders.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.domain.messages import Message
from tasuki.host.processes import PYTHON

# These are Landlock's system calls and their arguments, from the kernel's headers.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_FOR_VERSION = 1
_RULE_PATH_BENEATH = 1
_SET_NO_NEW_PRIVS = 38

# These are the kinds of access that Landlock controls.
_WRITE = 1 << 1
_MAKE_AND_REMOVE = 0x1FF << 4
_MOVE = 1 << 13
_TRUNCATE = 1 << 14
_VERSION_WITH_MOVE = 2
_VERSION_WITH_TRUNCATE = 3


def is_possible() -> bool:
    """Say whether this system has Landlock."""
    return sys.platform == "linux" and _landlock_version() > 0


def wrap_command(folders: Sequence[Path], argv: Sequence[str]) -> list[str]:
    """Return a command line that runs `argv` with the folders read-only."""
    return [*PYTHON, "-m", __name__, *map(str, folders), "--", *argv]


def _landlock_version() -> int:
    return int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION))


def _writable_paths(protected: set[Path]) -> Iterator[Path]:
    """Yield the siblings of the protected folders and of every folder above them."""
    ancestors = {parent for folder in protected for parent in folder.parents}
    excluded = ancestors | protected
    for ancestor in ancestors:
        if any(ancestor.is_relative_to(folder) for folder in protected):
            continue
        with suppress(OSError):
            for path in ancestor.iterdir():
                if path not in excluded and not path.is_symlink():
                    yield path


def _restrict_this_process(protected: set[Path]) -> None:
    version = _landlock_version()
    file_access = _WRITE
    if version >= _VERSION_WITH_TRUNCATE:
        file_access |= _TRUNCATE
    folder_access = file_access | _MAKE_AND_REMOVE
    if version >= _VERSION_WITH_MOVE:
        folder_access |= _MOVE

    libc = ctypes.CDLL(None, use_errno=True)
    attributes = struct.pack("Q", folder_access)
    ruleset = libc.syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    for path in _writable_paths(protected):
        with suppress(OSError):
            access = folder_access if path.is_dir() else file_access
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            rule = struct.pack("=Qi", access, descriptor)
            libc.syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
            os.close(descriptor)

    if libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.syscall(_RESTRICT_SELF, ruleset, 0):
        error = os.strerror(ctypes.get_errno())
        sys.exit(str(Message("agent_errors.read_only_failed", error=error)))


def _main(arguments: list[str]) -> None:
    separator = arguments.index("--")
    folders = arguments[:separator]
    argv = arguments[separator + 1 :]
    _restrict_this_process({Path(folder).resolve() for folder in folders})
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    _main(sys.argv[1:])
