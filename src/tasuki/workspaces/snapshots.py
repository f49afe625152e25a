"""A folder's files as git objects. All of it goes through a private index: branch, index and stash stay as they are."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tasuki.domain.errors import ProgramFailed
from tasuki.host.git import Git

NOTES = ".orchestrator"  # where workflows keep their reports

# Left behind by running a project's tools, and never anybody's work, even where .gitignore forgets them.
CACHES = (
    f"/{NOTES}/",
    "__pycache__/",
    "node_modules/",
    ".venv/",
    "*.egg-info/",
    ".coverage",
    ".DS_Store",
    ".pytest_cache/",
    ".ruff_cache/",
    ".mypy_cache/",
    ".hypothesis/",
)

_TASUKI = {f"GIT_{who}_{what}": "tasuki" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


@contextmanager
def private_index(git: Git, tree: str | None = None) -> Iterator[Git]:
    """A copy of the real index, whose timestamps spare git from reading every file."""
    real = git.own_file("index")
    copy = real.with_name(f"tasuki-index-{os.urandom(6).hex()}")
    with suppress(FileNotFoundError):
        shutil.copy2(real, copy)
    try:
        private = git.setting(GIT_INDEX_FILE=str(copy))
        if tree:
            private("read-tree", "--reset", "-i", tree)
        yield private
    finally:
        copy.unlink(missing_ok=True)


def files(git: Git, left_out: Collection[str] = ()) -> str:
    """The tree of the files as they are now."""
    with private_index(git) as private:
        private("add", "--update")
        new = "".join(f"{path}\0" for path in untracked(private, left_out) if not path.endswith("/"))
        private("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=new)
        return private("write-tree")


def untracked(git: Git, left_out: Collection[str] = (), *, ignored_too: bool = False) -> list[str]:
    """A name that ends in a slash is a repository of its own."""
    excluded = [f"--exclude={pattern}" for pattern in CACHES] + ([] if ignored_too else ["--exclude-standard"])
    paths = git.paths("ls-files", "-z", "--others", *excluded)
    tagged = tuple(path.removesuffix("CACHEDIR.TAG") for path in paths if path.endswith("/CACHEDIR.TAG"))
    skipped = set(left_out)
    return [path for path in paths if path not in skipped and not path.startswith(tagged)]


def since(git: Git, tree: str, left_out: Collection[str]) -> tuple[list[str], list[str]]:
    """The files that were created since `tree` was taken, and those of its own that changed."""
    with private_index(git, tree) as private:
        changed = private.paths("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty")
        return untracked(private, left_out), changed


def record(git: Git, tree: str, *parents: str) -> str:
    """A commit that belongs to no branch."""
    options = [option for parent in dict.fromkeys(parents) for option in ("-p", parent)]
    return git.setting(**_TASUKI)("commit-tree", "--no-gpg-sign", *options, "-m", "Files saved by Tasuki", tree)


def merge(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The merged tree of two commits, and the files in it that hold a conflict. Needs git 2.38."""
    status, output, errors = git.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    if status > 1 or not output:
        raise ProgramFailed(f"Merging needs git 2.38 or later. git said: {errors.decode(errors='replace').strip()}")
    tree, *conflicts = os.fsdecode(output).split("\0")
    return tree, list(dict.fromkeys(filter(None, conflicts)))


def switch(git: Git, old: str, new: str) -> None:
    """Change the files from one tree to another. Files that neither has are left alone."""
    with private_index(git, old) as private:
        private("read-tree", "--reset", "-u", new)


def has_markers(path: Path) -> bool:
    return path.is_file() and bool(re.search(rb"^(<{7,}|>{7,})( |\r?$)", path.read_bytes(), re.MULTILINE))


def diff(git: Git, old: str, new: str, *options: str) -> bytes:
    """Plumbing, so that the user's diff settings change nothing."""
    return git.raw("diff-tree", "-r", "--find-renames", *options, old, new)


def lines_changed(git: Git, old: str, new: str) -> tuple[int, int]:
    """Added, and removed."""
    counts = re.findall(rb"^(\d+)\t(\d+)\t", diff(git, old, new, "--numstat"), re.MULTILINE) if old != new else []
    return sum(int(added) for added, _ in counts), sum(int(removed) for _, removed in counts)


def changed_paths(git: Git, old: str, new: str) -> list[str]:
    return git.paths("diff-tree", "-r", "-z", "--name-only", old, new)


def fingerprint(folder: Path) -> int:
    """For a folder that git does not follow: a number that changes when its files do."""
    total = 0
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if f"{name}/" not in CACHES and name != ".git"]
        for name in names:
            with suppress(OSError):
                status = Path(place, name).lstat()
                total += hash((place, name, status.st_size, status.st_mtime_ns))
    return total
