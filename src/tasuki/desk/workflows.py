"""Starting a workflow, asking for its steps, and landing work."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.config.drafts import Drafter, Request
from tasuki.desk import issues
from tasuki.desk.edits import hand_on
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import Action, Kind, Task
from tasuki.domain.text import one_line, some
from tasuki.exchange import github
from tasuki.host.git import Git
from tasuki.tools import landing
from tasuki.tools.workplace import Workplace
from tasuki.workspaces import pull_requests


def launch(
    board: Board,
    drafter: Drafter,
    name: str,
    request: Request,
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
    catalog, goal = drafter.catalog(request.repo), request.title
    workflow = catalog.workflow(name).with_options(approve_plan=approve_plan, auto=auto)
    title = one_line(goal, min(200, board.limits.title))
    if not (by_issue := github.is_issue(goal)) and report_back:
        raise Invalid("Only a goal that is the address of an issue can be reported back.")
    if stray := next((name for name in ("to", "run", "check", "reviewer", "triage") if getattr(request, name)), None):
        raise Invalid(f"A workflow's file says who does what, so {stray} does not go with it.")
    body = "\n\n".join(filter(None, [goal * (title != goal.strip() and not by_issue), request.body]))
    plan = drafter.workflow(workflow, replace(request, title=title, body=body), agent=agent, here=here)
    drafter.require_agents(plan)
    if repo := plan.draft.workspace.repo:
        git = Git(Path(repo))
        if any(step.action is Action.PULL_REQUEST and not step.manual for step in workflow.steps):
            pull_requests.push_remote(git)  # now, rather than after the work is paid for
        if here:
            _refuse_a_second_here(board, repo, request.key)
        elif dirty := git.paths("status", "--porcelain", "-z", "--no-renames", ":!.tasuki"):  # which is read from here
            names = some([entry[3:] for entry in dirty], 3)
            catalog.notices.append(
                f"The worktree starts without your uncommitted changes ({names}). --here works with them."
            )
    return issues.take_up(board, plan, goal.strip(), report_back=report_back) if by_issue else board.add_plan(plan)


def ask_for(board: Board, task: int, step: str) -> int:
    """Return the workflow."""
    hand_on(board, task)
    workplace = Workplace(board, board.task(task).owner)
    # What the user does in their own checkout afterwards is not this workflow's to commit.
    follows_files = workplace.record.kind is Kind.WORKTREE or step not in ("commit", "pr")
    again = workplace.task.status.ended and workplace.in_git and follows_files
    board.start(workplace.task.id, step, workplace.files() if again else None)
    return workplace.task.id


def land(
    board: Board, owners: Sequence[int], onto: str | None, message: str | None, agree: Callable[[str], None]
) -> list[int]:
    """Return the tasks that do it. `agree` is told of other work that would come along, and may raise."""
    wanted, built_on = {}, {}
    for owner in owners:
        hand_on(board, owner)
        workplace = Workplace(board, owner)
        with workplace.locked():
            wanted[owner] = landing.prepare(workplace, onto, message)
        built_on[owner] = [other.id for other in landing.others_work(workplace, wanted[owner].branch)]
        if others := [other for other in built_on[owner] if other not in owners]:
            names = "".join(f"\n  #{other} {one_line(board.task(other).title)}" for other in others)
            agree(f"#{owner} is built on work that has not landed, and would take it along:{names}")
    landings: dict[int, int] = {}
    for owner in sorted(owners, key=lambda owner: len(built_on[owner])):  # each after those that it is built on
        before = [landings[other] for other in built_on[owner] if other in landings]
        landings[owner] = board.land(owner, wanted[owner], before)
    return [landings[owner] for owner in owners]


def _refuse_a_second_here(board: Board, repo: str, key: str | None) -> None:
    """Two in one checkout could not be committed apart."""

    def has_committed(root: Task) -> bool:
        return any(
            step.orders.action is Action.COMMIT and step.status is Status.DONE for step, _ in board.timeline(root.id)
        )

    for root, flow in board.workflows_in(repo):
        rival = not root.status.ended and not flow.on_checkout and not (key and root.key == key)
        if rival and board.workspace(root.id).kind is Kind.DIR and not has_committed(root):
            raise Refused(f"#{root.id} is already working in this checkout. Commit, finish or cancel it first.")
