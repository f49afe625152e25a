"""Keeps a run in the user's own folder from changing their package caches through hard links.

uv, pnpm, Bun and conda install a package by linking its files to the user's cache. An edit in
place would change that cache, and every other project that uses it. So before a run can write,
each such file becomes a copy.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tasuki.git.tool_caches import ALWAYS_CACHES
from tasuki.host import disk
from tasuki.workspaces.own_folder.checkpoint_store import CheckpointStore

# An environment has its packages in one of these. tox and nox keep several side by side.
_PACKAGE_FOLDERS = ("lib/*/site-packages", "*/lib/*/site-packages", "conda-meta")
_TEMPORARY = ".tasuki-copy-"


def replace_with_copies(store: CheckpointStore, caches: Iterable[str], most: int) -> list[str]:
    """Copy the linked files in these caches of the folder, and name the caches that keep theirs.

    A cache keeps its links if they come to more than `most` bytes, or cannot be copied. It is
    searched again only after a package has been installed there.
    """
    stamps = {name: _stamp(store.folder / name) for name in caches}
    installed = [name for name in stamps if stamps[name]]
    if not installed:
        return []

    with store.locked():
        recorded = {}
        with suppress(FileNotFoundError):
            recorded = json.loads(store.without_links.read_text("utf-8"))
        changed = [name for name in installed if recorded.get(name) != stamps[name]]
        still_linked = [name for name in changed if not _copy_all(store.folder, name, most)]

        if changed != still_linked:
            copied = [name for name in installed if name not in still_linked]
            store.create()
            record = {name: _stamp(store.folder / name) for name in copied}
            disk.write_text(store.without_links, json.dumps(record))
    return still_linked


def _stamp(cache: Path) -> int:
    """Return when a package was last installed in a cache, or 0 if it holds no packages."""
    if cache.name in ALWAYS_CACHES:  # A project has many of these.
        return 0
    if cache.name == "node_modules":
        folders = [cache]
    else:
        folders = [path for pattern in _PACKAGE_FOLDERS for path in cache.glob(pattern)]

    times = [0]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            times.append(folder.lstat().st_ctime_ns)
            times += [entry.stat(follow_symlinks=False).st_ctime_ns for entry in entries]
    return max(times)


def _copy_all(top: Path, cache: str, most: int) -> bool:
    """Say whether the cache is now free of linked files."""
    try:
        with _open_folder(top, cache) as descriptor:
            size = 0
            for _, _, status in _linked_files(descriptor):
                size += status.st_size + 1  # An empty file counts too.
                if size > most:
                    return False
            if size:
                for folder, name, status in _linked_files(descriptor):
                    _copy(folder, name, status)
    except OSError:
        return False
    return True


@contextmanager
def _open_folder(top: Path, name: str) -> Iterator[int]:
    """Follow no symbolic link, since another run could make one that leads anywhere."""
    descriptor = os.open(top, os.O_DIRECTORY)
    try:
        for part in Path(name).parts:
            parent = descriptor
            descriptor = os.open(part, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(parent)
        yield descriptor
    finally:
        os.close(descriptor)


def _linked_files(top: int) -> Iterator[tuple[int, str, os.stat_result]]:
    """Yield the open folder, the name and the status of each file that has another name too."""
    for _, _, names, folder in os.fwalk(dir_fd=top):
        for name in names:
            if name.startswith(_TEMPORARY):
                continue
            status = os.stat(name, dir_fd=folder, follow_symlinks=False)
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                yield folder, name, status


def _copy(folder: int, name: str, status: os.stat_result) -> None:
    temporary = f"{_TEMPORARY}{status.st_ino}"
    opener = partial(_open_file, folder)
    with suppress(FileNotFoundError):
        os.unlink(temporary, dir_fd=folder)  # A killed worker may have left it.
    try:
        with open(name, "rb", opener=opener) as linked, open(temporary, "xb", opener=opener) as new:
            shutil.copyfileobj(linked, new)
            new.flush()
            os.fchmod(new.fileno(), stat.S_IMODE(status.st_mode))
            os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        os.unlink(temporary, dir_fd=folder)
        raise


def _open_file(folder: int, name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)
