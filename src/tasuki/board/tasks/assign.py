"""Gives a task to a profile."""

from dataclasses import replace

from tasuki.board.permissions import is_asking_permission
from tasuki.board.tasks import transitions
from tasuki.board.tasks.create import assignment_columns
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import DECOMPOSER, Profile
from tasuki.domain.states import Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task
from tasuki.store import tasks


@writes
def assign_task(tx: Transaction, task_id: int, profile: Profile) -> None:
    task = tx.task(task_id)
    if task.rules.built_in or task.kind is TaskKind.APPROVAL:
        raise Refused(
            f"#{task.id} is not done by a profile. Assign one of a workflow's working steps."
        )
    if task.status is Status.RUNNING:
        raise Refused(f"#{task.id} is running. Wait for it, or cancel it, assign it and retry.")
    if task.config.command and task.step:
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what runs and when.")
    if task.config.command:
        raise Refused("tasks.has_command", id=task.id)
    set_profile(tx, task, profile)
    if task.hold is Hold.IMPORTED and task.status is Status.TODO:
        transitions.release(tx, tx.task(task.id))
    if task.status is Status.TRIAGE or is_asking_permission(
        tx, task.id
    ):  # the answer would be for another profile
        transitions.requeue(tx, task)


def set_profile(tx: Transaction, task: Task, profile: Profile) -> None:
    """An idea stays one only in the hands of the decomposer."""
    same_vendor = not task.by_agent or task.runner == profile.runner
    kind, config = task.kind, task.config
    if not same_vendor:
        config = replace(config, model=None)
    if kind is TaskKind.TRIAGE and profile.name != DECOMPOSER:
        kind, config = TaskKind.WORK, replace(config, triage=None)
    columns = assignment_columns(
        tx, kind, profile, config, task.fleet, tx.workspace(task.workspace)
    )
    tasks.update(tx.db, task.id, kind=kind, config=config, **columns)
    tx.event(task.id, "assigned", assignee=profile.name)
