"""File locks. The kernel releases one when its last holder dies, so a lock also says whether a process lives."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def take(path: Path, *, shared: bool = False) -> int:
    """Wait for the lock, and return the descriptor that holds it. Several can hold a `shared` one at once."""
    descriptor = _open(path)
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return descriptor


def take_if_free(path: Path) -> int | None:
    descriptor = _open(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_held(path: Path) -> bool:
    if (descriptor := take_if_free(path)) is not None:
        os.close(descriptor)
    return descriptor is None


@contextmanager
def holding(path: Path, *, shared: bool = False) -> Iterator[int]:
    descriptor = take(path, shared=shared)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    path.parent.mkdir(exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
