"""Git worktrees under Tasuki's home."""

import re
import shutil
import unicodedata
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.host.git import Git
from tasuki.workspaces import snapshots


def branch_name(repo: Git, task: int, title: str) -> str:
    """`tasuki/ID-slug`, or the first name after it that is free. A title without Latin letters gives a hash."""
    import hashlib

    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", title).lower())
    slug = "-".join(words[:6])[:40].strip("-") or hashlib.sha256(title.encode()).hexdigest()[:6]
    # git cannot have a branch `tasuki` beside `tasuki/…`.
    prefix = "tasuki-" if repo.commit_at("refs/heads/tasuki") else "tasuki/"
    patterns = (f"refs/{place}/{prefix}{task}-*" for place in ("heads", "remotes/*"))
    taken = repo("for-each-ref", "--format=%(refname)", *patterns).split()
    names = (f"{prefix}{task}-{slug}{suffix}" for suffix in chain([""], (f"-{number}" for number in count(2))))
    return next(name for name in names if not any(ref.endswith(f"/{name}") for ref in taken))


def build(repo: Git, worktree: Git, branch: str, head: str, saved: str) -> None:
    """Make the worktree anew, with the saved files as uncommitted changes. Whatever is at its path is removed."""
    shutil.rmtree(worktree.folder, ignore_errors=True)
    worktree.folder.parent.mkdir(exist_ok=True)
    drop_lock(repo, f"refs/heads/{branch}")
    if not repo.commit_at(f"refs/heads/{branch}"):
        repo("branch", "--no-track", branch, head)
    # Forced twice: git may still list this path, even as locked. Pruning would also hit the user's own worktrees.
    repo("worktree", "add", "--quiet", "--force", "--force", str(worktree.folder), branch)
    if worktree.tree_of("HEAD") != worktree.tree_of(saved):
        snapshots.switch(worktree, "HEAD", saved)
    if notes := worktree.paths("ls-files", "-z", snapshots.NOTES):  # the project committed reports of its own
        worktree("update-index", "--skip-worktree", "--", *notes)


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


def remove(repo: Git, worktree: Path) -> None:
    repo("worktree", "remove", "--force", "--force", str(worktree))
