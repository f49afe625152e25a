"""Starting processes."""

import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from tasuki.domain.errors import ProgramFailed
from tasuki.host.environment import Env

# -P and -E: a project's own modules and PYTHONPATH must never stand in for Tasuki's.
PYTHON = (sys.executable, "-P", "-E", "-X", "utf8")
TASUKI = (*PYTHON, "-m", "tasuki")

Completed = subprocess.CompletedProcess[bytes]

_LONGEST_LINE = 32 << 20
_KILLS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
_children: list[subprocess.Popen[bytes]] = []


def capture(
    argv: Sequence[str],
    cwd: Path,
    env: Env | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
    keep: Sequence[int] = (),
) -> Completed:
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            check=False,
            timeout=timeout,
            pass_fds=keep,
        )
    except subprocess.TimeoutExpired:
        raise ProgramFailed(f"`{argv[0]}` gave no answer in {timeout} seconds.") from None
    except OSError as error:
        raise _not_started(argv[0], cwd, error) from error


class Child:
    """A running program, read line by line."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def send(self, line: str) -> None:
        """A program that has stopped listening shows that by the end of its output."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode(errors="replace") + b"\n")
            self._process.stdin.flush()

    def lines(self) -> Iterator[str | None]:
        """Until it exits, even if it leaves a child that holds the pipe open. None is a moment without output."""
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        unfinished = bytearray()
        exited = False
        with selectors.DefaultSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            while not exited:
                exited = self._process.poll() is not None
                if not selector.select(0 if exited else 0.2):
                    yield None
                    continue
                if not (chunk := os.read(pipe, 1 << 20)):
                    break
                *lines, rest = chunk.split(b"\n")
                for line in lines:
                    yield (unfinished + line).decode(errors="replace")
                    unfinished.clear()
                unfinished += rest[: _LONGEST_LINE - len(unfinished)]
        if unfinished:
            yield unfinished.decode(errors="replace")

    def wait(self) -> int:
        return self._process.wait()

    def dismiss(self, grace: float) -> None:
        """End its input, and then its process group: not every agent leaves by itself."""
        assert self._process.stdin
        if grace:  # otherwise it might take the end of its input for an answer, and go on
            with suppress(BrokenPipeError):
                self._process.stdin.close()
        for number, timeout in ((signal.SIGTERM, grace), (signal.SIGKILL, 3)):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
                break
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)
        self._process.wait()
        with suppress(BrokenPipeError):
            self._process.stdin.close()


def stream(
    argv: Sequence[str],
    cwd: Path,
    env: Env,
    on_line: Callable[[str], None],
    stdin: Path | None = None,
) -> int:
    """Pass on each line of output and errors."""
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        _start(argv, cwd, env, source, subprocess.STDOUT) as child,
    ):
        for line in child.lines():
            if line is not None:
                on_line(line)
        return child.wait()


@contextmanager
def converse(
    argv: Sequence[str], cwd: Path, env: Env, stderr: Path, grace: float = 0.3
) -> Iterator[Child]:
    """A program that is also written to. It is gone afterwards, also if this process is killed: it costs money."""
    with ExitStack() as stack:
        lifeline, held = os.pipe()
        stack.callback(os.close, lifeline)
        stack.callback(os.close, held)
        tied = f'(cat /dev/fd/{lifeline}; kill -KILL 0) < /dev/null > /dev/null 2>&1 & exec "$@"'
        errors = stack.enter_context(stderr.open("wb"))
        child = stack.enter_context(
            _start(
                ["/bin/sh", "-c", tied, "sh", *argv], cwd, env, subprocess.PIPE, errors, [lifeline]
            )
        )
        try:
            yield child
        except BaseException:
            child.dismiss(0)
            raise
        child.dismiss(grace)


@contextmanager
def _start(
    argv: Sequence[str],
    cwd: Path,
    env: Env,
    stdin: IO[bytes] | int,
    stderr: IO[bytes] | int,
    keep: Sequence[int] = (),
) -> Iterator[Child]:
    try:
        # Its own session: a script that signals its process group must not reach the worker.
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=keep,
            start_new_session=True,
        )
    except OSError as error:
        raise _not_started(argv[0], cwd, error) from error
    assert process.stdout
    with process.stdout:
        yield Child(process)


def was_killed(status: int) -> bool:
    """A shell reports its child's death by a signal as 128 plus the signal's number."""
    return status < 0 or status - 128 in _KILLS


def detach(
    argv: Sequence[str], env: Env, log: Path, *, keep: Sequence[int] = ()
) -> Callable[[], int]:
    """Start a process that outlives this one and its terminal, with the descriptors in `keep`. Return its `wait`."""
    with log.open("ab") as errors:
        _children.append(
            child := subprocess.Popen(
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
    return child.wait


def reap() -> None:
    _children[:] = [child for child in _children if child.poll() is None]


def _not_started(program: str, cwd: Path, error: OSError) -> ProgramFailed:
    if not cwd.is_dir():
        return ProgramFailed(f"The folder {cwd} does not exist.")
    if isinstance(error, FileNotFoundError):
        return ProgramFailed(
            f"`{program}` is not installed, or not on PATH. Install it, then try again."
        )
    return ProgramFailed(f"`{program}` could not be started: {error.strerror}.")
