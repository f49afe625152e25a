"""Starting a workflow, asking for its steps, and landing work."""

from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import get_timeline, workflows_in
from tasuki.board.tasks.create import add_task
from tasuki.board.workflows.start_step import start_step
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.states import Status
from tasuki.domain.task_input import TaskInput
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action, Task
from tasuki.domain.text import one_line, some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git.command import Git
from tasuki.github import client, issue_tasks, pull_requests
from tasuki.workspaces.hand_edits import share_hand_edits
from tasuki.workspaces.workspace import Workspace


def launch(
    board: Board,
    builder: TaskBuilder,
    name: str,
    request: TaskInput,
    *,
    agent: str | None = None,
    approve_plan: bool = False,
    auto: bool = False,
    here: bool = False,
    report_back: bool = False,
) -> int:
    """The request's title is the goal, of any length, or the address of an issue."""
    if here and request.workspace:
        raise Invalid("Give here or a workspace, not both.")
    catalog, goal = builder.catalog(request.repo), request.title
    workflow = catalog.workflow(name).with_options(approve_plan=approve_plan, auto=auto)
    title = one_line(goal, min(200, board.limits.title))
    if not (by_issue := client.is_issue(goal)) and report_back:
        raise Invalid("Only a goal that is the address of an issue can be reported back.")
    if stray := next(
        (name for name in ("to", "run", "check", "reviewer", "triage") if getattr(request, name)),
        None,
    ):
        raise Invalid(f"A workflow's file says who does what, so {stray} does not go with it.")
    body = "\n\n".join(
        filter(None, [goal * (title != goal.strip() and not by_issue), request.body])
    )
    plan = builder.workflow(
        workflow, replace(request, title=title, body=body), agent=agent, here=here
    )
    builder.require_agents(plan)
    if repo := plan.workspace.repo:
        git = Git(Path(repo))
        if any(step.action is Action.PULL_REQUEST and not step.manual for step in workflow.steps):
            pull_requests.push_remote(git)  # now, rather than after the work is paid for
        if here:
            _refuse_a_second_here(board, repo, request.key)
        elif dirty := git.paths(
            "status", "--porcelain", "-z", "--no-renames", ":!.tasuki"
        ):  # which is read from here
            names = some([entry[3:] for entry in dirty], 3)
            catalog.notices.append(
                f"The worktree starts without your uncommitted changes ({names}). --here works with them."
            )
    return (
        issue_tasks.take_up(board, plan, goal.strip(), report_back=report_back)
        if by_issue
        else add_task(board, plan)
    )


def ask_for(board: Board, task: int, step: str) -> int:
    """Return the workflow."""
    share_hand_edits(board, task)
    workspace = Workspace(board, board.task(task).owner)
    # What the user does in their own checkout afterwards is not this workflow's to commit.
    follows_files = workspace.record.kind is WorkspaceKind.WORKTREE or step not in ("commit", "pr")
    again = workspace.task.status.ended and workspace.in_git and follows_files
    start_step(board, workspace.task.id, step, workspace.files() if again else None)
    return workspace.task.id


def _refuse_a_second_here(board: Board, repo: str, key: str | None) -> None:
    """Two in one checkout could not be committed apart."""

    def has_committed(root: Task) -> bool:
        return any(
            step.kind is TaskKind.COMMIT and step.status is Status.DONE
            for step, _ in get_timeline(board, root.id)
        )

    for root, flow in workflows_in(board, repo):
        rival = not root.status.ended and not flow.on_checkout and not (key and root.key == key)
        if rival and board.workspace(root.id).kind is WorkspaceKind.DIR and not has_committed(root):
            raise Refused(
                f"#{root.id} is already working in this checkout. Commit, finish or cancel it first."
            )
