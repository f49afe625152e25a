"""Takes file locks.

The kernel releases a lock when its last holder dies, so a lock also says whether a process lives.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def take(path: Path, *, shared: bool = False) -> int:
    """Wait for the lock, and return the descriptor that holds it.

    Several processes can hold a `shared` lock at once.
    """
    descriptor = _open(path)
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return descriptor


def take_if_free(path: Path) -> int | None:
    """Return the descriptor that holds the lock, or None if somebody else holds it."""
    descriptor = _open(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_held(path: Path) -> bool:
    descriptor = take_if_free(path)
    if descriptor is None:
        return True
    os.close(descriptor)
    return False


@contextmanager
def holding(path: Path, *, shared: bool = False) -> Iterator[int]:
    """Wait for the lock, and hold it during the block."""
    descriptor = take(path, shared=shared)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    path.parent.mkdir(exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
