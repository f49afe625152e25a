"""Tasks under another: those that its run creates, and those that a person asks for in its comments."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from tasuki.board import budgets
from tasuki.board.comments import add_comment
from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.runs.verdicts import record_verdict
from tasuki.board.tasks.create import add_task, find_by_key, insert_task
from tasuki.board.tasks.new_task import NewTask, with_reviewer
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Cycle, Invalid, Refused
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import COMMAND, Profile, Tool
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending
from tasuki.domain.states import Cap, Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task, Triage
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store import links


@writes
def create_subtasks(
    tx: Transaction,
    run_id: int,
    parts: Sequence[NewTask],
    *,
    join: str | None = None,
    reviewer: Profile | None = None,
) -> list[int] | Cap:
    """With `join`, a summary of the work so far, the run ends and its task resumes when the subtasks are done.

    At a cap nothing is created: the run's verdict becomes that cap, which is returned.
    """
    run = require_active_run(tx, run_id)
    caller = tx.task(run.task)
    if run.verdict:
        raise Refused("This run has already given its verdict, so it can create nothing more.")
    if not parts:
        raise Invalid("Name at least one subtask.")
    if known := find_by_key(tx, parts[0].key, caller.tenant):
        return [known]
    graph = _graph(parts)
    for cap, needed in ((Cap.DEPTH, 1), (Cap.TASKS, len(parts))):
        if budgets.meter(tx, caller, cap).left < needed:
            record_verdict(tx, run_id, Ending(Outcome.CAPPED, cap=cap))
            return cap
    budgets.use(tx, caller, Cap.TASKS, len(parts))
    ids: dict[int, int] = {}
    for index, before in graph.items():
        draft = _inherit(tx, caller, parts[index], joins=bool(join))
        draft = replace(draft, after=(*draft.after, *(ids[other] for other in before)))
        plan = with_reviewer(draft, reviewer) if reviewer else draft
        ids[index] = add_task(
            tx, plan, parent=caller, hold=Hold.PARENT_RUNNING if join else Hold.NONE
        )
    created = [ids[index] for index in range(len(parts))]
    if join:
        for subtask in created:
            links.insert(tx.db, caller.id, subtask)
        held = caller.config.triage is Triage.APPROVE
        record_verdict(
            tx,
            run_id,
            Ending(
                Outcome.DELEGATED,
                join,
                facts=RunFacts(subtasks=tuple(created)),
                needs_approval=held,
            ),
        )
    return created


@writes
def add_mention(tx: Transaction, task_id: int, comment: str, draft: NewTask) -> int:
    """A person's comment that hands a profile a subtask, whose reply lands beside it."""
    task = tx.task(task_id)
    add_comment(tx, task.id, comment)
    return insert_task(tx, _beneath(tx, task, replace(draft, kind=TaskKind.REPLY)), parent=task).id


def add_issue_reports(tx: Transaction) -> None:
    """Telling an issue takes the network and can fail, so it is a subtask."""
    while tx.to_report:
        task = tx.task(tx.to_report.pop())
        title = one_line(f"report: {task.title}", tx.limits.title)
        draft = NewTask(
            title, kind=TaskKind.ISSUE_REPORT, project=tx.project(task), tenant=task.tenant
        )
        insert_task(
            tx,
            replace(draft, workspace=WorkspaceRecord(home=tx.workspace(task.workspace).home)),
            parent=task,
        )


def _graph(parts: Sequence[NewTask]) -> dict[int, list[int]]:
    """For each part, by its place, those that it comes after. None comes before them."""
    places: dict[str, int] = {}
    for index, part in enumerate(parts):
        if part.label and places.setdefault(part.label, index) != index:
            raise Invalid(f"Two tasks have the key {part.label!r}.")
    for part in parts:
        if missing := [name for name in part.after_names if name not in places]:
            raise Invalid(
                f"{part.title!r} comes after a task that is not there. {unknown('key', missing[0], places)}"
            )
    graph = {index: [places[name] for name in part.after_names] for index, part in enumerate(parts)}
    try:
        return {index: graph[index] for index in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise Cycle(str(parts[index].label) for index in reversed(error.args[1])) from None


def _inherit(tx: Transaction, caller: Task, draft: NewTask, *, joins: bool) -> NewTask:
    """A run's subtask has at most its rights, unless routing work is what the person set it to do."""
    own, profile = tx.profile(caller), draft.profile
    for dependency in draft.after:
        if tx.task(dependency).tenant != caller.tenant:
            raise Refused(f"#{dependency} belongs to another tenant.")
    if not (joins and (caller.rules.must_delegate)):
        if (
            own
            and profile
            and profile.runner == COMMAND
            and caller.by_agent
            and Tool.EDIT in profile.ceiling - own.ceiling
        ):
            raise Refused(
                f"{profile.name} is a script that changes files, which this run may not do."
            )
        return _beneath(
            tx, caller, replace(draft, profile=profile.within(own) if own and profile else profile)
        )
    given = caller.config
    model = given.model if profile and profile.runner == caller.runner else None
    config = replace(
        draft.config,
        model=model,
        skills=given.skills,
        max_runtime=given.max_runtime,
        reads=(caller.id,),
    )
    return _beneath(tx, caller, replace(draft, config=config))


def _beneath(tx: Transaction, parent: Task, draft: NewTask) -> NewTask:
    """With its parent's tenant, settings and files."""
    home = tx.workspace(parent.workspace)
    if home.repo:
        workspace = WorkspaceRecord(
            WorkspaceKind.WORKTREE, repo=home.repo, head=home.head, remote=home.remote
        )
    else:
        workspace = WorkspaceRecord(
            home.kind, path=home.path if home.kind is WorkspaceKind.DIR else ""
        )
    workspace = replace(workspace, source=home.id, home=home.home)
    return replace(
        draft,
        tenant=parent.tenant,
        priority=parent.priority,
        project=tx.project(parent),
        workspace=workspace,
    )
