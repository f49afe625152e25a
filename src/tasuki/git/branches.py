"""Moving one of the user's branches forward, and nothing else of theirs."""

from dataclasses import replace
from pathlib import Path

from tasuki.domain.errors import ProgramFailed, ProgramKilled, Refused
from tasuki.domain.text import some
from tasuki.git import branch_updates, checkouts, durability, indexes, snapshots, switching
from tasuki.git.command import Git


def advance(repo: Git, branch: str, old: str, new: str) -> bool:
    """Return False if the branch is no longer at `old`. Where it is checked out, the files come along.

    The branch only ever moves on from `old`, so a commit that slips in after the comparison is not lost.
    """
    ref = f"refs/heads/{branch}"
    if repo.commit_at(ref) != old:
        return False
    durability.sync_objects(repo, new, old)
    checkout = _checkout_of(repo, ref)
    if checkout and not checkout.folder.is_dir():
        raise Refused(
            f"The branch is checked out in {checkout.folder}, which is gone. Run `git worktree prune`, then retry."
        )
    try:
        if checkout:
            _fast_forward_checkout(checkout, ref, old, new)
        else:
            _fast_forward_ref(repo, ref, new)
    except ProgramKilled:
        raise
    except ProgramFailed as error:
        if repo.commit_at(ref) == old:
            raise Refused(
                f"{branch} was not moved. {error}\nRemove the cause, then retry."
            ) from None
    durability.sync_ref(repo, ref)
    return repo.contains(ref, new)


def recover(repo: Git, branch: str) -> None:
    """Clear up after an `advance` that was interrupted, if there was one."""
    checkout = _checkout_of(repo, f"refs/heads/{branch}")
    branch_updates.recover(checkout if checkout and checkout.folder.is_dir() else repo)


def _fast_forward_ref(repo: Git, ref: str, new: str) -> None:
    """`fetch` refuses a branch that a rebase is using, which `update-ref` would not."""
    quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    with branch_updates.exclusive(repo) as (journal, _):
        journal.begin([repo.own_file(f"{ref}.lock")], kind="ref")
        try:
            repo("fetch", *quietly, ".", f"{new}:{ref}")
        finally:
            branch_updates.settle(repo, journal)


def _fast_forward_checkout(git: Git, ref: str, old: str, new: str) -> None:
    """Do what `git merge --ff-only` does, in steps that can be undone."""
    with branch_updates.exclusive(git) as (journal, descriptor):
        if git.commit_at("HEAD") != old:
            return
        _require_room(git, old, new)
        ref_locks = [git.own_file(f"{name}.lock") for name in (ref, "HEAD", "ORIG_HEAD")]
        journal.begin(ref_locks, kind="fast-forward", old=old, new=new)
        try:
            with indexes.changing_index(git) as private:
                switching.switch_with_index(replace(private, inherited=(descriptor,)), old, new)
                git("update-ref", "ORIG_HEAD", old)
                git("update-ref", "-m", "tasuki: land", ref, new, old)
        except (ProgramFailed, Refused, OSError):
            branch_updates.settle(git, journal)
            raise
        journal.end()
    git.maybe("hook", "run", "--ignore-missing", "post-merge", "--", "0")


def _require_room(git: Git, old: str, new: str) -> None:
    checkouts.require_no_merge(git)
    blockers = switching.in_the_way(git, old, new)
    deleted = [name for name in blockers if not snapshots.is_file(git.folder / name)]
    if deleted:
        raise Refused(
            f"You have deleted {some(deleted)} in {git.folder}. Commit or undo that, then retry."
        )
    if blockers:
        raise Refused(
            f"The branch was not moved, because that would overwrite your changes to {some(blockers, 20)} "
            f"in {git.folder}. Commit them or put them away, then retry."
        )


def _checkout_of(repo: Git, ref: str) -> Git | None:
    for record in repo("worktree", "list", "--porcelain", "-z").split("\0\0"):
        lines = record.split("\0")
        if f"branch {ref}" in lines:
            return replace(repo, folder=Path(lines[0].removeprefix("worktree ")))
    return None
