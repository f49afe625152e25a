"""Moving one of the user's branches forward, and nothing else of theirs."""

from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.host.git import Git


def advance(repo: Git, branch: str, old: str, new: str) -> bool:
    """Return False if the branch is no longer at `old`. Where it is checked out, git brings the files along.

    Both commands only ever fast-forward, so a commit that slips in after the comparison is not lost either.
    """
    ref = f"refs/heads/{branch}"
    if repo.commit_at(ref) != old:
        return False
    if checkout := _checked_out_in(repo, ref):
        safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures")
        status, _, errors = Git(checkout, repo.base_env).attempt("merge", "--quiet", *safely, new)
    else:
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        status, _, errors = repo.attempt("fetch", *quietly, ".", f"{new}:{ref}")
    if status and repo.commit_at(ref) == old:
        said = errors.decode(errors="replace").strip()
        raise Refused(
            f"{branch} was not moved, and nothing in {checkout or repo.folder} was touched. git said:\n{said}\n"
            "Put that in order, then retry."
        )
    return repo.contains(ref, new)


def _checked_out_in(repo: Git, ref: str) -> Path | None:
    for record in repo("worktree", "list", "--porcelain", "-z").split("\0\0"):
        lines = record.split("\0")
        if f"branch {ref}" in lines:
            return Path(lines[0].removeprefix("worktree "))
    return None
