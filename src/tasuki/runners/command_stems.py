"""Finds the part of a command that a person can allow with any arguments, such as `npm run`."""

import re
import shlex
from pathlib import PurePosixPath

from tasuki.runners import shell_commands
from tasuki.runners.shell_commands import Words

_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")

# The arguments of these are code, another command, or files that they would destroy or send away.
_NEVER_WITH_ANY_ARGUMENTS = re.compile(
    r"""(ba|da|z|k|c|tc|fi|pw)?sh | (python|pypy|perl|ruby|php|lua|tclsh)[\d.]* | node(js)? | deno
    | bun | tsx | ts-node | java | Rscript | R | osascript | [gm]?awk | sed | busybox | vim?
    | \. | source | eval | exec | command | builtin | export | env | sudo | doas | su | time
    | timeout | nice | nohup | setsid | stdbuf | watch | xargs | parallel | find | flock | strace
    | ssh | scp | rsync | curl | wget | nc | docker | podman | kubectl | tasuki
    | rm | mv | cp | ln | dd | tee | chmod | chown | kill | pkill | killall""",
    re.VERBOSE,
)
# These start the program that follows them, so that program's name belongs to the stem.
_LAUNCHERS = re.compile(
    r"""npx | bunx | uvx | (uv|poetry|pipenv|pdm|hatch|pipx|pixi|conda)\ run
    | (npm|pnpm|yarn|bundle|mise)\ (exec|dlx|x) | python[\d.]*\ -m""",
    re.VERBOSE,
)
# A word after one of these is an ordinary argument. After any other program it is a subcommand.
_WITHOUT_SUBCOMMANDS = ("make", "just", "mkdir", "touch", "pytest", "mypy", "tsc", "eslint", "jest")


def stem_of(line: str) -> str | None:
    """Return a command's program and subcommand, or None if they say too little about it.

    A line with several commands, a variable or a redirection has no stem. So a grant for a stem
    never covers such a line.
    """
    plain = shell_commands.plain_line(line)
    if not plain or plain.operators or len(plain.commands) != 1:
        return None
    stem = _stem(plain.commands[0])
    if not stem or any(word in plain.patterns or "=" in word for word in stem):
        return None
    return shlex.join(stem)


def _stem(words: Words) -> Words | None:
    if not words or words[0].startswith("-"):
        return None
    names = [PurePosixPath(words[0]).name, *words[1:]]

    for length in (1, 2):
        if _LAUNCHERS.fullmatch(" ".join(names[:length])):
            launched = _stem(words[length:])
            if not launched:
                return None
            return [*words[:length], *launched]

    if _NEVER_WITH_ANY_ARGUMENTS.fullmatch(names[0]):
        return None
    if names[0] in _WITHOUT_SUBCOMMANDS or names[0].endswith(".sh"):
        return words[:1]
    if len(words) > 1 and _SUBCOMMAND.fullmatch(words[1]):
        return words[:2]
    return None  # In `git -C x push`, the subcommand could be anywhere.
