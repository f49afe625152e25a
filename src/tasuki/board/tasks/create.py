"""Puts new tasks and workflows on the board."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tasuki.board.tasks import transitions
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task, TaskConfig
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.store import links, tasks
from tasuki.workflows.definition import Step


@writes
def add_task(
    tx: Transaction, new: NewTask, *, parent: Task | None = None, hold: Hold = Hold.NONE
) -> int:
    """Return the new task, or the one that already has its key."""
    if known := find_by_key(tx, new.key, new.tenant):
        return known
    if not new.workflow:
        return insert_task(tx, new, parent=parent, hold=hold).id
    check_model(new.config.model, [profile.runner for profile in new.step_profiles.values()])
    root = insert_task(tx, replace(new, after=()), parent=parent, hold=hold)
    ids: dict[str, int] = {}
    for step in new.workflow.steps:
        part = replace(
            new,
            kind=step.kind,
            workflow=None,
            title=one_line(f"{step.name}: {root.title}", tx.limits.title),
            body=step.instructions,
            key=None,
            config=_step_config(step, new.config, tx.limits.ask_after),
            profile=new.step_profiles[step.profile] if step.profile else None,
            after=tuple(ids[name] for name in new.workflow.awaited_by(step)) or new.after,
        )
        ids[step.name] = insert_task(
            tx, part, parent=root, step=step.name, hold=_step_hold(step, root)
        ).id
    tx.changed_workflows.add(root.id)
    return root.id


def _step_hold(step: Step, root: Task) -> Hold:
    if step.manual:
        return Hold.MANUAL_STEP
    if root.hold and not step.after:
        return Hold.WITH_WORKFLOW
    return Hold.NONE


def _step_config(step: Step, root: TaskConfig, ask_after: float) -> TaskConfig:
    return TaskConfig(
        command=step.run,
        checks=step.must_pass,
        suite=step.check,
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
    new: NewTask,
    *,
    parent: Task | None = None,
    step: str | None = None,
    hold: Hold = Hold.NONE,
) -> Task:
    """Add one row. A step or a resolver shares its parent's workspace."""
    workflow = new.workflow
    shares = new.kind is TaskKind.RESOLVE
    check_new_task(tx, new)
    task_id, fleet = tasks.next_id(tx.db), parent.fleet if parent else new.fleet
    workspace = replace(new.workspace, id=task_id, home=new.workspace.home or tx.host)
    staffing = assignment_columns(tx, new.kind, new.profile, new.config, fleet, workspace)
    is_idea = new.kind is TaskKind.TRIAGE
    # An idea is taken up by the next dispatcher that looks, or else by a person.
    due = (new.start_at or tx.now) if is_idea and new.profile else None
    lane = staffing.pop("lane")
    task = Task(
        id=task_id,
        kind=new.kind,
        title=" ".join(new.title.splitlines()).strip(),
        status=Status.TRIAGE if is_idea else Status.TODO,
        priority=new.priority,
        tenant=tenant_name(new.tenant),
        key=new.key,
        part_of=parent.id if parent else None,
        top=parent.top if parent else task_id,
        fleet=fleet,
        depth=parent.depth + (not step) if parent else 0,
        step=step,
        hold=hold,
        config=new.config,
        workspace=parent.workspace if parent and (step or shares) else task_id,
        project=tx.freeze(new.project),
        workflow=tx.freeze(workflow) if workflow else None,
        failures=0,
        start_at=new.start_at,
        wake_at=new.start_at if (new.start_at or 0) > tx.now and not is_idea else due,
        archived=False,
        created_at=tx.now,
        ended_at=None,
        **staffing,
    )
    tasks.insert(tx.db, task, None if workflow else lane, new.body)
    if task.workspace == task_id:
        tasks.insert_workspace(tx.db, workspace)
    for dependency in new.after:
        links.insert(tx.db, task_id, dependency)
    tx.event(task_id, "created", tx.actor.id if tx.actor else None, title=task.title)
    if not workflow and task.status is Status.TODO:
        transitions.settle(tx, task)
    return task


def check_new_task(tx: Transaction, new: NewTask) -> None:
    tx.limits.check_title(new.title)
    tx.limits.check_text("body", new.body)
    for what, name in (("key", new.key), ("tenant", new.tenant)):
        if name is not None:
            tx.limits.check_title(name, what)
    check_config(tx, new.config)
    for dependency in new.after:
        tx.task(dependency)


def check_model(model: str | None, runners: Iterable[str | None]) -> None:
    if (
        model
        and len(agents := sorted({runner for runner in runners if runner and runner != COMMAND}))
        > 1
    ):
        raise Invalid(
            f"One model cannot serve {' and '.join(agents)}. Name it in a step or a profile, or use --agent."
        )


def assignment_columns(
    tx: Transaction,
    kind: TaskKind,
    profile: Profile | None,
    config: TaskConfig,
    fleet: int | None,
    workspace: WorkspaceRecord,
) -> dict[str, Any]:
    """The columns that say who runs a task."""
    role = _built_in_role(kind, config)
    assignee = profile.name if profile else role
    runner = profile.runner if profile else COMMAND if config.command or role else None
    own = [*profile.fallback, *profile.needs] if profile else []
    group = "+".join(
        map(
            str,
            filter(
                None,
                [
                    runner,
                    *own,
                    *config.needs,
                    workspace.home if config.skills else workspace.anchor,
                    fleet,
                ],
            ),
        )
    ).replace("/", "")
    lane = f"{group}/{assignee or ''}" if runner else ""
    return {
        "assignee": assignee,
        "runner": runner,
        "lane": lane,
        "profile": tx.freeze(profile) if profile else None,
    }


def _built_in_role(kind: TaskKind, config: TaskConfig) -> str | None:
    """Return the name under which Tasuki itself does the whole task."""
    if config.suite:
        return config.suite.role
    return {TaskKind.LANDING: "lander", TaskKind.ISSUE_REPORT: "reporter"}.get(kind)


def check_config(tx: Transaction, config: TaskConfig) -> None:
    for need in config.needs:
        tx.limits.check_title(need, "resource")
    if config.attempts == 0:
        raise Invalid("A task needs at least 1 attempt.")
    for command in config.checks if config.command is None else (config.command, *config.checks):
        tx.limits.check_text("command", command)
        if not command.strip():
            raise Invalid("The command is empty.")
        if len(command.encode()) > _LONGEST_COMMAND:
            raise Invalid(
                f"A command can have at most {_LONGEST_COMMAND:,} bytes. Put it in a script."
            )
