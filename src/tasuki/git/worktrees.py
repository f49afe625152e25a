"""Git worktrees under Tasuki's home."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.git import switching, tool_caches
from tasuki.git.command import Git
from tasuki.git.journals import Journal
from tasuki.host import disk, locks


@contextmanager
def exclusive(repo: Git) -> Iterator[Journal]:
    """Keep every board from changing the repository's worktrees and task branches, and clear up after a crash.

    git cannot add two worktrees at once, because each would read the other's half-written record.
    """
    common = _common_folder(repo)
    (common / "tasuki").mkdir(exist_ok=True)
    journal = Journal(common / "tasuki", "worktrees")
    with locks.holding(journal.lock):
        note = journal.interrupted()
        if note and "worktree" in note:
            _unregister(common, Path(note["worktree"]))
        journal.end()
        yield journal
        journal.end()


def build(repo: Git, worktree: Git, branch: str, saved: str) -> None:
    """Make the worktree again, with the saved files as uncommitted changes. Whatever is at its path is removed."""
    shutil.rmtree(worktree.folder, ignore_errors=True)
    worktree.folder.parent.mkdir(exist_ok=True)
    with exclusive(repo) as journal:
        journal.begin(worktree=str(worktree.folder))
        drop_lock(repo, f"refs/heads/{branch}")
        # Forced twice: git may still list this path, even as locked. Pruning would also hit the user's own worktrees.
        repo("worktree", "add", "--quiet", "--force", "--force", str(worktree.folder), branch)
    tracked = worktree.paths("ls-files", "-z")
    own = worktree.own_file("index").parent
    disk.sync([worktree.folder / name for name in [".git", *tracked]])
    disk.sync([own, *own.iterdir()])
    if worktree.tree_of("HEAD") != worktree.tree_of(saved):
        switching.switch(worktree, "HEAD", saved)
    if notes := [name for name in tracked if name.startswith(f"{tool_caches.NOTES}/")]:
        worktree(
            "update-index", "--skip-worktree", "--", *notes
        )  # The project committed reports of its own.


def unregister(repo: Git, worktree: Path) -> None:
    """Make git forget a worktree whose folder is gone."""
    with exclusive(repo) as journal:
        journal.begin(worktree=str(worktree))
        _unregister(_common_folder(repo), worktree)


def show_hidden_edits(git: Git) -> None:
    """Clear the marks that make git overlook a file's changes. A check would see them, but no commit would."""
    assumed, skipped = [], []
    for entry in git.paths("ls-files", "-z", "-v"):
        tag, name = entry[0], entry[2:]
        if tag.islower():
            assumed.append(name)
        # A sparse checkout marks the files that it leaves out in the same way.
        if (
            tag in "Ss"
            and not name.startswith(f"{tool_caches.NOTES}/")
            and (git.folder / name).exists()
        ):
            skipped.append(name)
    for option, names in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if names:
            git(
                "update-index",
                option,
                "-z",
                "--stdin",
                stdin="".join(f"{name}\0" for name in names),
            )


def drop_lock(git: Git, name: str) -> None:
    """A git that was killed leaves its lock file. Only for names that nobody but this workspace's runs uses."""
    git.own_file(f"{name}.lock").unlink(missing_ok=True)


def copy_in(checkout: Path, worktree: Path, patterns: Sequence[str]) -> list[str]:
    """Copy the checkout's files that match, and return their paths. Files that the worktree has are kept."""
    copied = []
    for match in (match for pattern in patterns for match in sorted(checkout.glob(pattern))):
        for source in sorted(match.rglob("*")) if match.is_dir() else [match]:
            name = source.relative_to(checkout)
            if source.is_file() and ".git" not in name.parts and not (worktree / name).exists():
                target = inside(worktree, name)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(inside(checkout, name), target)
                copied.append(str(name))
    return copied


def inside(folder: Path, name: str | Path) -> Path:
    """The path with its links followed, if that is still in the folder."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise Refused(f"{name} leads outside {folder}.")
    return path


def _common_folder(repo: Git) -> Path:
    return repo.folder / repo("rev-parse", "--git-common-dir")


def _unregister(common: Path, worktree: Path) -> None:
    """Delete git's record of a worktree. `git worktree remove` fails on one that is only half there."""
    for record in (common / "worktrees").glob(f"{worktree.name}*"):
        try:
            target = (record / "gitdir").read_text("utf-8", errors="surrogateescape").strip()
        except FileNotFoundError:
            target = ""
        if not target or (record / target).resolve() == (worktree / ".git").resolve():
            shutil.rmtree(
                record, ignore_errors=True
            )  # The git of a killed worker may be deleting it too.
