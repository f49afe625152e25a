"""Finds the scripts that a shell step, a git filter or a hook starts, for its sandbox to show.

The person wrote that command, or has trusted it. Its scripts are their tools, like those on PATH.
"""

import os
import re
from pathlib import Path

from tasuki.domain.interpreters import INTERPRETERS
from tasuki.host.folders import expanded

_NO_OPERAND = re.compile(r"exec|env|-.*|\w+=.*")
_ABSOLUTE_PATH = re.compile(r"(?<![\w.])/|HOME/")
_HOME = re.compile(r"^\$(HOME|\{HOME\})/")


def started_by(command: str) -> list[Path]:
    """Return the files that a command line runs, where it names them by an absolute path."""
    if not _ABSOLUTE_PATH.search(command):
        return []  # Most commands are spared the parser.

    from tasuki.runners import shell_commands

    names = []
    for words in shell_commands.listed_commands(command):
        operands = [word for word in words if not _NO_OPERAND.fullmatch(word)]
        names += operands[:1]
        if operands and re.fullmatch(INTERPRETERS, Path(operands[0]).name):
            names += operands[1:2]

    paths = [expanded(_HOME.sub("~/", name)) for name in dict.fromkeys(names)]
    return [path for path in paths if path.is_absolute() and os.path.isfile(path)]  # noqa: PTH113
