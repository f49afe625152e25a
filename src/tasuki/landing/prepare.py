"""What a person's `land` asks of the board: whose work, onto which branch, with which message."""

from tasuki.board.read.handoffs import handoffs_of
from tasuki.board.read.records import get_timeline
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.waiting import blocking_questions
from tasuki.board.read.workspaces import get_lineage
from tasuki.domain.errors import Refused
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Landing
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import commits
from tasuki.secrets import scanning
from tasuki.workspaces.merge import has_landed
from tasuki.workspaces.workspace import Workspace


def prepare(workspace: Workspace, onto: str | None, message: str | None) -> Landing:
    board, task = workspace.board, workspace.task
    paused = [question.kind for question in blocking_questions(board, task.id)] == [
        QuestionKind.PAUSED
    ]
    if task.status is not Status.DONE and not paused:
        raise Refused(
            f"#{task.id} is {task.status}. Only work that is done, or paused for your word, can land. "
            f"`tasuki show {task.id}` says what it waits for."
        )
    if task.rules.serves_parent:
        raise Refused(f"#{task.id} only serves #{task.part_of}.")
    return of(workspace, onto, message)


def of(workspace: Workspace, onto: str | None = None, message: str | None = None) -> Landing:
    """Saves the files as they are now, with any edits by hand."""
    branch, owner = target_of(workspace, onto), workspace.task.owner
    workspace.gather(
        *(other for group in get_lineage(workspace.board, workspace.task.id) for other in group)
    )
    commits.check_identity(workspace.repo)
    if workspace.in_git and (inner := commits.inner_changes(workspace.git)):
        raise Refused(
            f"{some(inner)} is a submodule or a repository of its own, whose changes cannot be landed."
        )
    workspace.return_to_branch()
    workspace.save()
    saved, start = workspace.record.saved, workspace.record.start
    if (
        not saved
        or not start
        or (
            workspace.repo.tree_of(saved) == workspace.repo.tree_of(start)
            and not workspace.record.landed
        )
    ):
        raise Refused(f"#{owner} has changed no file, so there is nothing to land.")
    checks = [
        check for part, _ in get_timeline(workspace.board, owner) for check in part.config.checks
    ]
    return Landing(
        branch,
        saved,
        (message or "").strip() or _message(workspace, branch),
        tuple(dict.fromkeys(checks)),
    )


def target_of(workspace: Workspace, onto: str | None = None) -> str:
    record = workspace.record
    if record.kind is not WorkspaceKind.WORKTREE:
        raise Refused(
            f"#{workspace.task.owner} has no worktree, so there is nothing to land. Its files are in {record.path}."
        )
    if not workspace.board.is_here(record.home):
        raise Refused(
            f"#{workspace.task.owner} can land only from {record.home}, which has the checkout."
        )
    while not record.target and record.source:
        record = workspace.board.workspace(record.source)
    if not (branch := onto or record.target):
        raise Refused(
            f"#{workspace.task.owner} began on no branch. Name one: `tasuki land {workspace.task.owner} --onto BRANCH`."
        )
    if workspace.repo.maybe("show-ref", "--verify", f"refs/heads/{branch}") is None:
        raise Refused(f"{record.repo} has no branch {branch}. Name another with --onto.")
    return branch


def others_work(workspace: Workspace, branch: str) -> list[WorkspaceRecord]:
    """Other tasks' changes that are in these files, and not yet on the branch."""
    repo, record = workspace.repo, workspace.record

    def taken_along(other: WorkspaceRecord) -> bool:
        assert other.saved and other.base and record.saved and record.base
        if has_landed(repo, other, f"refs/heads/{branch}"):
            return False
        whole = repo.contains(record.saved, other.saved)
        shared = other.saved if whole else repo.maybe("merge-base", record.base, other.saved)
        return bool(
            shared
            and repo.contains(shared, other.base)
            and repo.tree_of(shared) != repo.tree_of(other.base)
        )

    return list(filter(taken_along, get_lineage(workspace.board, workspace.task.id)[1]))


def _message(workspace: Workspace, branch: str) -> str:
    """That of the task's own commits if it has any, and otherwise its title and what was handed off."""
    record = workspace.record
    span = [
        record.head or "",
        *(f"^{known}" for known in (f"refs/heads/{branch}", record.start, record.landed) if known),
    ]
    if own := workspace.repo(
        "log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", *span, "--"
    ).strip():
        return scanning.mask_for(resolve_task(workspace.board, workspace.task.id), record)(own)
    board, title = workspace.board, workspace.task.title
    made = [handoff for handoff in handoffs_of(board, workspace.task.id) if handoff.task.by_agent]
    summaries = [
        handoff.run.summary for handoff in made if resolve_task(board, handoff.task.id).edits
    ]
    return "\n\n".join(dict.fromkeys([title, *summaries]))
