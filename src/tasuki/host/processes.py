"""Starts processes and reads their output. Those in a workspace come through `sandbox/`."""

import math
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from tasuki.domain.errors import ProgramFailed
from tasuki.host import process_tree
from tasuki.host.environment import Env

# With -P and -E, a project's own modules and its PYTHONPATH never take the place of Tasuki's.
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
    """Run a program to its end, and return its output. It inherits the descriptors in `keep`."""
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            check=False,
            timeout=timeout,
            pass_fds=[*keep, *process_tree.descriptors()],
        )
    except subprocess.TimeoutExpired:
        raise ProgramFailed("processes.no_answer", program=argv[0], seconds=timeout) from None
    except OSError as error:
        raise _not_started(argv[0], cwd, error) from error


class Child:
    """A running program, which is read line by line."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._has_closed_output = False
        # `lines` yields None at once when a caller waits at one of these. Add them before reading.
        self.listeners: list[socket.socket] = []

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def real_program(self, subcommand: str) -> Path | None:
        """Return the program that runs a subcommand, behind any scripts that only start it."""
        import psutil

        family = []
        with suppress(psutil.Error):
            launcher = psutil.Process(self._process.pid)
            family = [launcher, *launcher.children(recursive=True)]
        for process in reversed(family):
            with suppress(psutil.Error):  # It may have ended meanwhile.
                if process.cmdline()[1:2] == [subcommand]:
                    return Path(process.exe())
        return None

    def watch(self, pid: int) -> Callable[[], bool]:
        """Return a function that says whether a process which the program started still runs.

        `pid` is the id by which the program knows it.
        """
        import psutil

        with suppress(psutil.Error):
            for process in reversed(psutil.Process(self._process.pid).children(recursive=True)):
                if _own_pid(process.pid) == pid:
                    return process.is_running
        return lambda: False

    def send(self, line: str) -> None:
        """Write a line. If the program has stopped listening, the end of its output shows that."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode(errors="replace") + b"\n")
            self._process.stdin.flush()

    def lines(self) -> Iterator[str | None]:
        """Yield each line of output, and None for each moment without any.

        It ends when the program exits, even if a child of the program holds the pipe open.
        """
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        unfinished = bytearray()
        exited = False
        with selectors.DefaultSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            for listener in self.listeners:
                selector.register(listener, selectors.EVENT_READ)
            while not exited:
                exited = self._process.poll() is not None
                ready = selector.select(0 if exited else 0.2)
                if not any(key.fd == pipe for key, _ in ready):
                    yield None
                    continue
                chunk = os.read(pipe, 1 << 20)
                if not chunk:
                    self._has_closed_output = True
                    break
                *lines, rest = chunk.split(b"\n")
                for line in lines:
                    yield (unfinished + line).decode(errors="replace")
                    unfinished.clear()
                unfinished += rest[: _LONGEST_LINE - len(unfinished)]
        if unfinished:
            yield unfinished.decode(errors="replace")

    def discard_further_output(self) -> None:
        """Let a server that the program has left behind print. A closed pipe would end it."""
        assert self._process.stdout
        if not self._has_closed_output:
            pipe = os.dup(self._process.stdout.fileno())
            threading.Thread(target=_drain, args=[pipe], daemon=True).start()

    def wait(self) -> int:
        return self._process.wait()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def dismiss(self, grace: float) -> None:
        """End its input, and then its process group, because not every agent exits by itself."""
        assert self._process.stdin
        if grace:  # Otherwise it might take the end of its input for an answer, and go on.
            with suppress(BrokenPipeError):
                self._process.stdin.close()
        for number, timeout in ((signal.SIGTERM, grace), (signal.SIGKILL, 3)):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
                break
            # macOS refuses the signal if the group has only zombies left.
            with suppress(ProcessLookupError, PermissionError):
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
    timeout: float | None = None,
) -> int:
    """Run a program to its end, pass on each line that it prints, and return its exit status.

    After `timeout` seconds, its process group is killed.
    """
    deadline = time.monotonic() + (timeout or math.inf)
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        _start(argv, cwd, env, source, subprocess.STDOUT) as child,
    ):
        for line in child.lines():
            if line is not None:
                on_line(line)
            if time.monotonic() > deadline:
                child.kill()
        child.discard_further_output()
        return child.wait()


@contextmanager
def converse(
    argv: Sequence[str], cwd: Path, env: Env, stderr: Path, grace: float = 0.3
) -> Iterator[Child]:
    """Start a program that is written to as well as read.

    An agent costs money, so it must end even if this process is killed. A shell beside it waits
    for the end of a pipe that only this process holds open, and then kills the process group.
    """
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
        # It gets its own session, so a script that signals its group does not reach the worker.
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=[*keep, *process_tree.descriptors()],
            start_new_session=True,
        )
    except OSError as error:
        raise _not_started(argv[0], cwd, error) from error
    process_tree.add_session(process.pid)
    assert process.stdout
    with process.stdout:
        yield Child(process)


def _drain(pipe: int) -> None:
    while os.read(pipe, 1 << 16):
        pass
    os.close(pipe)


def _own_pid(pid: int) -> int:
    """Return the id that a process has for itself, which differs if it is in a sandbox."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_bytes().splitlines():
            if line.startswith(b"NSpid:"):
                return int(line.split()[-1])
    return pid


def was_killed(status: int) -> bool:
    """Say whether a signal ended a program. A shell reports that as 128 plus the signal."""
    return status < 0 or status - 128 in _KILLS


def detach(
    argv: Sequence[str], env: Env, log: Path, *, keep: Sequence[int] = ()
) -> Callable[[], int]:
    """Start a process that outlives this one and its terminal, and return its `wait`.

    It inherits the descriptors in `keep`, and its errors are appended to `log`.
    """
    from tasuki.host import logs

    logs.rotate(log)
    with log.open("ab") as errors:
        child = subprocess.Popen(
            argv,
            cwd="/",
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=keep,
            start_new_session=True,
        )
    _children.append(child)
    return child.wait


def reap() -> None:
    """Collect the detached processes that have ended, so that they do not stay as zombies."""
    _children[:] = [child for child in _children if child.poll() is None]


def _not_started(program: str, cwd: Path, error: OSError) -> ProgramFailed:
    if not cwd.is_dir():
        return ProgramFailed("processes.no_folder", folder=cwd)
    if isinstance(error, FileNotFoundError):
        return ProgramFailed("processes.not_installed", program=program)
    return ProgramFailed("processes.not_started", program=program, cause=error.strerror)
