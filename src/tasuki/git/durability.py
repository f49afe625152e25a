"""Puts commits and refs on disk before the board names them. By default git leaves that to the system."""

from pathlib import Path

from tasuki.git.command import Git
from tasuki.host import disk


def sync_objects(git: Git, commit: str, *known: str) -> None:
    """Sync all that `commit` has and the `known` commits lack.

    Tasuki's own git syncs what it writes, but not the folders, and not an object that an agent's git wrote first.
    """
    names = git("rev-list", "--objects", "--no-object-names", commit, "--not", *known).split()
    objects = git.own_file("objects")
    loose = [objects / name[:2] / name[2:] for name in names]
    disk.sync({*loose, *(path.parent for path in loose)})


def sync_ref(git: Git, ref: str) -> None:
    """Sync a ref's file and the folders that lead to it. git syncs packed refs and reftables itself."""
    refs = git.own_file("refs")
    name = Path(ref).relative_to("refs")
    disk.sync([refs / part for part in (name, *name.parents[:-1])])
