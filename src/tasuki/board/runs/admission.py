"""Everything that can keep a ready task from starting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from tasuki.board import budgets
from tasuki.board.hosts import available_hosts, needs_of, place_task, required_hosts
from tasuki.board.transaction import Transaction
from tasuki.domain import times
from tasuki.domain.hosts import UNPLACED, Host
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.profiles import COMMAND, Access, Profile, quota
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.store import meters, questions, runs, tasks

_LOOK_AHEAD = 10


@immutable
class Obstacle:
    waits: Message
    whole_lane: bool = False
    meter: budgets.Meter | None = None
    folder: str | None = None  # holds up all of the lane that would work there
    lasting: bool = False  # it takes a person, or a host that is not there


class Admission:
    """The live runs, as they bear on what else may start."""

    def __init__(self, tx: Transaction, own: Sequence[Host] = ()) -> None:
        """`own` are the hosts of the dispatcher that asks, on a shared board."""
        self.tx, self.own = tx, own
        self._passed_over = 0
        self.live = runs.live(tx.db)
        self.pauses = meters.pauses(tx.db, tx.now)

    def obstacle(self, task: Task, *, claimant: bool = False) -> Obstacle | None:
        """A claimant brings its own agent, so our runners' quotas and budgets do not hold it back."""
        profile = self.tx.profile(task)
        if not claimant and task.runner and not self.runner_for(task, profile):
            until, first = min(
                (self.pauses[name], name) for name in _quotas(task, profile).values()
            )
            return Obstacle(
                Message("waiting.quota", runner=first, time=times.local(until)),
                whole_lane=True,
            )
        if profile and profile.concurrency and self._running[profile.name] >= profile.concurrency:
            return Obstacle(
                Message("waiting.profile_busy", profile=profile.name, n=profile.concurrency),
                whole_lane=True,
            )
        if not claimant and (meter := budgets.blocking_meter(self.tx, task)):
            question = questions.open_about(self.tx.db, meter.subject)
            waits = (
                Message("waiting.cap", id=question.task)
                if question
                else Message("waiting.dispatcher_to_ask")
            )
            return Obstacle(waits, meter.cap in budgets.DAILY, meter, lasting=bool(question))
        for run in self.live if task.step or self._any_stopping else ():
            if (other := self.tx.task(run.task)).workspace != task.workspace:
                continue
            if run.stopping:
                return Obstacle(Message("waiting.run_to_stop", id=run.task))
            if {self._role(task), self._role(other)} == {"judges", "edits"}:
                return Obstacle(Message("waiting.files_changing", id=other.id))
        turn, holder = self._one_at_a_time(task)
        if turn and (rival := self._turns_taken.get(turn, holder)) != holder:
            return Obstacle(
                Message("waiting.earlier_landing", id=rival)
                if task.config.landing
                else Message("waiting.earlier_occurrence", id=rival)
            )
        if mine := self._use_of_folder(task):
            for other, (folder, writes) in self._folders_in_use:
                overlap = folder.is_relative_to(mine[0]) or mine[0].is_relative_to(folder)
                overlap = (
                    overlap
                    and self.tx.workspace(other.workspace).home
                    == self.tx.workspace(task.workspace).home
                )
                if overlap and (writes or mine[1]) and other.workspace != task.workspace:
                    return Obstacle(
                        Message("waiting.folder_in_use", id=other.id, folder=folder),
                        folder=str(mine[0]),
                    )
        return self._elsewhere(task, profile, claimant) if self.tx.db.shared else None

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

    def _elsewhere(self, task: Task, profile: Profile | None, claimant: bool) -> Obstacle | None:
        tx = self.tx
        if claimant:
            bound = required_hosts(tx, task, tx.workspace(task.workspace), None, self.live) - {
                tx.host
            }
            return Obstacle(Message("waiting.host_with_files", host=min(bound))) if bound else None
        place = place_task(
            tx, task, self.runner_for(task, profile), available_hosts(tx, self.own), self.live
        )
        if not place.hosts:
            return Obstacle(place.lack, place.whole_lane, lasting=True)
        if place.needs and place.needs in self._queued:  # more of them would only take up slots
            return Obstacle(Message("waiting.node"), whole_lane=True)
        if self.own and not any(host in self.own for host in place.hosts):
            self._passed_over += 1  # one of the next may be tied to this host
            return Obstacle(
                Message("waiting.free_slot"), place.whole_lane and self._passed_over > _LOOK_AHEAD
            )
        return None

    @cached_property
    def _queued(self) -> set[tuple[str, ...]]:
        waiting = [
            (self.tx.task(run.task), run)
            for run in self.live
            if run.host == UNPLACED and not run.verdict
        ]
        return {needs_of(task, self.tx.profile(task), run.runner) for task, run in waiting}

    @cached_property
    def _any_stopping(self) -> bool:
        return any(run.stopping for run in self.live)

    @cached_property
    def _running(self) -> Counter[str]:
        return Counter(run.profile for run in self.live)

    @cached_property
    def _folders_in_use(self) -> list[tuple[Task, tuple[Path, bool]]]:
        return [
            (task, use)
            for run in self.live
            if (use := self._use_of_folder(task := self.tx.task(run.task)))
        ]

    @cached_property
    def _turns_taken(self) -> dict[str | None, int | None]:
        return dict(self._one_at_a_time(self.tx.task(run.task)) for run in self.live)

    def _one_at_a_time(self, task: Task) -> tuple[str | None, int | None]:
        """Landings on one branch, and the occurrences of one schedule: what is shared, and for whom this takes it."""
        if task.config.landing:
            return (
                f"{self.tx.workspace(task.workspace).repo}:{task.config.landing.branch}",
                task.part_of,
            )
        return (self.tx.task(task.top) if task.part_of else task).config.series, task.top

    def _role(self, task: Task) -> str:
        if task.rules.judges_files:
            return "judges"
        profile = self.tx.profile(task)
        return "reads" if profile and profile.access is Access.READ_ONLY else "edits"

    def _use_of_folder(self, task: Task) -> tuple[Path, bool] | None:
        """The user's folder that a task needs to keep still, and whether it writes there. Readers need nothing."""
        workspace = self.tx.workspace(task.workspace)
        if workspace.kind is not WorkspaceKind.DIR or self._role(task) == "reads":
            return None
        return Path(workspace.path), not task.config.suite


def _quotas(task: Task, profile: Profile | None) -> dict[str, str]:
    runners = [task.runner or COMMAND, *(profile.fallback if profile else ())]
    return {runner: quota(runner, profile) for runner in runners}
