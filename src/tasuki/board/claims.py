"""The one place that starts runs, and what a dispatcher has ahead of it."""

from collections.abc import Sequence
from functools import partial

from tasuki.board import caps, moves, permits, placement
from tasuki.board import schedules as slots
from tasuki.board.connection import Transaction
from tasuki.board.runs import new_token, open_run
from tasuki.board.scene import Scene
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import UNPLACED, Host, Service
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import COMMAND
from tasuki.domain.runs import Run
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import meters, questions, tasks


def claim_next(tx: Transaction, token: str, jobs: int, own: Sequence[Host] = ()) -> Run | None:
    """For a dispatcher; on a shared board, with the hosts that it starts workers on."""
    _wake(tx)
    scene, by_ray = Scene(tx, own), any(host.service in (Service.RAY, Service.DRIVER) for host in own)
    names = {host.name for host in own} | ({UNPLACED} if by_ray else set())
    if tx.db.shared and not own:
        return None
    if sum(not run.lease and (not own or run.host in names) for run in scene.live) >= jobs:
        return None
    candidates = []
    for task, obstacle in scene.heads():
        if not obstacle:
            candidates.append(task)
        elif obstacle.meter:
            caps.ask_once(tx, task, obstacle.meter)
    if not candidates:
        return None
    task = min(candidates, key=partial(_turn, tx))
    if task.fleet:
        meters.take_turn(tx.db, task.fleet, tx.now)
    runner = scene.runner_for(task, tx.profile(task))
    return open_run(
        tx, task, token, task.assignee or COMMAND, runner=runner, launches=1, **{"host": UNPLACED} if by_ray else {}
    )


def claim(tx: Transaction, name: str, task_id: int | None = None, lease: float | None = None) -> Run:
    """For a worker that Tasuki did not start: the named task, or the next that is this profile's or nobody's."""
    tx.limits.check_title(name, "profile's name")
    _wake(tx)
    scene = Scene(tx)
    if task_id is None:
        lanes = ["", *(lane for lane in tasks.lanes(tx.db) if lane.partition("/")[2] == name)]
        free = [task for lane in lanes for task, held_up in scene.head(lane, claimant=True) if not held_up]
        if not (task := min((task for task in free if not task.orders.role), key=partial(_turn, tx), default=None)):
            raise Refused(f"Nothing is ready for {name}.")
    elif reason := _unclaimable(scene, task := tx.task(task_id)):
        raise Refused(f"#{task.id} cannot be claimed: {reason}.")
    run = open_run(tx, task, new_token(), name, lease=lease or tx.limits.lease)
    placement.settle(tx, run)
    return run


@immutable
class Outlook:
    live: list[Run]
    busy: bool  # something runs, or will without a person or a later start time
    due: int | None  # when a dispatcher next has to look


def outlook(tx: Transaction, own: Sequence[Host] = ()) -> Outlook:
    scene = Scene(tx, own)
    wake, slot = tasks.next_wake(tx.db), slots.next_due(tx)
    expiries = [question.expires_at for question in questions.expiring(tx.db)]
    busy = (
        any(not permits.is_asking(tx, run.task) for run in scene.live)
        or tasks.any_backing_off(tx.db)
        or any(time and time <= tx.now for time in [wake, slot, *expiries])
        or any(not obstacle or not obstacle.lasting for _, obstacle in scene.heads())
    )
    moments = [wake, slot, *expiries, *scene.pauses.values(), *(run.lease_until for run in scene.live)]
    return Outlook(scene.live, busy, min(filter(None, moments), default=None))


def without_host(tx: Transaction) -> list[int]:
    return [
        task.id
        for task, obstacle in Scene(tx).heads()
        if obstacle and obstacle.lasting and not obstacle.meter and tx.present
    ]


def _wake(tx: Transaction) -> None:
    for task in tasks.due(tx.db, tx.now):
        tasks.update(tx.db, task.id, wake_at=None)
        if task.status is Status.TRIAGE:
            moves.requeue(tx, task)
        elif not task.workflow:
            moves.settle(tx, tx.task(task.id))
    for question in questions.expiring(tx.db):
        if (question.expires_at or 0) <= tx.now:
            moves.requeue(tx, tx.task(question.task))


def _turn(tx: Transaction, task: Task) -> tuple[int, int, bool, int]:
    """First come, first served. A fleet counts as one, and goes to the back of the queue after each start."""
    came = (task.fleet and meters.last_turn(tx.db, task.fleet)) or task.created_at
    return -task.priority, came, bool(task.fleet), task.id


def _unclaimable(scene: Scene, task: Task) -> str | None:
    if task.workflow or task.orders.role:
        return "Tasuki runs it itself"
    if task.status is not Status.READY:
        return f"it is {task.status}"
    obstacle = scene.obstacle(task, claimant=True)
    return f"it waits {obstacle.waits}" if obstacle else None
