"""Marks a run's processes where there is no Linux, which in practice means macOS.

macOS hides the environment of Apple's own programs, such as /bin/sh and /bin/sleep, but it shows
their open files. So besides the variable, each process inherits an empty file that is open twice.
Twice, because a backup or a search of the disk may open any file once.

Node and Python close such files when they start a program, as the agents do for every command.
So bash and zsh get a start-up file that opens it again.
"""

import fcntl
import os
import re
import shlex
from pathlib import Path

import psutil

from tasuki.host.environment import Env

_FIRST_DESCRIPTOR = 100  # Scripts use low numbers for their own files.

# The braces keep the line out of the output of `bash -x`.
_FOR_BASH = "{{ if [ -r {file} ]; then exec {first}<{file} {second}<{file}; fi; }} 2>/dev/null\n"
_FOR_ZSH = """\
if [ -r {file} ]; then exec {{_tasuki_1}}<{file} {{_tasuki_2}}<{file}; fi
unset _tasuki_1 _tasuki_2
{restore_folder}
if [ -r "${{ZDOTDIR-$HOME}}/.zshenv" ]; then . "${{ZDOTDIR-$HOME}}/.zshenv"; fi
"""


def open_file(folder: Path, mark: str) -> list[int]:
    """Create the mark's file, and return the descriptors that the run's processes inherit."""
    descriptor = os.open(folder / mark, os.O_RDONLY | os.O_CREAT, 0o400)
    try:
        return [fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR) for _ in range(2)]
    finally:
        os.close(descriptor)


def shell_variables(folder: Path, mark: str, env: Env) -> dict[str, str]:
    """Write the shells' start-up files, and return the variables that make them read those.

    The start-up files that `env` would have led them to are still read.
    """
    file = shlex.quote(str(folder / mark))
    for_bash = _FOR_BASH.format(file=file, first=_FIRST_DESCRIPTOR, second=_FIRST_DESCRIPTOR + 1)
    if env.get("BASH_ENV"):
        users_file = shlex.quote(env["BASH_ENV"])
        for_bash += f"if [ -r {users_file} ]; then . {users_file}; fi\n"

    restore_folder = "unset ZDOTDIR"
    if "ZDOTDIR" in env:
        restore_folder = f"ZDOTDIR={shlex.quote(env['ZDOTDIR'])}"
    for_zsh = _FOR_ZSH.format(file=file, restore_folder=restore_folder)

    _write(folder / "bash_env", for_bash)
    _write(folder / ".zshenv", for_zsh)
    return {
        # Bash expands this variable as if it stood between double quotes.
        "BASH_ENV": re.sub(r'[$`"\\]', r"\\\g<0>", str(folder / "bash_env")),
        # A first bash whose input is a socket, as under Node, would read ~/.bashrc instead.
        "SHLVL": "1",
        "ZDOTDIR": str(folder),
    }


def holds_file(process: psutil.Process, mark: str) -> bool:
    """Say whether a process has inherited the mark's file."""
    # Only the name counts, since macOS may spell the folder in another way.
    names = [Path(file.path).name for file in process.open_files()]
    return names.count(mark) >= 2


def _write(path: Path, text: str) -> None:
    """Replace a file in one step, because a shell of the run may be reading it."""
    temporary = path.with_name(os.urandom(6).hex())
    temporary.write_bytes(os.fsencode(text))
    temporary.replace(path)
