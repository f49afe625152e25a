"""Changes a folder's files from one tree to another, and repairs a change that was interrupted."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tasuki.git import snapshots
from tasuki.git.command import Git, nul_terminated
from tasuki.git.indexes import private_index
from tasuki.host import disk

_BLOCK_SIZE = 512  # A crash cuts a file off after a multiple of this many bytes.


def switch(git: Git, old: str, new: str) -> None:
    """Change the files from one tree to the other. Files that neither has are left alone."""
    with private_index(git, old) as private:
        switch_with_index(private, old, new)


def switch_with_index(git: Git, old: str, new: str) -> None:
    """Change the files and the index from one tree to the other.

    Only the files that differ between the trees are touched. `repair` relies on that.
    """
    git.output_or_none("update-index", "-q", "--refresh")
    git("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)
    _sync_changes(git, old, new)


def blocking_files(git: Git, old: str, new: str) -> list[str]:
    """List the files that differ from `old` on disk, and that a switch to `new` would overwrite."""
    changed = set(snapshots.changed_paths(git, old, new))
    blockers = _differing_on_disk(git, old, new, changed)
    for name in snapshots.added_paths(git, old, new):
        blockers.update(_files_above_or_below(git.folder, name) - changed)
    return sorted(blockers)


def repair(git: Git, goal: str, other: str, skip: Collection[str] = ()) -> None:
    """Bring the files to the tree `goal`, after a switch between it and `other` stopped halfway.

    A file that somebody has edited since then stays as it is, and so do the files in `skip`.
    """
    changed = set(snapshots.changed_paths(git, other, goal)).difference(skip)
    wrong = _differing_on_disk(git, goal, other, changed)
    in_neither_tree = wrong & _differing_on_disk(git, other, goal, changed)
    left_by_switch = [
        name
        for name in sorted(wrong)
        if name not in in_neither_tree or _is_half_written(git, name, goal, other)
    ]
    for name in left_by_switch:
        _remove(git.folder, name)

    only_in_other = set(snapshots.added_paths(git, goal, other))
    missing = [
        name
        for name in left_by_switch
        if name not in only_in_other and not os.path.lexists(git.folder / name)
    ]
    with private_index(git, goal) as private:
        private("checkout-index", "-z", "--stdin", stdin=nul_terminated(missing))
    _sync_changes(git, other, goal)


def _sync_changes(git: Git, old: str, new: str) -> None:
    """Put the changed files on disk. One that a power cut left empty would look like an edit."""
    disk.sync([git.folder / name for name in snapshots.changed_paths(git, old, new)])


def _differing_on_disk(git: Git, tree: str, other: str, among: Collection[str]) -> set[str]:
    """Find which of the paths that differ between two trees are not on disk as `tree` has them."""
    with private_index(git, tree) as private:
        modified = set(snapshots.modified(private, submodules=False)).intersection(among)
    only_in_other = snapshots.added_paths(git, tree, other)
    return modified | {name for name in only_in_other if _is_file_inside(git.folder, name)}


def _files_above_or_below(top: Path, name: str) -> set[str]:
    """Find the files that are where a new file needs a folder, or in a folder that it replaces."""
    path = top / name
    candidates = [top / folder for folder in _folders_of(name)]
    if path.is_dir() and not path.is_symlink():
        candidates += path.rglob("*")
    return {str(file.relative_to(top)) for file in candidates if snapshots.is_file(file)}


def _is_file_inside(top: Path, name: str) -> bool:
    """Say whether the working tree has this file. One behind a linked folder is somewhere else."""
    is_behind_link = any((top / folder).is_symlink() for folder in _folders_of(name))
    return snapshots.is_file(top / name) and not is_behind_link


def _is_half_written(git: Git, name: str, *trees: str) -> bool:
    """Say whether git was killed while it wrote this file from one of the trees.

    git deletes a file and then writes the new one from its start. A crash therefore leaves no file,
    an empty one, or the first blocks of the right content.
    """
    path = git.folder / name
    if not _is_file_inside(git.folder, name):
        return True
    if path.is_symlink():
        return False

    written = path.read_bytes()
    if not written:
        return True
    if len(written) % _BLOCK_SIZE != 0:
        return False
    for tree in trees:
        _, content, _ = git.run_unchecked("cat-file", "--filters", f"{tree}:{name}")
        if content.startswith(written):
            return True
    return False


def _remove(top: Path, name: str) -> None:
    """Delete a file, with the folders that it leaves empty."""
    if _is_file_inside(top, name):
        (top / name).unlink()
    for folder in (Path(name), *_folders_of(name)):
        with suppress(OSError):
            (top / folder).rmdir()


def _folders_of(name: str) -> list[Path]:
    """Return "a/b" and "a" for "a/b/c"."""
    return list(Path(name).parents[:-1])
