"""Changes a folder's files from one tree to another, and repairs a change that was interrupted."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tasuki.git import snapshots
from tasuki.git.command import Git
from tasuki.git.indexes import private_index
from tasuki.host import disk


def switch(git: Git, old: str, new: str) -> None:
    """Change the files from one tree to the other. Files that neither has are left alone."""
    with private_index(git, old) as private:
        switch_with_index(private, old, new)


def switch_with_index(git: Git, old: str, new: str) -> None:
    """Change the index too. Only the files that differ between the trees are touched, which `repair` relies on."""
    git.maybe("update-index", "-q", "--refresh")
    git("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)
    _sync_changes(git, old, new)


def _sync_changes(git: Git, old: str, new: str) -> None:
    """Put the changed files on disk. After a power cut they could otherwise be empty, and look like an edit."""
    disk.sync([git.folder / name for name in snapshots.changed_paths(git, old, new)])


def in_the_way(git: Git, old: str, new: str) -> list[str]:
    """List what is on disk, is not as `old` has it, and would be overwritten on the way to `new`."""
    changed = set(snapshots.changed_paths(git, old, new))
    found = _not_as_in(git, old, new, changed)
    for name in snapshots.added_paths(git, old, new):
        path = git.folder / name
        blockers = [git.folder / parent for parent in Path(name).parents[:-1]]
        if path.is_dir() and not path.is_symlink():
            blockers += path.rglob("*")
        for blocker in blockers:
            if snapshots.is_file(blocker) and str(blocker.relative_to(git.folder)) not in changed:
                found.add(str(blocker.relative_to(git.folder)))
    return sorted(found)


def repair(git: Git, goal: str, other: str, spared: Collection[str] = ()) -> None:
    """Bring the files to the tree `goal`, after a switch between it and `other` stopped halfway.

    A file that somebody has edited since then is theirs, and stays as it is. So do the `spared` ones.
    """
    changed = set(snapshots.changed_paths(git, other, goal)).difference(spared)
    wrong = _not_as_in(git, goal, other, changed)
    unexplained = wrong & _not_as_in(git, other, goal, changed)
    ours = [
        name
        for name in sorted(wrong)
        if name not in unexplained or _is_half_written(git, name, goal, other)
    ]
    for name in ours:
        _remove(git.folder, name)
    only_in_other = set(snapshots.added_paths(git, goal, other))
    missing = [
        name
        for name in ours
        if name not in only_in_other and not os.path.lexists(git.folder / name)
    ]
    with private_index(git, goal) as private:
        private("checkout-index", "-z", "--stdin", stdin="".join(f"{name}\0" for name in missing))
    _sync_changes(git, other, goal)


def _not_as_in(git: Git, tree: str, other: str, among: Collection[str]) -> set[str]:
    """Find which of the paths that differ between two trees are not on disk as the first one has them."""
    with private_index(git, tree) as private:
        found = set(snapshots.modified(private, submodules=False)).intersection(among)
    extra = snapshots.added_paths(git, tree, other)
    return found | {name for name in extra if _is_own_file(git.folder, name)}


def _is_own_file(top: Path, name: str) -> bool:
    """A file that is reached through a linked folder is somewhere else."""
    through_link = any((top / parent).is_symlink() for parent in Path(name).parents[:-1])
    return snapshots.is_file(top / name) and not through_link


def _is_half_written(git: Git, name: str, *trees: str) -> bool:
    """git deletes a file and then writes the new one from its start, which a crash cuts off after a whole block."""
    path = git.folder / name
    if not _is_own_file(git.folder, name):
        return True
    if path.is_symlink():
        return False
    written = path.read_bytes()
    if not written or len(written) % 512:
        return not written
    return any(
        git.attempt("cat-file", "--filters", f"{tree}:{name}")[1].startswith(written)
        for tree in trees
    )


def _remove(top: Path, name: str) -> None:
    """Delete a file, with the folders that it leaves empty."""
    if _is_own_file(top, name):
        (top / name).unlink()
    for folder in [Path(name), *Path(name).parents[:-1]]:
        with suppress(OSError):
            (top / folder).rmdir()
