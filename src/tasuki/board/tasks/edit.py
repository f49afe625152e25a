"""Changes a task's texts and settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board.tasks import transitions
from tasuki.board.tasks.assign import assign_task
from tasuki.board.tasks.create import tidy_title
from tasuki.board.tasks.dependencies import refuse_if_started
from tasuki.board.tasks.lanes import assignment_columns
from tasuki.board.tasks.validate import check_config, check_model
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.history import Event
from tasuki.domain.profiles import Profile
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task, TaskConfig
from tasuki.store import history, tasks

_SET_BY_WORKFLOW_FILE = {"start_at", "command", "checks"}
_INHERITED_BY_STEPS = {"model", "attempts", "max_runtime", "ask_after"}
_ALL_EVENTS = 2**31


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
    """Change what is given, and set what `clear` names back to its default.

    `config` holds fields of `TaskConfig`. A live run keeps the settings that it started with.
    `seen` is the board's last event at the time when the person read the task.
    """
    task = tx.task(task_id)
    settings = {name: value for name, value in config.items() if value is not None}
    columns = {"title": title, "body": body, "priority": priority, "start_at": start_at}
    given = [name for name, value in (columns | settings).items() if value is not None]
    changed = [*dict.fromkeys(clear), *given]

    _check_edit(task, set(given), set(clear), profile)
    if seen is not None:
        _refuse_if_changed_since(tx, task, seen, set(changed), profile)

    if "command" in clear and task.config.command:
        _set_command(tx, task, None)
    if profile:
        assign_task(tx, task.id, profile)
    if "command" in settings:
        _set_command(tx, task, settings.pop("command"))

    if title is not None:
        tx.limits.check_title(title)
        tasks.update(tx.db, task.id, title=tidy_title(title))
    if "body" in changed:
        tx.limits.check_text("body", body or "")
        tasks.update_texts(tx.db, task.id, body=body or "")

    task = tx.task(task.id)
    cleared_settings = [name for name in clear if name not in columns and name != "command"]
    # The workflow comes before its steps, because their defaults depend on it.
    members = [task, *tx.steps(task.id).values()]
    check_model(settings.get("model"), [member.runner for member in members])
    for member in members:
        _update_config(tx, member, settings, cleared_settings)
        if "priority" in changed:
            tasks.update(tx.db, member.id, priority=priority or 0)

    if start_at is not None:
        refuse_if_started(task)
    if "start_at" in changed:
        tasks.update(tx.db, task.id, start_at=start_at or None)

    if _needs_requeue(task, given, changed, start_at):
        transitions.requeue(tx, tx.task(task.id))
    if changed:
        tx.event(task.id, "edited", fields=changed)


def _check_edit(task: Task, given: set[str], cleared: set[str], profile: Profile | None) -> None:
    """Refuse an edit that contradicts itself, or that changes what is decided elsewhere."""
    changed = given | cleared
    if not changed and not profile:
        raise Invalid("tasks.nothing_to_edit")
    if given & cleared:
        raise Invalid("tasks.set_and_cleared")
    if profile and "command" in given:
        raise Invalid("tasks.profile_or_command")
    if (task.kind is TaskKind.WORKFLOW or task.step) and changed & _SET_BY_WORKFLOW_FILE:
        raise Refused("tasks.set_by_workflow", id=task.id)
    if "budget" in changed and task.top != task.id:
        raise Refused("tasks.budget_is_shared", id=task.id, top=task.top)


def _refuse_if_changed_since(
    tx: Transaction, task: Task, seen_event_id: int, fields: set[str], profile: Profile | None
) -> None:
    """Refuse to overwrite a change that the person has not seen.

    A profile takes the place of a command, so both count as the field "command".
    """
    if profile:
        fields = fields | {"command"}
    for event in history.events(tx.db, [task.owner, task.id], seen_event_id, _ALL_EVENTS):
        if fields & _fields_changed_by(event):
            raise Refused("tasks.changed_since_read")


def _fields_changed_by(event: Event) -> set[str]:
    if event.kind == "edited":
        return set(event.data.get("fields", ()))
    if event.kind == "assigned":
        return {"command"}
    return set()


def _set_command(tx: Transaction, task: Task, command: str | None) -> None:
    """Store a task's shell command in place of its profile. An idea becomes ordinary work."""
    config = replace(task.config, command=command, triage=None)
    kind = task.kind
    if kind is TaskKind.TRIAGE:
        kind = TaskKind.WORK
    columns = assignment_columns(tx, kind, None, config, task.fleet, tx.workspace(task.workspace))
    tasks.update(tx.db, task.id, kind=kind, config=config, **columns)


def _update_config(
    tx: Transaction, task: Task, settings: dict[str, Any], cleared: Sequence[str]
) -> None:
    defaults = {name: _default_setting(tx, task, name) for name in cleared}
    config = replace(task.config, **settings, **defaults)
    check_config(tx, config)
    columns = {}
    if task.by_agent and config.model != task.config.model:
        workspace = tx.workspace(task.workspace)
        columns = assignment_columns(tx, task.kind, tx.profile(task), config, task.fleet, workspace)
    tasks.update(tx.db, task.id, config=config, **columns)


def _default_setting(tx: Transaction, task: Task, name: str) -> Any:
    """Return the value of a cleared setting.

    A step gets it from the workflow's file, or else from its workflow.
    """
    if not task.step or name not in _INHERITED_BY_STEPS:
        return getattr(TaskConfig(), name)

    root = tx.task(task.owner)
    inherited = getattr(tx.workflow(root).step(task.step), name) or getattr(root.config, name)
    if name == "ask_after":
        return inherited or tx.limits.ask_after
    return inherited


def _needs_requeue(task: Task, given: list[str], changed: list[str], start_at: int | None) -> bool:
    """Tell whether the edit changes when the task can start."""
    if task.status is Status.TRIAGE:
        # An idea is taken up when it gets a command, or a start time for whoever already has it.
        return "command" in given or bool(start_at and task.runner)
    return "start_at" in changed and task.status in (Status.TODO, Status.READY)
