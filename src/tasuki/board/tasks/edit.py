"""Changes a task's texts and settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board.tasks import transitions
from tasuki.board.tasks.assign import assign_task
from tasuki.board.tasks.create import assignment_columns, check_config, check_model
from tasuki.board.tasks.dependencies import refuse_if_started
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.profiles import Profile
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task, TaskConfig
from tasuki.store import history, tasks


@writes
def edit_task(
    tx: Transaction,
    /,
    task_id: int,
    *,
    title: str | None = None,
    body: str | None = None,
    priority: int | None = None,
    start_at: int | None = None,
    profile: Profile | None = None,
    clear: Sequence[str] = (),
    seen: int | None = None,
    **config: Any,
) -> None:
    """Change what is given; what `clear` names goes back to its default. A live run keeps its orders.

    `seen` is the board's last event when the person read the task.
    """
    task = tx.task(task_id)
    config = {name: value for name, value in config.items() if value is not None}
    columns = {"title": title, "body": body, "priority": priority, "start_at": start_at}
    given = [name for name, value in (columns | config).items() if value is not None]
    changed = [*dict.fromkeys(clear), *given]
    if not changed and not profile:
        raise Invalid("Nothing to change. `tasuki edit --help` lists what can be changed.")
    if set(given) & set(clear):
        raise Invalid("Give a setting a new value or clear it, not both.")
    if profile and "command" in given:
        raise Invalid("tasks.profile_or_command")
    if (task.workflow or task.step) and {"start_at", "command", "checks"} & set(changed):
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what runs and when.")
    if "budget" in changed and task.top != task.id:
        raise Refused(f"#{task.id} spends the budget of #{task.top}. Change that one.")
    if seen is not None:
        _refuse_if_changed_since(tx, task, seen, {*changed, "command"} if profile else set(changed))

    if "command" in clear and task.config.command:
        _set_command(tx, task, None)
    if profile:
        assign_task(tx, task.id, profile)
    if "command" in config:
        _set_command(tx, task, config.pop("command"))
    if title is not None:
        tx.limits.check_title(title)
        tasks.update(tx.db, task.id, title=" ".join(title.splitlines()).strip())
    if "body" in changed:
        tx.limits.check_text("body", body or "")
        tasks.update_texts(tx.db, task.id, body=body or "")
    task = tx.task(task.id)
    parts = [task, *tx.steps(task.id).values()]
    check_model(config.get("model"), [part.runner for part in parts])
    for part in parts:  # The workflow comes before its steps, because their defaults depend on it.
        defaults = {
            name: _default(tx, part, name) for name in clear if name not in (*columns, "command")
        }
        new_orders = replace(part.config, **config, **defaults)
        check_config(tx, new_orders)
        tasks.update(tx.db, part.id, config=new_orders)
        if "priority" in changed:
            tasks.update(tx.db, part.id, priority=priority or 0)
    if start_at is not None:
        refuse_if_started(task)
    if "start_at" in changed:
        tasks.update(tx.db, task.id, start_at=start_at or None)
    taken_up = task.status is Status.TRIAGE and ("command" in given or (start_at and task.runner))
    if taken_up or ("start_at" in changed and task.status in (Status.TODO, Status.READY)):
        transitions.requeue(tx, tx.task(task.id))
    if changed:
        tx.event(task.id, "edited", fields=changed)


def _refuse_if_changed_since(tx: Transaction, task: Task, seen: int, fields: set[str]) -> None:
    """Refuse to overwrite a change that the person has not seen. A profile takes the place of a command."""
    for event in history.events(tx.db, [task.owner, task.id], seen, 2**31):
        if event.kind == "edited":
            theirs = set(event.data.get("fields", ()))
        else:
            theirs = {"command"} if event.kind == "assigned" else set()
        if theirs & fields:
            raise Refused("tasks.changed_since_read")


def _set_command(tx: Transaction, task: Task, command: str | None) -> None:
    config = replace(task.config, command=command, triage=None)
    kind = TaskKind.WORK if task.kind is TaskKind.TRIAGE else task.kind
    staffing = assignment_columns(tx, kind, None, config, task.fleet, tx.workspace(task.workspace))
    tasks.update(tx.db, task.id, kind=kind, config=config, **staffing)


def _default(tx: Transaction, task: Task, name: str) -> Any:
    """Return the value of a cleared setting. A step gets it from the workflow's file, or else from its workflow."""
    if not task.step or name not in ("model", "attempts", "max_runtime", "ask_after"):
        return getattr(TaskConfig(), name)
    root = tx.task(task.owner)
    inherited = getattr(tx.workflow(root).step(task.step), name) or getattr(root.config, name)
    if name == "ask_after":
        return inherited or tx.limits.ask_after
    return inherited
