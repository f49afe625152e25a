"""Runs a step on the user's own uncommitted work, when no workflow is waiting for it."""

from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import get_timeline, workflows_in
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Message
from tasuki.domain.states import Status
from tasuki.domain.task_input import TaskInput
from tasuki.domain.tasks import Action, Task
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import checkouts, snapshots
from tasuki.git.command import Git
from tasuki.github import pull_requests
from tasuki.host.folders import expanded
from tasuki.services import current_workflow, workflows
from tasuki.services.confirmation import Confirm
from tasuki.workflows.definition import Workflow

CHECKOUT_WORKFLOW = "checkout"


def add_workflow(
    board: Board, builder: TaskBuilder, name: str, repo: str | None, confirm: Confirm
) -> int:
    """Add a workflow that ends with the step `name`, and return its root.

    If the latest workflow has done that step and nothing has changed since, return that one.
    """
    top = checkouts.find(expanded(Path(repo or "."))).top
    workflow = _workflow_up_to(builder, top, name)
    task_input = TaskInput(f"{name} the checkout {top.name}", repo=repo or ".")
    root = builder.workflow(workflow, task_input, here=True)
    earlier = [task for task, other in workflows_in(board, str(top)) if name in other.names()]
    git = Git(top)

    files: list[str] = []
    if any(step.action for step in workflow.steps):
        files = snapshots.changed_paths(git, "HEAD", snapshots.write_tree(git))
        repeated = None
        if not files:
            repeated = _already_done(board, earlier, name, root.workspace.head)
        if repeated:
            builder.add_notice(current_workflow.choice_notice(repeated))
            return repeated.id
        warning = _describe_publishing(git, top, actions_of(workflow, name), files)
        workflows.check_prerequisites(builder, root)
        confirm(warning)
    else:
        builder.add_notice(Message("checkout_steps.runs_on_checkout", repo=top))

    _cancel_outdated(board, top)
    workspace = replace(
        root.workspace,
        base=root.workspace.head,
        touched=tuple(files),
        branch=_pull_request_branch(board, git, earlier, root.workspace.target),
    )
    return add_task(board, replace(root, workspace=workspace))


def actions_of(workflow: Workflow, name: str) -> set[Action]:
    """Return what Tasuki commits or publishes in a step, or in the steps of a group."""
    named = [workflow.step(step_name) for step_name in workflow.named(name)]
    return {step.action for step in named if step.action}


def _workflow_up_to(builder: TaskBuilder, top: Path, name: str) -> Workflow:
    workflow = builder.catalog(str(top)).workflow(CHECKOUT_WORKFLOW)
    if name not in workflow.names():
        raise Refused("checkout_steps.needs_id", step=name)
    return replace(workflow.up_to(name), on_checkout=True)


def _already_done(board: Board, earlier: list[Task], name: str, head: str | None) -> Task | None:
    """Return the latest workflow, if it did this step and the checkout has no newer commit."""
    if not earlier or not head:
        return None
    latest = max(earlier, key=lambda root: root.id)
    steps = [step for step, _ in get_timeline(board, latest.id)]
    if not any(step.step == name and step.status is Status.DONE for step in steps):
        return None

    workspace = board.workspace(latest.id)
    if workspace.head and Git(Path(workspace.repo or "")).contains(workspace.head, head):
        return latest
    return None


def _describe_publishing(git: Git, top: Path, actions: set[Action], files: list[str]) -> Message:
    """Say what would be committed and pushed. Refuse if there is nothing to do."""
    if not files and actions == {Action.COMMIT}:
        raise Refused("checkout_steps.nothing_to_commit", repo=top)

    parts = [Message("checkout_steps.no_workflow", repo=top)]
    if files:
        rows = [f"  {file}" for file in files]
        parts.append(Message("checkout_steps.would_commit", count=len(files), files=rows))
    if Action.PULL_REQUEST in actions:
        proposal = pull_requests.propose(git, "HEAD", "", None, more_to_commit=bool(files))
        rows = [f"  {commit}" for commit in proposal.commits()]
        parts.append(Message("checkout_steps.would_push", commits=rows))
    return Message("text.lines", parts=parts)


def _cancel_outdated(board: Board, top: Path) -> None:
    """Cancel the earlier runs on this checkout that failed. Their results are about to be stale."""
    for root, workflow in workflows_in(board, str(top)):
        if workflow.on_checkout and root.status.stopped:
            cancel_task(board, root.id)


def _pull_request_branch(
    board: Board, git: Git, earlier: list[Task], target: str | None
) -> str | None:
    """Return the branch of an earlier pull request, so that more commits go to the same one."""
    for root in earlier:
        workspace = board.workspace(root.id)
        if workspace.kind is not WorkspaceKind.DIR or workspace.target != target:
            continue
        if workspace.branch and git.contains("HEAD", f"refs/heads/{workspace.branch}"):
            return workspace.branch
    return None
