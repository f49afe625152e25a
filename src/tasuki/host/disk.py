"""Makes files survive a power cut, and deletes folders."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# From this many files on, one sync of the whole file system is faster than one for each.
_MANY_FILES = 200


def sync(paths: Collection[Path]) -> None:
    """Write these files, and the folders that name them, to disk. They must be on one file system.

    A path that does not exist stands for a deleted file, so only its folder is written.
    """
    folders = {path.parent for path in paths}
    existing = [folder for folder in folders if folder.is_dir()]
    if existing and len(paths) >= _MANY_FILES and sys.platform == "linux":
        _sync_file_system(existing[0])
        return

    for path in [*paths, *existing]:
        if not path.is_symlink():
            _sync_one(path)


def write_text(path: Path, text: str) -> None:
    """Replace a file, so that after a crash it has all of the old text or all of the new."""
    temporary = path.with_name(f"{path.name}.new")
    temporary.write_text(text, "utf-8")
    _sync_one(temporary)
    temporary.replace(path)
    _sync_one(path.parent)


def delete_folder(folder: Path) -> None:
    """Delete as much of a folder as possible. Links in it are never followed."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)

    # Some tools, such as Go, leave folders that are read-only.
    with suppress(OSError):
        for _, _, _, descriptor in os.fwalk(folder):
            with suppress(OSError):
                os.fchmod(descriptor, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _sync_one(path: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(folder: Path) -> None:
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)
