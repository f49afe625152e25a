"""The one place that starts runs."""

from collections.abc import Sequence
from functools import partial

from tasuki.board import budgets
from tasuki.board.hosts import move_run_here
from tasuki.board.runs.admission import Admission
from tasuki.board.runs.lifecycle import new_token, open_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import UNPLACED, Host, Service
from tasuki.domain.profiles import COMMAND
from tasuki.domain.runs import Run
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import meters, questions, tasks


@writes
def claim_next(tx: Transaction, token: str, jobs: int, own: Sequence[Host] = ()) -> Run | None:
    """For a dispatcher; on a shared board, with the hosts that it starts workers on."""
    _wake(tx)
    admission, by_ray = (
        Admission(tx, own),
        any(host.service in (Service.RAY, Service.DRIVER) for host in own),
    )
    names = {host.name for host in own} | ({UNPLACED} if by_ray else set())
    if tx.db.shared and not own:
        return None
    if sum(not run.lease and (not own or run.host in names) for run in admission.live) >= jobs:
        return None
    candidates = []
    for task, obstacle in admission.heads():
        if not obstacle:
            candidates.append(task)
        elif obstacle.meter:
            budgets.ask_once(tx, task, obstacle.meter)
    if not candidates:
        return None
    task = min(candidates, key=partial(_turn, tx))
    if task.fleet:
        meters.take_turn(tx.db, task.fleet, tx.now)
    runner = admission.runner_for(task, tx.profile(task))
    return open_run(
        tx,
        task,
        token,
        task.assignee or COMMAND,
        runner=runner,
        launches=1,
        **{"host": UNPLACED} if by_ray else {},
    )


@writes
def claim_task(
    tx: Transaction, name: str, task_id: int | None = None, lease: float | None = None
) -> Run:
    """For a worker that Tasuki did not start: the named task, or the next that is this profile's or nobody's."""
    tx.limits.check_title(name, "profile's name")
    _wake(tx)
    admission = Admission(tx)
    if task_id is None:
        lanes = ["", *(lane for lane in tasks.lanes(tx.db) if lane.partition("/")[2] == name)]
        free = [
            task
            for lane in lanes
            for task, held_up in admission.head(lane, claimant=True)
            if not held_up
        ]
        if not (
            task := min(
                (task for task in free if not task.rules.built_in),
                key=partial(_turn, tx),
                default=None,
            )
        ):
            raise Refused(f"Nothing is ready for {name}.")
    elif reason := _unclaimable(admission, task := tx.task(task_id)):
        raise Refused(f"#{task.id} cannot be claimed: {reason}.")
    run = open_run(tx, task, new_token(), name, lease=lease or tx.limits.lease)
    move_run_here(tx, run)
    return run


def _wake(tx: Transaction) -> None:
    for task in tasks.due(tx.db, tx.now):
        tasks.update(tx.db, task.id, wake_at=None)
        if task.status is Status.TRIAGE:
            transitions.requeue(tx, task)
        elif not task.workflow:
            transitions.settle(tx, tx.task(task.id))
    for question in questions.expiring(tx.db):
        if (question.expires_at or 0) <= tx.now:
            transitions.requeue(tx, tx.task(question.task))


def _turn(tx: Transaction, task: Task) -> tuple[int, int, bool, int]:
    """First come, first served. A fleet counts as one, and goes to the back of the queue after each start."""
    came = (task.fleet and meters.last_turn(tx.db, task.fleet)) or task.created_at
    return -task.priority, came, bool(task.fleet), task.id


def _unclaimable(admission: Admission, task: Task) -> str | None:
    if task.rules.built_in:
        return "Tasuki runs it itself"
    if task.status is not Status.READY:
        return f"it is {task.status}"
    obstacle = admission.obstacle(task, claimant=True)
    return f"it waits {obstacle.waits}" if obstacle else None
