"""Starting processes."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from tasuki.domain.errors import ProgramFailed

Env = Mapping[str, str]

# -P and -E: a project's own modules and PYTHONPATH must never stand in for Tasuki's.
PYTHON = (sys.executable, "-P", "-E", "-X", "utf8")

_LONGEST_LINE = 32 << 20
_KILLS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
_children: list[subprocess.Popen[bytes]] = []


def capture(
    argv: Sequence[str], cwd: Path, env: Env | None = None, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(argv, cwd=cwd, env=env, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise _not_started(argv[0], cwd, error) from error


def stream(
    argv: Sequence[str],
    cwd: Path,
    env: Env,
    on_line: Callable[[str], None],
    *,
    stdin: Path | None = None,
    stderr: Path | None = None,
) -> int:
    """Pass on each line of output until the process exits, even if it leaves a child that holds the pipe open."""
    with ExitStack() as stack:
        source = stack.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL
        errors = stack.enter_context(stderr.open("wb")) if stderr else subprocess.STDOUT
        try:
            # Its own session: a script that signals its process group must not reach the worker.
            process = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=source, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise _not_started(argv[0], cwd, error) from error
        assert process.stdout
        pipe = stack.enter_context(process.stdout).fileno()
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(pipe, selectors.EVENT_READ)
        unfinished = bytearray()
        exited = False
        while not exited:
            exited = process.poll() is not None
            if not selector.select(0 if exited else 0.2):
                continue
            if not (chunk := os.read(pipe, 1 << 20)):
                break
            *lines, rest = chunk.split(b"\n")
            for line in lines:
                on_line((unfinished + line).decode(errors="replace"))
                unfinished.clear()
            unfinished += rest[: _LONGEST_LINE - len(unfinished)]
        if unfinished:
            on_line(unfinished.decode(errors="replace"))
        return process.wait()


def was_killed(status: int) -> bool:
    """A shell reports its child's death by a signal as 128 plus the signal's number."""
    return status < 0 or status - 128 in _KILLS


def detach(argv: Sequence[str], env: Env, log: Path, *, keep: Sequence[int] = ()) -> None:
    """Start a process that outlives this one and its terminal. It inherits the descriptors in `keep`."""
    with log.open("ab") as errors:
        _children.append(
            subprocess.Popen(
                argv,
                cwd="/",
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=keep,
                start_new_session=True,
            )
        )


def reap() -> None:
    _children[:] = [child for child in _children if child.poll() is None]


def _not_started(program: str, cwd: Path, error: OSError) -> ProgramFailed:
    if not cwd.is_dir():
        return ProgramFailed(f"The folder {cwd} does not exist.")
    if isinstance(error, FileNotFoundError):
        return ProgramFailed(f"`{program}` is not installed, or not on PATH. Install it, then try again.")
    return ProgramFailed(f"`{program}` could not be started: {error.strerror}.")
