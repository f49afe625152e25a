"""Finds the user's own checkout, and looks at its state."""

from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.immutable import immutable
from tasuki.host.folders import expanded

if TYPE_CHECKING:  # `tasuki add` calls `top_of`, which starts no git.
    from tasuki.git.command import Git

# git keeps one of these while a merge, a cherry-pick or a rebase is unfinished.
_MERGE_STATE_FILES = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


@immutable
class Checkout:
    top: Path  # This folder holds `.git`.
    branch: str | None  # It is None if HEAD is detached.
    head: str


def top_of(folder: Path) -> Path | None:
    """Return the top folder of the checkout that `folder` is in, without starting git."""
    folder = expanded(folder).resolve()
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    return None


def find(folder: Path) -> Checkout:
    """Return the checkout that `folder` is in. It must have at least one commit."""
    from tasuki.git.command import Git

    if not expanded(folder).is_dir():
        raise Invalid("git.no_folder", folder=folder)
    top = top_of(folder)
    if not top:
        raise Invalid("git.not_a_repository", folder=folder.resolve())

    git = Git(top)
    # This fails for a repository that git refuses to use, which would otherwise look empty.
    git("rev-parse", "--git-dir")
    head = git.commit_at("HEAD")
    if not head:
        raise Invalid("git.no_commits", folder=top)
    return Checkout(top, git.branch(), head)


def require_no_merge(git: "Git") -> None:
    """Refuse if a merge, a cherry-pick or a rebase is unfinished in this working tree."""
    git_folder = git.own_folder()
    if any((git_folder / name).exists() for name in _MERGE_STATE_FILES):
        raise Refused("git.merge_in_progress", folder=git.folder)
