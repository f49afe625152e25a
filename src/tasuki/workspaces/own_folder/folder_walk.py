"""Goes through a folder of the user's, without the caches that tools can make again."""

import errno
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from tasuki.git import checkouts
from tasuki.git.command import Git
from tasuki.git.tool_caches import Caches

# These errors mean that a folder is gone or out of reach. Any other is a fault of the disk.
_OUT_OF_REACH = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def git_in(folder: Path) -> Git:
    """Return a git for reading objects. It starts no other program, not even to fetch one."""
    return Git(folder).with_env(GIT_ALLOW_PROTOCOL="none", GIT_NO_REPLACE_OBJECTS="1")


def committed_objects(folder: Path) -> dict[str, str]:
    """Return the object id of each file, folder and submodule here that the last commit has."""
    if not checkouts.top_of(folder):
        return {}
    listing = git_in(folder).output_or_none("ls-tree", "-r", "-t", "-z", "HEAD") or ""
    objects = {}
    for line in listing.split("\0")[:-1]:
        details, _, name = line.partition("\t")
        objects[name] = details.rpartition(" ")[2]
    return objects


class FolderWalk:
    """Lists one folder at a time. Names are relative to the top, and links are never followed."""

    def __init__(self, top: Path, tasuki_home: Path | None, never_caches: Collection[str]) -> None:
        """The folders in `never_caches` are listed even if they look like caches."""
        self._top = top
        self._tasuki_home = str(tasuki_home)
        self._caches = Caches(top, lambda folder: folder not in never_caches)

    def entries_of(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yield what a folder holds. The top is "". One that cannot be read yields nothing."""
        prefix = ""
        if folder:
            prefix = f"{folder}/"
        try:
            with os.scandir(f"{self._top}/{prefix}") as entries:
                for entry in entries:
                    if entry.path != self._tasuki_home:
                        yield prefix + entry.name, entry
        except OSError as error:
            if error.errno not in _OUT_OF_REACH:
                raise

    def is_cache(self, name: str, entry: os.DirEntry[str]) -> bool:
        if entry.is_dir(follow_symlinks=False):
            name += "/"
        try:
            return self._caches.has(name)
        except OSError:
            return False
