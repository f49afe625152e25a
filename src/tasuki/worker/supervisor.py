"""The worker's second thread: it stops the run when a person, a clock, a budget or the lease says so."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from tasuki.board import Board
from tasuki.board.budgets import budget_left
from tasuki.board.runs.lifecycle import ask_slow
from tasuki.domain.errors import RunEnded, StorageError
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Task
from tasuki.domain.times import span
from tasuki.host import process_tree, wakeups
from tasuki.worker.lease import LONGEST_TICK, Lease
from tasuki.worker.transcript import Transcript

TICK = 0.25
LAST_WORDS = 30.0  # how long an agent may go on after its verdict


class Stopped(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


@dataclass
class _Phase:
    """Seconds awake since it began, since the agent was last heard, and since its verdict."""

    elapsed: float = 0
    silent: float = 0
    lingered: float = 0
    stop: Ending | None = None


class Supervisor:
    def __init__(self, board: Board, run: Run, task: Task, transcript: Transcript) -> None:
        self._board, self._run, self._task, self._transcript = board, run, task, transcript
        self._listener = wakeups.Listener(board.folder.wakeups, wakeups.of_run(run.id))
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._killing = threading.Lock()
        self._phase: _Phase | None = None
        self._over = self._asked = self._waits = False
        self._lease = Lease(
            board,
            run.id,
            lambda why: self._stop(self._phase, Ending(Outcome.CRASHED, error=why), grace=0),
        )
        self.agent_at_work = False

    def __enter__(self) -> Self:
        self._thread.start()
        self._lease.keep()
        return self

    def __exit__(self, *_: object) -> None:
        self._over = True
        self._lease.give_up()
        self._listener.notify()
        self._thread.join()
        self._listener.__exit__()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Whatever runs in here can be stopped, and no process of it is left afterwards. Saving happens outside."""
        phase = self._phase = _Phase()
        try:
            self.check()
            yield
        finally:
            with self._killing:
                self._phase = None
            process_tree.end(self._run.token)
            if phase.stop:
                raise Stopped(phase.stop)  # also in place of any error that the killing caused

    @contextmanager
    def patient(self) -> Iterator[None]:
        """A person's time is not the run's."""
        self._waits = True
        try:
            yield
        finally:
            self._waits = False

    def check(self) -> None:
        """Before starting something that costs money or cannot be taken back."""
        assert self._phase
        if self._lease.in_danger:
            self._lease.renew()
        if (run := self._board.run(self._run.id)).stopping or run.outcome:
            self._phase.stop = Ending(Outcome.CANCELLED)
        if self._phase.stop:
            raise Stopped(self._phase.stop)

    def _supervise(self) -> None:
        last = time.monotonic()
        while not self._over:
            self._listener.wait(TICK)
            now = time.monotonic()
            awake, heard, last = (
                min(now - last, LONGEST_TICK),
                self._transcript.last_sign_of_life > last,
                now,
            )
            if (phase := self._phase) and not self._waits:
                phase.elapsed += awake
                phase.silent = phase.silent + awake if self.agent_at_work and not heard else 0
            try:
                reason = self._look(phase, awake)
            except RunEnded:
                reason = Ending(Outcome.CANCELLED)
            except StorageError:
                reason = None
            self._stop(phase, reason)

    def _stop(
        self, phase: _Phase | None, reason: Ending | None, grace: float = process_tree.GRACE
    ) -> None:
        with self._killing:
            if phase and phase is self._phase and (phase.stop or reason):
                phase.stop = phase.stop or reason
                process_tree.end(self._run.token, grace)

    def _look(self, phase: _Phase | None, awake: float) -> Ending | None:
        board, config, limits = self._board, self._task.config, self._board.limits
        self._transcript.flush()
        run = board.run(self._run.id)
        if run.outcome or run.doubted:
            self._lease.renew()
        if not phase:
            return None
        if run.stopping:
            return Ending(Outcome.CANCELLED)
        allowed = (config.max_runtime or limits.max_runtime) * (1 + run.extensions)
        if phase.elapsed > allowed:
            more = f"`tasuki edit {self._task.id} --max-runtime {span(2 * allowed)}` allows more"
            return Ending(
                Outcome.TIMED_OUT,
                error=f"It was stopped after {span(allowed)}; its files are kept. {more}.",
            )
        if config.ask_after and phase.elapsed > config.ask_after and not self._asked:
            ask_slow(board, run.id, config.ask_after)
            self._asked = True
        return self._look_at_agent(phase, run, awake) if self.agent_at_work else None

    def _look_at_agent(self, phase: _Phase, run: Run, awake: float) -> Ending | None:
        silence = self._board.limits.silence
        if run.verdict:
            phase.lingered += awake
            if phase.lingered > min(LAST_WORDS, silence):
                return run.verdict
        if phase.silent > silence:
            return Ending(
                Outcome.CRASHED,
                error=f"The agent gave no sign of life for {span(silence)} (limits.silence).",
            )
        cap, left = budget_left(self._board, self._task.id)
        return Ending(Outcome.CAPPED, cap=cap) if left <= 0 else None
