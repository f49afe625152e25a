"""The branch that a task works on. Its reflog says whose it is, so boards that share a repository never share one."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from tasuki.domain.errors import Refused
from tasuki.git import checkouts, durability, worktrees
from tasuki.git.command import Git

_CREATED_FOR = "tasuki: created for "


def claim(
    repo: Git, board: str, task: int, title: str, commit: str, known: str | None = None
) -> str:
    """Return the task's branch, and create it at `commit` if it does not exist.

    That is the `known` one, unless it was deleted and another task has taken its name.
    """
    mark = f"{_CREATED_FOR}{board}/{task}"
    with worktrees.exclusive(repo) as journal:
        if known and _mark_of(repo, known) in (mark, None):
            branch = known
        else:
            branch = next(
                name for name in _names(repo, task, title) if _is_available(repo, name, mark)
            )
        ref = f"refs/heads/{branch}"
        if not repo.commit_at(ref):
            journal.begin([repo.own_file(f"{ref}.lock")])
            repo.own_file(f"logs/{ref}").unlink(missing_ok=True)  # A killed deletion can leave it.
            repo("update-ref", "--create-reflog", "-m", mark, ref, commit, "")
            durability.sync_ref(repo, ref)
    return branch


def release(repo: Git, board: str, task: int, branch: str, at: str) -> None:
    """Delete a task's branch, unless it has moved on from `at` or has become another task's."""
    if _mark_of(repo, branch) in (f"{_CREATED_FOR}{board}/{task}", None):
        delete_ref(repo, f"refs/heads/{branch}", at)


def delete_ref(repo: Git, ref: str, at: str | None = None) -> None:
    """Delete one of Tasuki's own refs, unless it has moved on from `at`."""
    with worktrees.exclusive(repo) as journal:
        journal.begin(
            [repo.own_file(name) for name in (f"{ref}.lock", "packed-refs.lock", "packed-refs.new")]
        )
        repo.maybe("update-ref", "-d", ref, *([at] if at else []))


def return_to(worktree: Git, branch: str, last_head: str) -> None:
    """Put a worktree back on its task's branch, so that a commit can move no other. No file is changed.

    Refuse if its files are based on other commits than the branch's and those that were made here.
    """
    current = worktree.branch()
    if current == branch:
        return
    checkouts.require_no_merge(worktree)
    ref = f"refs/heads/{branch}"
    tip, head = worktree.commit_at(ref) or last_head, worktree.commit_at("HEAD")
    if not head or not worktree.contains(head, tip) or not _were_made_here(worktree, tip, head):
        place = f"the branch {current}" if current else "another commit"
        raise Refused(
            f"The worktree has been switched to {place}, so its files are not the work of {branch} alone. "
            f"Run `git switch --merge {branch}` in {worktree.folder} to take the uncommitted changes back, "
            "then continue."
        )
    worktree("update-ref", ref, head)
    worktree("symbolic-ref", "HEAD", ref)


def _were_made_here(worktree: Git, tip: str, head: str) -> bool:
    moves = (
        worktree.maybe(
            "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"
        )
        or ""
    )
    made_here = set(re.findall(r"^(\w+) commit", moves, re.MULTILINE))
    return made_here.issuperset(worktree("rev-list", head, f"^{tip}").split())


def _names(repo: Git, task: int, title: str) -> Iterator[str]:
    """Give `tasuki/ID-slug`, and then the same with numbers. A title without Latin letters gives a hash."""
    import hashlib

    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", title).lower())
    slug = "-".join(words[:6])[:40].strip("-") or hashlib.sha256(title.encode()).hexdigest()[:6]
    # git cannot have a branch `tasuki` beside `tasuki/…`.
    prefix = "tasuki-" if repo.commit_at("refs/heads/tasuki") else "tasuki/"
    yield f"{prefix}{task}-{slug}"
    for number in count(2):
        yield f"{prefix}{task}-{slug}-{number}"


def _is_available(repo: Git, branch: str, mark: str) -> bool:
    """A branch with this task's mark was created just before a crash, and never reached the board."""
    taken = repo("for-each-ref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    return not taken or _mark_of(repo, branch) == mark


def _mark_of(repo: Git, branch: str) -> str | None:
    moves = repo.maybe(
        "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", f"refs/heads/{branch}", "--"
    )
    return next(
        (line for line in (moves or "").splitlines() if line.startswith(_CREATED_FOR)), None
    )
