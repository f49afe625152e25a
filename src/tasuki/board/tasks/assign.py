"""Gives a task to a profile."""

from dataclasses import replace

from tasuki.board.permissions import is_asking_permission
from tasuki.board.tasks import transitions
from tasuki.board.tasks.lanes import assignment_columns
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import DECOMPOSER, Profile
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task
from tasuki.store import tasks


@writes
def assign_task(tx: Transaction, task_id: int, profile: Profile) -> None:
    """Give a task to a profile, and let it start if it only waited for that."""
    task = tx.task(task_id)
    _require_assignable(task)
    set_profile(tx, task, profile)

    if task.hold is Hold.IMPORTED and task.status is Status.TODO:
        transitions.release(tx, tx.task(task.id))
    # A request for permission is withdrawn, because its answer would be for another profile.
    if task.status is Status.TRIAGE or is_asking_permission(tx, task.id):
        transitions.requeue(tx, task)


def _require_assignable(task: Task) -> None:
    if task.rules.built_in or task.kind is TaskKind.APPROVAL:
        raise Refused("tasks.not_assignable", id=task.id)
    if task.status is Status.RUNNING:
        raise Refused("tasks.assign_while_running", id=task.id)
    if task.config.command and task.step:
        raise Refused("tasks.set_by_workflow", id=task.id)
    if task.config.command:
        raise Refused("tasks.has_command", id=task.id)


def set_profile(tx: Transaction, task: Task, profile: Profile) -> None:
    """Store a task's new profile. An idea becomes ordinary work unless the decomposer gets it."""
    kind = task.kind
    config = task.config
    if task.by_agent and task.runner != profile.runner:
        config = replace(config, model=None)  # Another vendor's agent does not know this model.
    if kind is TaskKind.TRIAGE and profile.name != DECOMPOSER:
        kind = TaskKind.WORK
        config = replace(config, triage=None)

    workspace = tx.workspace(task.workspace)
    columns = assignment_columns(tx, kind, profile, config, task.fleet, workspace)
    tasks.update(tx.db, task.id, kind=kind, config=config, **columns)
    tx.event(task.id, "assigned", assignee=profile.name)
