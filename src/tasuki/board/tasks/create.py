"""Puts new tasks and workflows on the board."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tasuki.board.tasks import transitions
from tasuki.board.tasks.new_task import Plan
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.states import Status
from tasuki.domain.tasks import Draft, Task, TaskConfig
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.store import links, tasks
from tasuki.workflows.definition import Step, Workflow


@writes
def add_draft(tx: Transaction, draft: Draft) -> int:
    return add_task(tx, Plan(draft))


@writes
def add_task(tx: Transaction, plan: Plan, *, parent: Task | None = None, held: bool = False) -> int:
    """Return the new task, or the one that already has the draft's key."""
    draft, workflow = plan.draft, plan.workflow
    if known := find_by_key(tx, draft.key, draft.tenant):
        return known
    if not workflow:
        return insert_task(tx, draft, parent=parent, held=held).id
    check_model(draft.orders.model, [profile.runner for profile in plan.profiles.values()])
    root = insert_task(tx, replace(draft, after=()), parent=parent, held=held, workflow=workflow)
    ids: dict[str, int] = {}
    for step in workflow.steps:
        part = replace(
            draft,
            title=one_line(f"{step.name}: {root.title}", tx.limits.title),
            body=step.instructions,
            key=None,
            orders=_step_config(step, draft.orders, tx.limits.ask_after),
            profile=plan.profiles[step.profile] if step.profile else None,
            after=tuple(ids[name] for name in workflow.awaited_by(step)) or draft.after,
        )
        ids[step.name] = insert_task(
            tx, part, parent=root, step=step.name, held=step.manual or (held and not step.after)
        ).id
    tx.changed_workflows.add(root.id)
    return root.id


def _step_config(step: Step, root: TaskConfig, ask_after: float) -> TaskConfig:
    return TaskConfig(
        command=step.run,
        checks=step.must_pass,
        suite=step.check,
        action=step.action,
        ask=step.ask,
        writes=step.writes,
        fan_out=step.fan_out,
        reviewer=step.reviewer,
        model=step.model or root.model,
        skills=root.skills if step.profile else (),
        needs=root.needs if not step.action else (),
        attempts=step.attempts or root.attempts,
        max_runtime=step.max_runtime or root.max_runtime,
        ask_after=step.ask_after or root.ask_after or ask_after,
    )


_LONGEST_COMMAND = 100_000  # Linux refuses a single argument of more than 128 KiB


def find_by_key(tx: Transaction, key: str | None, tenant: str | None) -> int | None:
    """What came from elsewhere is there once, under whichever tenant."""
    if key and key.startswith(("github:", "hermes:")):
        return tasks.by_key_alone(tx.db, key)
    return tasks.by_key(tx.db, key, tenant_name(tenant)) if key else None


def insert_task(
    tx: Transaction,
    draft: Draft,
    *,
    parent: Task | None = None,
    step: str | None = None,
    held: bool = False,
    shares: bool = False,
    workflow: Workflow | None = None,
) -> Task:
    """A step `shares` its parent's workspace in any case."""
    check_new_task(tx, draft)
    new, fleet = tasks.next_id(tx.db), parent.fleet if parent else draft.fleet
    workspace = replace(draft.workspace, id=new, home=draft.workspace.home or tx.host)
    staffing = assignment_columns(tx, draft.profile, draft.orders, fleet, workspace)
    # An idea is taken up by the next dispatcher that looks, or else by a person.
    due = (draft.start_at or tx.now) if draft.orders.triage and draft.profile else None
    lane = staffing.pop("lane")
    task = Task(
        id=new,
        title=" ".join(draft.title.splitlines()).strip(),
        status=Status.TRIAGE if draft.orders.triage else Status.TODO,
        priority=draft.priority,
        tenant=tenant_name(draft.tenant),
        key=draft.key,
        part_of=parent.id if parent else None,
        top=parent.top if parent else new,
        fleet=fleet,
        depth=parent.depth + (not step) if parent else 0,
        step=step,
        held=held,
        orders=draft.orders,
        workspace=parent.workspace if parent and (step or shares) else new,
        origin=tx.freeze(draft.origin),
        workflow=tx.freeze(workflow) if workflow else None,
        failures=0,
        start_at=draft.start_at,
        wake_at=draft.start_at if (draft.start_at or 0) > tx.now and not draft.orders.triage else due,
        archived=False,
        created_at=tx.now,
        ended_at=None,
        **staffing,
    )
    tasks.insert(tx.db, task, None if workflow else lane, draft.body)
    if task.workspace == new:
        tasks.insert_workspace(tx.db, workspace)
    for dependency in draft.after:
        links.insert(tx.db, new, dependency)
    tx.event(new, "created", tx.actor.id if tx.actor else None, title=task.title)
    if not workflow and task.status is Status.TODO:
        transitions.settle(tx, task)
    return task


def check_new_task(tx: Transaction, draft: Draft) -> None:
    tx.limits.check_title(draft.title)
    tx.limits.check_text("body", draft.body)
    for what, name in (("key", draft.key), ("tenant", draft.tenant)):
        if name is not None:
            tx.limits.check_title(name, what)
    check_config(tx, draft.orders)
    for dependency in draft.after:
        tx.task(dependency)


def check_model(model: str | None, runners: Iterable[str | None]) -> None:
    if model and len(agents := sorted({runner for runner in runners if runner and runner != COMMAND})) > 1:
        raise Invalid(f"One model cannot serve {' and '.join(agents)}. Name it in a step or a profile, or use --agent.")


def assignment_columns(
    tx: Transaction, profile: Profile | None, orders: TaskConfig, fleet: int | None, workspace: WorkspaceRecord
) -> dict[str, Any]:
    """The columns that say who runs a task."""
    assignee = profile.name if profile else orders.role
    runner = profile.runner if profile else COMMAND if orders.command or orders.role else None
    own = [*profile.fallback, *profile.needs] if profile else []
    kind = "+".join(
        map(
            str,
            filter(None, [runner, *own, *orders.needs, workspace.home if orders.skills else workspace.anchor, fleet]),
        )
    ).replace("/", "")
    lane = f"{kind}/{assignee or ''}" if runner else ""
    return {"assignee": assignee, "runner": runner, "lane": lane, "profile": tx.freeze(profile) if profile else None}


def check_config(tx: Transaction, orders: TaskConfig) -> None:
    for need in orders.needs:
        tx.limits.check_title(need, "resource")
    if orders.attempts == 0:
        raise Invalid("A task needs at least 1 attempt.")
    for command in orders.checks if orders.command is None else (orders.command, *orders.checks):
        tx.limits.check_text("command", command)
        if not command.strip():
            raise Invalid("The command is empty.")
        if len(command.encode()) > _LONGEST_COMMAND:
            raise Invalid(f"A command can have at most {_LONGEST_COMMAND:,} bytes. Put it in a script.")
