"""What a person's `land` asks of the board: whose work, onto which branch, with which message."""

from tasuki.domain.errors import Refused
from tasuki.domain.states import Ask, Status
from tasuki.domain.tasks import Kind, Landing, Workspace
from tasuki.domain.text import some
from tasuki.tools import leaks
from tasuki.tools.merging import has_landed
from tasuki.tools.workplace import Workplace
from tasuki.workspaces import commits


def prepare(workplace: Workplace, onto: str | None, message: str | None) -> Landing:
    board, task = workplace.board, workplace.task
    paused = [question.kind for question in board.in_the_way(task.id)] == [Ask.PAUSED]
    if task.status is not Status.DONE and not paused:
        raise Refused(
            f"#{task.id} is {task.status}. Only work that is done, or paused for your word, can land. "
            f"`tasuki show {task.id}` says what it waits for."
        )
    if task.orders.lands or task.orders.mends:
        raise Refused(f"#{task.id} only serves #{task.part_of}.")
    return of(workplace, onto, message)


def of(workplace: Workplace, onto: str | None = None, message: str | None = None) -> Landing:
    """Saves the files as they are now, with any edits by hand."""
    branch, owner = target_of(workplace, onto), workplace.task.owner
    workplace.gather(*(other for group in workplace.board.lineage(workplace.task.id) for other in group))
    commits.check_identity(workplace.repo)
    if workplace.in_git and (inner := commits.inner_changes(workplace.git)):
        raise Refused(f"{some(inner)} is a submodule or a repository of its own, whose changes cannot be landed.")
    workplace.return_to_branch()
    workplace.save()
    saved, start = workplace.record.saved, workplace.record.start
    if (
        not saved
        or not start
        or (workplace.repo.tree_of(saved) == workplace.repo.tree_of(start) and not workplace.record.landed)
    ):
        raise Refused(f"#{owner} has changed no file, so there is nothing to land.")
    checks = [check for part, _ in workplace.board.timeline(owner) for check in part.orders.checks]
    return Landing(branch, saved, (message or "").strip() or _message(workplace, branch), tuple(dict.fromkeys(checks)))


def target_of(workplace: Workplace, onto: str | None = None) -> str:
    record = workplace.record
    if record.kind is not Kind.WORKTREE:
        raise Refused(
            f"#{workplace.task.owner} has no worktree, so there is nothing to land. Its files are in {record.path}."
        )
    if not workplace.board.is_here(record.home):
        raise Refused(f"#{workplace.task.owner} can land only from {record.home}, which has the checkout.")
    while not record.target and record.source:
        record = workplace.board.workspace(record.source)
    if not (branch := onto or record.target):
        raise Refused(
            f"#{workplace.task.owner} began on no branch. Name one: `tasuki land {workplace.task.owner} --onto BRANCH`."
        )
    if workplace.repo.maybe("show-ref", "--verify", f"refs/heads/{branch}") is None:
        raise Refused(f"{record.repo} has no branch {branch}. Name another with --onto.")
    return branch


def others_work(workplace: Workplace, branch: str) -> list[Workspace]:
    """Other tasks' changes that are in these files, and not yet on the branch."""
    repo, record = workplace.repo, workplace.record

    def taken_along(other: Workspace) -> bool:
        assert other.saved and other.base and record.saved and record.base
        if has_landed(repo, other, f"refs/heads/{branch}"):
            return False
        whole = repo.contains(record.saved, other.saved)
        shared = other.saved if whole else repo.maybe("merge-base", record.base, other.saved)
        return bool(shared and repo.contains(shared, other.base) and repo.tree_of(shared) != repo.tree_of(other.base))

    return list(filter(taken_along, workplace.board.lineage(workplace.task.id)[1]))


def _message(workplace: Workplace, branch: str) -> str:
    """That of the task's own commits if it has any, and otherwise its title and what was handed off."""
    record = workplace.record
    span = [
        record.head or "",
        *(f"^{known}" for known in (f"refs/heads/{branch}", record.start, record.landed) if known),
    ]
    if own := workplace.repo(
        "log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", *span, "--"
    ).strip():
        return leaks.mask_for(workplace.board.job(workplace.task.id), record)(own)
    board, title = workplace.board, workplace.task.title
    made = [handoff for handoff in board.handoffs_of(workplace.task.id) if handoff.task.by_agent]
    summaries = [handoff.run.summary for handoff in made if board.job(handoff.task.id).edits]
    return "\n\n".join(dict.fromkeys([title, *summaries]))
