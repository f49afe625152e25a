"""A folder's files as git objects. All of it goes through a private index: branch, index and stash stay as they are."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from tasuki.domain.errors import ProgramFailed
from tasuki.git import tool_caches
from tasuki.git.command import Git
from tasuki.git.indexes import private_index, reset_paths
from tasuki.git.tool_caches import Caches

_TASUKI = {
    f"GIT_{who}_{what}": "tasuki" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


def files(
    git: Git,
    is_wanted: Callable[[str], bool] = bool,
    included: Collection[str] = (),
    never: Collection[str] = (),
) -> str:
    """Return the tree of the files as they are now.

    It has every tracked file, the untracked ones that `is_wanted`, and the `included` ones even if git ignores them.
    It has none of the files in `never` that are merely staged.
    """
    with private_index(git) as private:
        if never:
            staged = private.paths(
                "diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD"
            )
            reset_paths(private, "HEAD", sorted(set(staged).intersection(never)))
        private("add", "--update")
        new = [name for name in untracked(private) if not name.endswith("/") and is_wanted(name)]
        new += [name for name in included if is_file(git.folder / name)]
        _add(private, new)
        return private("write-tree")


def is_file(path: Path) -> bool:
    """Say whether git would take this for a file. A link counts, wherever it leads."""
    return path.is_symlink() or path.is_file()


def untracked(git: Git) -> list[str]:
    """List the files that git neither tracks nor ignores, without caches. A nested repository ends in a slash."""
    excluded = [f"--exclude={name}/" for name in tool_caches.ALWAYS]
    known = _caches(git, cache(lambda: _untracked_roots(git)))
    names = git.paths("ls-files", "-z", "--others", "--exclude-standard", *excluded)
    return [name for name in names if not known.has(name)]


def ignored(git: Git) -> list[str]:
    """List the untracked files that git ignores, without caches."""
    roots = _untracked_roots(git)
    known = _caches(git, lambda: roots)
    everything = [name for root in sorted(roots) for name in _walk(git.folder, root, known)]
    if not everything:
        return []
    not_ignored = set(untracked(git))
    return [name for name in everything if name not in not_ignored]


def _untracked_roots(git: Git) -> set[str]:
    """List all that is untracked, ignored or not. A folder without tracked files stands for all that it holds."""
    return set(git.paths("ls-files", "-z", "--others", "--directory"))


def _caches(git: Git, roots: Callable[[], set[str]]) -> Caches:
    def is_untracked(folder: str) -> bool:
        return any(f"{place}/" in roots() for place in (Path(folder), *Path(folder).parents))

    return Caches(git.folder, is_untracked)


def _walk(top: Path, name: str, known: Caches) -> Iterator[str]:
    """Go through a folder without entering caches, which can be huge."""
    if known.has(name):
        return
    if not name.endswith("/") or (top / name / ".git").exists():
        yield name
        return
    with suppress(FileNotFoundError, PermissionError), os.scandir(top / name) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(top, f"{name}{entry.name}/", known)
            elif entry.is_symlink() or entry.is_file():
                yield from _walk(top, name + entry.name, known)


def modified(git: Git, *, submodules: bool = True) -> list[str]:
    """List the files of the index that are different or missing on disk."""
    ignore = "dirty" if submodules else "all"
    return git.paths("diff", "-z", "--name-only", "--no-renames", f"--ignore-submodules={ignore}")


def record(git: Git, tree: str, *parents: str) -> str:
    """A commit that belongs to no branch."""
    options = [option for parent in dict.fromkeys(parents) for option in ("-p", parent)]
    return git.setting(**_TASUKI)(
        "commit-tree", "--no-gpg-sign", *options, "-m", "Files saved by Tasuki", tree
    )


def with_paths_of(git: Git, tree: str, source: str, paths: Collection[str]) -> str:
    """Return `tree` with these paths as `source` has them."""
    with private_index(git, tree) as private:
        reset_paths(private, source, list(paths))
        return private("write-tree")


def with_contents(git: Git, tree: str, contents: Mapping[str, bytes]) -> str:
    """Return `tree` with further files, given by their paths and contents."""
    if not contents:
        return tree
    with private_index(git, tree) as private:
        for name, content in contents.items():
            blob = private(
                "hash-object", "-w", "--stdin", f"--path={name}", stdin=os.fsdecode(content)
            )
            private("update-index", "--add", "--replace", "--cacheinfo", "100644", blob, name)
        return private("write-tree")


def merge(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The merged tree of two commits, and the files in it that hold a conflict. Needs git 2.38."""
    status, output, errors = git.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    if status > 1 or not output:
        raise ProgramFailed(
            f"Merging needs git 2.38 or later. git said: {errors.decode(errors='replace').strip()}"
        )
    tree, *conflicts = os.fsdecode(output).split("\0")
    return tree, list(dict.fromkeys(filter(None, conflicts)))


def has_markers(content: bytes) -> bool:
    return bool(re.search(rb"^(<{7,}|>{7,})( |\r?$)", content, re.MULTILINE))


def diff(git: Git, old: str, new: str, *options: str) -> bytes:
    """Plumbing, so that the user's diff settings change nothing."""
    return git.raw("diff-tree", "-r", "--find-renames", *options, old, new)


def lines_changed(git: Git, old: str, new: str) -> tuple[int, int]:
    """Added, and removed."""
    counts = (
        re.findall(rb"^(\d+)\t(\d+)\t", diff(git, old, new, "--numstat"), re.MULTILINE)
        if old != new
        else []
    )
    return sum(int(added) for added, _ in counts), sum(int(removed) for _, removed in counts)


def changed_paths(git: Git, old: str, new: str) -> list[str]:
    return git.paths("diff-tree", "-r", "-z", "--name-only", old, new)


def added_paths(git: Git, old: str, new: str) -> list[str]:
    return git.paths("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", old, new)


def changed_submodules(git: Git, old: str, new: str) -> list[str]:
    """List the submodules that `new` has at another commit than `old`."""
    fields = git.paths("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new)
    return [
        name
        for modes, name in zip(fields[::2], fields[1::2], strict=True)
        if modes.split()[1] == "160000"
    ]


def fingerprint(folder: Path) -> int:
    """For a folder that git does not follow: a number that changes when its files do."""
    total = 0
    known = Caches(folder)
    for place, subfolders, names in os.walk(folder):
        inside = Path(place).relative_to(folder)
        subfolders[:] = [
            name for name in subfolders if name != ".git" and not known.has(f"{inside / name}/")
        ]
        for name in names:
            with suppress(OSError):
                status = Path(place, name).lstat()
                total += hash((place, name, status.st_size, status.st_mtime_ns))
    return total


def _add(git: Git, names: list[str]) -> None:
    if names:
        listed = "".join(f"{name}\0" for name in names)
        git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listed)
