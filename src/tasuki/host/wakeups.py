"""Wake-ups through named pipes. A ring is only a hint to look at the board again."""

import errno
import os
import select
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

DISPATCHER = "dispatcher"
WATCHER = "watcher"


def of_run(run: int) -> str:
    return f"run{run}"


class Listener:
    def __init__(self, folder: Path, channel: str) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"{channel}-{os.urandom(6).hex()}"
        # Opened under another name first: a ringer removes any pipe that has no reader.
        unlisted = folder / f".{self._path.name}"
        os.mkfifo(unlisted, 0o600)
        self._descriptor = os.open(unlisted, os.O_RDWR | os.O_NONBLOCK)
        unlisted.rename(self._path)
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
        """From any thread, also one that outlives the bell."""
        with self._closing, suppress(OSError):
            os.write(self._descriptor, b".")

    def wait(self, seconds: float, also: int | None = None) -> bool:
        """Sleep until a ring, or until the descriptor `also` can be read; return whether it can."""
        watched = [self._descriptor] if also is None else [self._descriptor, also]
        readable = select.select(watched, [], [], max(seconds, 0))[0]
        with suppress(BlockingIOError):
            os.read(self._descriptor, 1 << 16)
        return also in readable


def notify(folder: Path, channels: set[str], sound: bytes = b".") -> bool:
    """Wake all who listen on these channels, and return whether anyone does."""
    heard = False
    for path in folder.glob("[!.]*"):
        if path.name.partition("-")[0] not in channels:
            continue
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ENXIO:
                path.unlink(missing_ok=True)
            continue
        heard = True
        with suppress(BlockingIOError, BrokenPipeError):
            os.write(descriptor, sound)
        os.close(descriptor)
    return heard


def has_listener(folder: Path, channel: str) -> bool:
    return notify(folder, {channel}, b"")
