"""The user's own checkout."""

from pathlib import Path

from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.immutable import immutable
from tasuki.git.command import Git
from tasuki.host.folders import expanded


@immutable
class Checkout:
    top: Path
    branch: str | None
    head: str


def top_of(folder: Path) -> Path | None:
    folder = expanded(folder).resolve()
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def find(folder: Path) -> Checkout:
    if not expanded(folder).is_dir():
        raise Invalid(f"There is no folder {folder}.")
    if not (top := top_of(folder)):
        raise Invalid(
            f"{folder.resolve()} is not a git repository. Run this inside one, or name one with --repo."
        )
    git = Git(top)
    git(
        "rev-parse", "--git-dir"
    )  # so that a repository that git refuses is not taken for an empty one
    if not (head := git.commit_at("HEAD")):
        raise Invalid(
            f"The repository {top} has no commits yet. Make a first commit, then try again."
        )
    return Checkout(top, git.branch(), head)


def require_no_merge(git: Git) -> None:
    own = git.own_file("HEAD").parent
    if any(
        (own / name).exists()
        for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
    ):
        raise Refused(f"A merge or rebase is under way in {git.folder}. Finish it, then try again.")
