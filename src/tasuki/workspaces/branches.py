"""Moving one of the user's branches forward, and nothing else of theirs."""

from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.domain.text import some
from tasuki.host.git import Git
from tasuki.workspaces import snapshots


def advance(repo: Git, branch: str, old: str, new: str) -> bool:
    """Return False if the branch is no longer at `old`. Where it is checked out, git brings the files along.

    Both commands only ever fast-forward, so a commit that slips in after the comparison is not lost either.
    """
    ref = f"refs/heads/{branch}"
    if repo.commit_at(ref) != old:
        return False
    if checkout := _checked_out_in(repo, ref):
        _spare_deletions(Git(checkout, repo.base_env), old, new)
        safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures")
        status, _, errors = Git(checkout, repo.base_env).attempt("merge", "--quiet", *safely, new)
    else:
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        status, _, errors = repo.attempt("fetch", *quietly, ".", f"{new}:{ref}")
    if status and repo.commit_at(ref) == old:
        said = errors.decode(errors="replace").strip()
        raise Refused(
            f"{branch} was not moved, and nothing in {checkout or repo.folder} was touched. git said:\n{said}\n"
            "Put your changes away, or finish any merge or rebase, then retry."
        )
    return repo.contains(ref, new)


def _spare_deletions(checkout: Git, old: str, new: str) -> None:
    """git would bring back a file that the user has deleted."""
    if not checkout.folder.is_dir():
        raise Refused(
            f"The branch is checked out in {checkout.folder}, which is gone. Run `git worktree prune`, then retry."
        )
    deleted = set(checkout.paths("ls-files", "-z", "--deleted"))
    if both := sorted(deleted.intersection(snapshots.changed_paths(checkout, old, new))):
        raise Refused(f"You have deleted {some(both)} in {checkout.folder}. Commit or undo that, then retry.")


def _checked_out_in(repo: Git, ref: str) -> Path | None:
    for record in repo("worktree", "list", "--porcelain", "-z").split("\0\0"):
        lines = record.split("\0")
        if f"branch {ref}" in lines:
            return Path(lines[0].removeprefix("worktree "))
    return None
