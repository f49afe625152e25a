"""Wakes other processes through named pipes. A wake-up is only a hint to look at the board again.

Each listener has a pipe of its own in one folder, whose name begins with its channel.
"""

import errno
import os
import select
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

# These are the channels, together with those that `of_run` returns.
DISPATCHER = "dispatcher"
WATCHER = "watcher"

_PIPE_CAPACITY = 1 << 16


def run_channel(run_id: int) -> str:
    """Return the channel that a run's worker listens on."""
    return f"run{run_id}"


class Listener:
    """Receives the wake-ups of one channel until its `with` block ends."""

    def __init__(self, folder: Path, channel: str) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"{channel}-{os.urandom(6).hex()}"

        # It is opened under a hidden name first, because `notify` removes a pipe without a reader.
        hidden = folder / f".{self._path.name}"
        os.mkfifo(hidden, 0o600)
        self._descriptor = os.open(hidden, os.O_RDWR | os.O_NONBLOCK)
        hidden.rename(self._path)

        self._closing = threading.Lock()
        self.on_close: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)
        self.on_close()
        with self._closing:
            os.close(self._descriptor)
            self._descriptor = -1

    def fileno(self) -> int:
        return self._descriptor

    def notify(self) -> None:
        """Wake this listener. Any thread may call this, even after the listener is closed."""
        with self._closing, suppress(OSError):
            os.write(self._descriptor, b".")

    def wait(self, seconds: float, also: int | None = None) -> bool:
        """Sleep until a wake-up, or until the descriptor `also` can be read. Tell if it can."""
        watched = [self._descriptor]
        if also is not None:
            watched.append(also)
        readable, _, _ = select.select(watched, [], [], max(seconds, 0))

        with suppress(BlockingIOError):
            os.read(self._descriptor, _PIPE_CAPACITY)
        return also in readable


def notify(folder: Path, channels: set[str]) -> bool:
    """Wake everyone who listens on these channels, and return whether anyone does."""
    return _write_to_listeners(folder, channels, b".")


def has_listener(folder: Path, channel: str) -> bool:
    """Tell whether anyone listens on a channel, without waking them."""
    return _write_to_listeners(folder, {channel}, b"")


def _write_to_listeners(folder: Path, channels: set[str], data: bytes) -> bool:
    anyone_listens = False
    for path in folder.glob("[!.]*"):
        channel = path.name.partition("-")[0]
        if channel in channels and _write_to_pipe(path, data):
            anyone_listens = True
    return anyone_listens


def _write_to_pipe(path: Path, data: bytes) -> bool:
    """Return whether the pipe has a reader. A pipe whose reader has died is removed."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENXIO:
            path.unlink(missing_ok=True)
        return False

    with suppress(BlockingIOError, BrokenPipeError):
        os.write(descriptor, data)
    os.close(descriptor)
    return True
