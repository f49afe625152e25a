"""Keeps one folder of caches for each repository, and removes those that are no longer used."""

import os
import time
import zlib
from pathlib import Path

from tasuki.host import disk

UNUSED_DAYS = 30

# This file holds the repository's path. Its time says when a sandbox last used the folder.
_REPOSITORY = "repository"


def use(home: Path, repository: Path) -> Path:
    """Return the cache folder of a repository or of a user's folder, and note that it is used."""
    path = bytes(repository)  # hashlib would load OpenSSL, which delays every run.
    folder = home / "caches" / f"{zlib.crc32(path):08x}{zlib.adler32(path):08x}"
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(exist_ok=True)
    (folder / _REPOSITORY).write_bytes(path)
    return folder


def clean_up(home: Path, dry_run: bool) -> list[Path]:
    """Remove the cache folders that are not needed, and return them."""
    folders = [path for path in sorted(home.glob("caches/*")) if not path.is_symlink()]
    unneeded = [folder for folder in folders if folder.is_dir() and not _is_needed(folder)]
    if not dry_run:
        for folder in unneeded:
            disk.delete_folder(folder)
    return unneeded


def _is_needed(folder: Path) -> bool:
    note = folder / _REPOSITORY
    try:
        repository = note.read_bytes()
        last_used = note.stat().st_mtime
    except OSError:  # A sandbox is creating the folder, or a clean-up was killed.
        repository = b""
        last_used = folder.stat().st_mtime

    if repository and not os.access(repository, os.F_OK):
        return False
    return time.time() - last_used < UNUSED_DAYS * 24 * 3600
