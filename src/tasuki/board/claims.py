"""The one place that starts runs, and everything that can keep a ready task from starting."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from tasuki.board import caps, moves, permits
from tasuki.board.connection import Transaction
from tasuki.board.endings import take_over
from tasuki.board.runs import new_token, open_run
from tasuki.domain import times
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import COMMAND, Access, Profile, quota
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Kind, Task
from tasuki.domain.text import Phrase
from tasuki.store import meters, questions, runs, schedules, tasks


@dataclass(frozen=True)
class Obstacle:
    waits: str
    whole_lane: bool = False
    meter: caps.Meter | None = None
    folder: str | None = None  # holds up all of the lane that would work there


class Scene:
    """The live runs, as they bear on what else may start."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.live = runs.live(tx.db)
        self.pauses = meters.pauses(tx.db, tx.now)

    def obstacle(self, task: Task, *, claimant: bool = False) -> Obstacle | None:
        """A claimant brings its own agent, so our runners' quotas and budgets do not hold it back."""
        profile = self.tx.profile(task)
        if not claimant and task.runner and not self.runner_for(task, profile):
            until, first = min((self.pauses[name], name) for name in _quotas(task, profile).values())
            return Obstacle(
                Phrase("for the quota of {runner}, until {time}", runner=first, time=times.local(until)),
                whole_lane=True,
            )
        if profile and profile.concurrency and self._running[profile.name] >= profile.concurrency:
            return Obstacle(
                Phrase("for its turn: {profile} runs {n} at a time", profile=profile.name, n=profile.concurrency),
                whole_lane=True,
            )
        if not claimant and (meter := caps.in_the_way(self.tx, task)):
            question = questions.open_about(self.tx.db, meter.subject)
            waits = (
                Phrase("for you: the cap on #{id}", id=question.task)
                if question
                else Phrase("for a dispatcher, to ask about a cap")
            )
            return Obstacle(waits, meter.cap in caps.DAILY, meter)
        for run in self.live if task.step or self._any_stopping else ():
            if (other := self.tx.task(run.task)).workspace != task.workspace:
                continue
            if run.stopping:
                return Obstacle(Phrase("for the last run of #{id} to stop", id=run.task))
            if {self._role(task), self._role(other)} == {"judges", "edits"}:
                return Obstacle(
                    Phrase("for #{id}: files cannot be checked or committed while they change", id=other.id)
                )
        turn, holder = self._one_at_a_time(task)
        if turn and (rival := self._turns_taken.get(turn, holder)) != holder:
            return Obstacle(
                Phrase("for #{id} to land first", id=rival)
                if task.orders.lands
                else Phrase("for #{id} to end first", id=rival)
            )
        if mine := self._use_of_folder(task):
            for other, (folder, writes) in self._folders_in_use:
                overlap = folder.is_relative_to(mine[0]) or mine[0].is_relative_to(folder)
                if overlap and (writes or mine[1]) and other.workspace != task.workspace:
                    return Obstacle(
                        Phrase("for #{id} to finish in {folder}", id=other.id, folder=folder), folder=str(mine[0])
                    )
        return None

    def runner_for(self, task: Task, profile: Profile | None) -> str | None:
        """Its own, or while that is out of quota the first fallback that is not."""
        quotas = _quotas(task, profile)
        return next((runner for runner, name in quotas.items() if name not in self.pauses), None)

    def heads(self) -> Iterator[tuple[Task, Obstacle | None]]:
        """Each lane's tasks with their obstacles, up to the first that can start."""
        for lane in tasks.lanes(self.tx.db):
            yield from self.head(lane)

    def head(self, lane: str, *, claimant: bool = False) -> Iterator[tuple[Task, Obstacle | None]]:
        task, busy = None, list[str]()
        while task := tasks.next_ready(self.tx.db, lane, task, busy):
            obstacle = self.obstacle(task, claimant=claimant)
            yield task, obstacle
            if not obstacle or obstacle.whole_lane:
                return
            busy += filter(None, [obstacle.folder])

    @cached_property
    def _any_stopping(self) -> bool:
        return any(run.stopping for run in self.live)

    @cached_property
    def _running(self) -> Counter[str]:
        return Counter(run.profile for run in self.live)

    @cached_property
    def _folders_in_use(self) -> list[tuple[Task, tuple[Path, bool]]]:
        return [(task, use) for run in self.live if (use := self._use_of_folder(task := self.tx.task(run.task)))]

    @cached_property
    def _turns_taken(self) -> dict[str | None, int | None]:
        return dict(self._one_at_a_time(self.tx.task(run.task)) for run in self.live)

    def _one_at_a_time(self, task: Task) -> tuple[str | None, int | None]:
        """Landings on one branch, and the occurrences of one schedule: what is shared, and for whom this takes it."""
        if task.orders.lands:
            return f"{self.tx.workspace(task.workspace).repo}:{task.orders.lands.branch}", task.part_of
        return (self.tx.task(task.top) if task.part_of else task).orders.series, task.top

    def _role(self, task: Task) -> str:
        if task.orders.suite or task.orders.action:
            return "judges"
        profile = self.tx.profile(task)
        return "reads" if profile and profile.access is Access.READ_ONLY else "edits"

    def _use_of_folder(self, task: Task) -> tuple[Path, bool] | None:
        """The user's folder that a task needs to keep still, and whether it writes there. Readers need nothing."""
        workspace = self.tx.workspace(task.workspace)
        if workspace.kind is not Kind.DIR or self._role(task) == "reads":
            return None
        return Path(workspace.path), not task.orders.suite


def claim_next(tx: Transaction, token: str, jobs: int) -> Run | None:
    """For a dispatcher, which already holds the lock that `token` names."""
    _wake(tx)
    scene = Scene(tx)
    if sum(not run.lease for run in scene.live) >= jobs:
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
    return open_run(tx, task, token, task.assignee or COMMAND, runner=runner, launches=1)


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
    return open_run(tx, task, new_token(), name, lease=lease or tx.limits.lease)


def check_leases(tx: Transaction) -> list[Run]:
    """End claims whose lease has lapsed, and return such runs of our own workers, which must be killed first.

    After the machine has slept every lease looks lapsed, so each first gets half a lease more to show life.
    """
    lost = []
    for run in runs.live(tx.db):
        if run.lease_until > tx.now:
            continue
        runs.update(tx.db, run.id, doubted=True, lease_until=tx.now + int((run.lease or tx.limits.lease) * 500))
        if not run.doubted:
            continue
        if run.lease:
            take_over(tx, run, Ending(Outcome.CRASHED, error=f"{run.profile} sent no heartbeat, so its claim lapsed."))
        else:
            lost.append(run)
    return lost


@dataclass(frozen=True)
class Outlook:
    live: list[Run]
    busy: bool  # something runs, or will without a person or a later start time
    due: int | None  # when a dispatcher next has to look


def outlook(tx: Transaction) -> Outlook:
    scene = Scene(tx)
    wake, slot = tasks.next_wake(tx.db), schedules.next_due(tx.db)
    expiries = [question.expires_at for question in questions.expiring(tx.db)]
    busy = (
        any(not permits.is_asking(tx, run.task) for run in scene.live)
        or tasks.any_backing_off(tx.db)
        or any(time and time <= tx.now for time in [wake, slot, *expiries])
        or any(
            not obstacle or not obstacle.meter or not questions.open_about(tx.db, obstacle.meter.subject)
            for _, obstacle in scene.heads()
        )
    )
    moments = [wake, slot, *expiries, *scene.pauses.values(), *(run.lease_until for run in scene.live)]
    return Outlook(scene.live, busy, min(filter(None, moments), default=None))


def needs_dispatcher(tx: Transaction) -> bool:
    """Some task will stay as it is until a dispatcher runs."""
    unattended = any(not run.lease and not run.pid for run in runs.live(tx.db))
    return bool(unattended or tasks.next_wake(tx.db) or schedules.next_due(tx.db) or next(tasks.lanes(tx.db), None))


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


def _quotas(task: Task, profile: Profile | None) -> dict[str, str]:
    runners = [task.runner or COMMAND, *(profile.fallback if profile else ())]
    return {runner: quota(runner, profile) for runner in runners}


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
