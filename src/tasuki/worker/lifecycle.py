"""One run, from its claim to its outcome. A worker that follows a dead one joins in after the attempt."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tasuki.board import Board
from tasuki.board.endings import Findings
from tasuki.domain.errors import ProgramFailed, ProgramKilled, RunEnded, StorageError, TasukiError
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Kind
from tasuki.domain.text import clip, one_line
from tasuki.host import environment, tree
from tasuki.tools import leaks, merging, switches, users_files
from tasuki.tools.merging import Conflict
from tasuki.tools.workplace import Workplace
from tasuki.worker import checks, driving, setting
from tasuki.worker.journal import Journal
from tasuki.worker.setting import Setting
from tasuki.worker.supervisor import Stopped, Supervisor
from tasuki.workspaces import snapshots

T = TypeVar("T")

PATIENCE = 12 * 3600  # seconds
_VANISHED = Ending(Outcome.CRASHED, error="Its worker was killed, or its machine went down.")
_WORKED = (Outcome.COMPLETED, Outcome.UNREPORTED, Outcome.DELEGATED)
_RESULTS = (Outcome.COMPLETED, Outcome.CHECK_FAILED, Outcome.UNREPORTED, Outcome.CHANGES_REQUESTED)


def see_through(board: Board, run_id: int, lock: int) -> None:
    token = board.run(run_id).token
    # On a shared board, the next run may start on a host that cannot end this one's processes.
    insurance = tree.Insurance(token, lock, board.folder.log, board.limits.lease * 0.75) if board.shared else None
    tree.join(token)  # first, so that a worker that is known by its pid can also be found
    if insurance:
        threading.Thread(target=_keep_up, args=[insurance, board.limits.lease / 10], daemon=True).start()
    try:
        run = board.begin(run_id, os.getpid())
    except RunEnded:
        if insurance:
            insurance.cancel()
        raise
    try:
        here = _set_up(board, run)
    except (RunEnded, StorageError):
        raise
    except Exception as error:  # Every later worker would meet the same error.
        tree.end(token)
        said = f"The run could not be prepared: {error}"
        board.end(run.id, replace(run.verdict or Ending(Outcome.FAILED), outcome=Outcome.FAILED, error=said))
        raise RunEnded(said) from error
    job, workplace, journal = here.job, here.workplace, here.journal
    with here.supervisor:
        ending, findings = _Course(here).run()
    _patiently(journal.flush)
    _patiently(lambda: board.end(run.id, ending, findings))
    if job.task.part_of and (job.task.orders.lands or workplace.record.landed):
        from tasuki.tools import cleanup

        list(cleanup.sweep_landed(board, job.task.part_of))
    if insurance:
        insurance.cancel()
    shutil.rmtree(here.folder, ignore_errors=True)
    board.folder.lock(run.token).unlink(missing_ok=True)


def _set_up(board: Board, run: Run) -> Setting:
    job = board.job(run.task)
    git_env = setting.base_env(board, run, job) | environment.only(os.environ, environment.PUBLISHING)
    workplace = Workplace(board, run.task, git_env, run.id)
    mask = leaks.mask_for(job, workplace.record)
    journal = Journal(board, run.id, mask, workplace.path)
    here = Setting(board, run, job, mask, journal, Supervisor(board, run, job.task, journal), workplace)
    setting.make_folder(here.folder)
    if not run.pid and not run.verdict and not job.task.orders.role:
        driving.open_line(here)
    return here


def _keep_up(insurance: tree.Insurance, seconds: float) -> None:
    while True:
        insurance.keep_up()
        time.sleep(seconds)


@dataclass
class _Course:
    here: Setting
    started: bool = False  # its agent or command
    files_before: object = None  # known only of an editing agent that this worker started
    findings: Findings = field(default_factory=Findings)

    def run(self) -> tuple[Ending, Findings]:
        here, orders = self.here, self.here.job.task.orders
        seen = _VANISHED if here.run.pid or here.run.verdict else _safely(self._attempt)
        if seen.outcome is Outcome.FAILED and not self.started:
            seen = replace(seen, metadata={"started": False})
        tree.end(here.run.token)
        verdict = _patiently(lambda: here.board.conclude(here.run.id, _storable(here, seen)))
        ending = _safely(lambda: self._save(verdict), verdict)
        if ending.outcome is Outcome.COMPLETED and (orders.checks or orders.action or here.workplace.record.conflicts):
            finished = _safely(lambda: self._finish(verdict), verdict)
            ending = _safely(lambda: self._save_files(finished), finished)
        return _storable(here, ending), self.findings

    def _attempt(self) -> Ending:
        here = self.here
        with here.supervisor.guard():
            seen = self._work()
            here.supervisor.check()
            with suppress(StorageError):  # at once, since ending the tree can take seconds; it is tried again after
                here.board.conclude(here.run.id, _storable(here, seen))
            return seen

    def _work(self) -> Ending:
        here, orders = self.here, self.here.job.task.orders
        if orders.lands:
            from tasuki.worker import landing

            return landing.land(here, orders.lands)
        if orders.reports:
            from tasuki.worker import actions

            return actions.report_back(here)
        if orders.mends:
            here.workplace.open()
        else:
            merging.prepare(here.workplace)
        if orders.fan_out and here.board.has_delegated(here.job.task.id):
            return Ending(Outcome.COMPLETED, "Its subtasks are done.", report=_joined(here))
        if orders.suite:
            return checks.run_suite(here, orders.suite)
        if orders.action:
            from tasuki.worker import actions

            if settled := actions.before(here, orders.action):
                return settled
        if (
            here.job.edits
            and not here.workplace.record.set_up
            and (failure := checks.set_up(here, here.job.origin.setup))
        ):
            raise ProgramFailed(f"The new worktree could not be set up.\n\n{failure}")
        if here.job.task.by_agent and here.job.edits:
            self.files_before = self._files()
        if here.job.edits:
            users_files.back_up(here.workplace)
        self.started = True
        return driving.drive(here)

    def _save(self, ending: Ending) -> Ending:
        workplace, orders = self.here.workplace, self.here.job.task.orders
        switches.recover_checkout(workplace)
        workplace.drop_stale_locks()
        gone = workplace.record.repo and workplace.record.made and not workplace.in_git
        if gone and self.here.run.runner and ending.outcome in _WORKED:
            return replace(ending, outcome=Outcome.CRASHED, error="Its worktree was lost before the files were saved.")
        text = ending.report or (ending.summary if self.here.run.runner else "")
        if orders.writes and ending.outcome in _RESULTS and text:
            if not workplace.path.exists():
                workplace.open()
            workplace.write(orders.writes, text)
        files = workplace.save(as_work=self.here.job.edits and not (orders.suite or orders.action))
        if ending.outcome in _WORKED:  # Whatever comes next must not build on another branch's files.
            workplace.return_to_branch()
        if self.here.board.shared and workplace.record.kind is Kind.SCRATCH:
            workplace.update(made=workplace.path.exists() and any(workplace.path.iterdir()))
        base = workplace.record.base
        passed = orders.suite and ending.outcome is Outcome.COMPLETED
        self.findings = Findings(
            tree=ending.metadata.get("tree") if passed else files,
            changed=None if self.files_before is None else self.files_before != (files or self._files()),
            untouched=bool(files and base and files == workplace.git.tree_of(base)),
        )
        return ending

    def _finish(self, verdict: Ending) -> Ending:
        """The agent proposed; now Tasuki checks, and commits or publishes."""
        here, orders = self.here, self.here.job.task.orders
        with here.supervisor.guard():
            if not orders.mends:
                merging.prepare(here.workplace)
            elif left := merging.unresolved(here.workplace):
                return replace(verdict, outcome=Outcome.CHECK_FAILED, error=left)
            if orders.checks and (failure := checks.run_own(here, orders.checks)):
                return replace(verdict, outcome=failure.outcome, error=failure.error)
            if not orders.action:
                return verdict
            from tasuki.worker import actions

            return actions.perform(here, orders.action, verdict)

    def _save_files(self, ending: Ending) -> Ending:
        self.here.workplace.save()
        return ending

    def _files(self) -> object:
        workplace = self.here.workplace
        return workplace.files() if workplace.in_git else snapshots.fingerprint(workplace.path)


def _joined(here: Setting) -> str:
    handoffs = here.board.dossier(here.job.task.id).handoffs
    own = [handoff for handoff in handoffs if here.board.task(handoff.task.owner).part_of == here.job.task.id]
    return "\n".join(
        f"- #{handoff.task.id} {handoff.task.title}: {one_line(handoff.run.summary, 300)}" for handoff in own
    )


def _patiently(store: Callable[[], T]) -> T:
    """With the agent gone, waiting for a full disk to be cleared costs nothing, and giving up would cost its result."""
    for _ in range(PATIENCE):
        with suppress(StorageError):
            return store()
        time.sleep(1)
    return store()


def _safely(step: Callable[[], Ending], handoff: Ending | None = None, tries: int = 3) -> Ending:
    """Whatever goes wrong becomes the run's outcome, and the handoff so far is kept."""
    import traceback

    try:
        return step()
    except RunEnded:
        raise
    except Stopped as stop:
        failure = stop.ending
    except Conflict as error:
        failure = error.ending
    except ProgramKilled as error:
        if handoff and tries > 1:  # What follows a handoff is safe to repeat, and the agent need not be paid again.
            return _safely(step, handoff, tries - 1)
        failure = Ending(Outcome.CRASHED, error=str(error))
    except (TasukiError, OSError) as error:
        failure = Ending(Outcome.FAILED, error=str(error))
    except Exception:
        failure = Ending(
            Outcome.FAILED, error=f"A fault in Tasuki itself. Please report it.\n\n{traceback.format_exc()}"
        )
    return replace(handoff, outcome=failure.outcome, error=failure.error) if handoff else failure


def _storable(here: Setting, ending: Ending) -> Ending:
    limits, mask = here.board.limits, here.mask
    summary = mask(ending.summary)
    long = len(summary) > limits.summary
    return replace(
        ending,
        summary=summary[: limits.summary - 1] + "…" if long else summary,
        metadata=mask.everywhere(ending.metadata),
        report=clip(mask(ending.report) or summary * long, limits.text, log=True),
        error=ending.error and clip(mask(ending.error), 12_000, f"`tasuki logs {here.run.task}` has it all", log=True),
    )
