"""Gives a task to a profile."""

from dataclasses import replace

from tasuki.board.permissions import is_asking_permission
from tasuki.board.tasks import transitions
from tasuki.board.tasks.create import assignment_columns
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import DECOMPOSER, Profile
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import tasks


@writes
def assign_task(tx: Transaction, task_id: int, profile: Profile) -> None:
    task = tx.task(task_id)
    if task.workflow or task.orders.role or task.orders.ask:
        raise Refused(f"#{task.id} is not done by a profile. Assign one of a workflow's working steps.")
    if task.status is Status.RUNNING:
        raise Refused(f"#{task.id} is running. Wait for it, or cancel it, assign it and retry.")
    if task.orders.command and task.step:
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what runs and when.")
    if task.orders.command:
        raise Refused("tasks.has_command", id=task.id)
    set_profile(tx, task, profile)
    if task.parked and task.status is Status.TODO:
        transitions.release(tx, tx.task(task.id))
    if task.status is Status.TRIAGE or is_asking_permission(tx, task.id):  # the answer would be for another profile
        transitions.requeue(tx, task)


def set_profile(tx: Transaction, task: Task, profile: Profile) -> None:
    """An idea stays one only in the hands of the decomposer."""
    same_vendor = not task.by_agent or task.runner == profile.runner
    orders = replace(
        task.orders,
        model=task.orders.model if same_vendor else None,
        triage=task.orders.triage if profile.name == DECOMPOSER else None,
    )
    tasks.update(
        tx.db,
        task.id,
        orders=orders,
        **assignment_columns(tx, profile, orders, task.fleet, tx.workspace(task.workspace)),
    )
    tx.event(task.id, "assigned", assignee=profile.name)
