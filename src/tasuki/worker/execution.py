"""Carries one run from its claim to its outcome.

A worker can die at any point. The next worker then joins in after the attempt, so it never starts
the agent a second time. Every step after the attempt is safe to repeat.
"""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import ParamSpec, TypeVar

from tasuki.board import Board
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import begin_run
from tasuki.board.runs.verdicts import settle_verdict
from tasuki.domain.errors import RunEnded, StorageError, TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.host import process_tree
from tasuki.worker import board_tools, context, failures, kinds, sandboxing, saving
from tasuki.worker.context import RunContext
from tasuki.worker.failures import keeping_handoff
from tasuki.worker.storable import storable
from tasuki.worker.watchdog import RunWatchdog

P = ParamSpec("P")
T = TypeVar("T")

STORAGE_TIMEOUT = 12 * 3600  # A worker waits this many seconds for the board to take a write.

log = logging.getLogger(__name__)


def execute_run(board: Board, run_id: int, lock: int) -> None:
    """Do the run, or what an earlier worker left of it. `lock` is the run's inherited lock."""
    token = board.run(run_id).token
    folder = board.folder.run(run_id)
    watchdog = RunWatchdog(board, token, folder, lock)
    # The mark comes before the board learns the pid, so that a known worker can always be found.
    process_tree.join(token, folder)

    try:
        run = _begin(board, run_id, watchdog)
        ctx = _prepare(board, run)
        with ctx.supervisor:
            observed = _attempt(ctx)
            process_tree.end(token, folder)
            verdict = _until_stored(settle_verdict, board, run.id, storable(ctx, observed))
            ending = keeping_handoff(saving.save_attempt, ctx, verdict)
            if _needs_finishing(ctx, ending):
                ending = keeping_handoff(_finish, ctx, verdict)
                ending = keeping_handoff(saving.save_files, ctx, ending)
        _record(ctx, ending)
        saving.tidy_up(ctx)
    except ImportError as error:
        # Tasuki was upgraded under this process, which says nothing about the task. The next
        # worker has the new code. The dispatcher starts at most `MOST_LAUNCHES` for one run.
        log.warning("Run %s: is left to a new worker, since an import failed: %s", run_id, error)
        process_tree.end(token, folder)
        raise SystemExit(1) from error

    watchdog.cancel()
    ctx.remove_folder()
    board.folder.lock(token).unlink(missing_ok=True)


def _begin(board: Board, run_id: int, watchdog: RunWatchdog) -> Run:
    """Become the run's worker, and return the run as it was before that."""
    try:
        run = begin_run(board, run_id, os.getpid())
    except RunEnded:
        watchdog.cancel()
        raise

    if run.pid:
        log.info("Run %s: took over from the dead worker %s.", run.id, run.pid)
    else:
        log.info("Run %s: began, for task #%s.", run.id, run.task)
    return run


def _prepare(board: Board, run: Run) -> RunContext:
    """Gather what the run needs. An error here fails the run, since any worker would meet it."""
    try:
        ctx = context.create(board, run)
        if ctx.makes_the_attempt and not ctx.task.rules.built_in:
            board_tools.serve(ctx)
    except Exception as error:
        if isinstance(error, StorageError) or failures.ends_the_worker(error):
            raise
        if not isinstance(error, TasukiError | OSError):
            failures.log_fault(run.id, error)
        process_tree.end(run.token, board.folder.run(run.id))
        reason = Message("worker.not_prepared", error=error)
        handoff = run.verdict or Ending(Outcome.FAILED)
        finish_run(board, run.id, replace(handoff, outcome=Outcome.FAILED, error=reason))
        raise RunEnded(reason) from error
    return ctx


def _attempt(ctx: RunContext) -> Ending:
    """Do the task's work, and return how that ended. A verdict on the board takes precedence."""
    if not ctx.makes_the_attempt:
        return Ending(Outcome.CRASHED, error=Message("worker.vanished"))

    try:
        with ctx.supervisor.stoppable(), sandboxing.phase(ctx):
            ending = kinds.load(ctx.task.kind).attempt(ctx)
            ctx.supervisor.raise_if_stopped()
            # Ending the processes can take seconds, so the result is stored before that too.
            with suppress(StorageError):
                settle_verdict(ctx.board, ctx.run.id, storable(ctx, ending))
    except Exception as error:
        if failures.ends_the_worker(error):
            raise
        ending = failures.ending_for(ctx, error)

    log.info("Run %s: the attempt ended as %s.", ctx.run.id, ending.outcome)
    if ending.outcome is Outcome.FAILED and not ctx.observations.agent_started:
        return replace(ending, facts=RunFacts(started=False))
    return ending


def _needs_finishing(ctx: RunContext, ending: Ending) -> bool:
    if ending.outcome is not Outcome.COMPLETED:
        return False
    task = ctx.task
    return bool(task.config.checks or task.rules.publishes or ctx.workspace.record.conflicts)


def _finish(ctx: RunContext, verdict: Ending) -> Ending:
    """Check a successful handoff, and then do what the task's kind does with it."""
    with ctx.supervisor.stoppable(), sandboxing.phase(ctx):
        return kinds.load(ctx.task.kind).finish(ctx, verdict)


def _record(ctx: RunContext, ending: Ending) -> None:
    """Store the rest of the transcript, and end the run on the board."""
    ending = storable(ctx, ending)
    _until_stored(ctx.transcript.flush)
    _until_stored(finish_run, ctx.board, ctx.run.id, ending, ctx.observations.findings)
    log.info("Run %s: finished as %s.", ctx.run.id, ending.outcome)


def _until_stored(write: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Repeat a write every second while the storage fails.

    The agent is gone by then, so waiting for somebody to clear a full disk costs nothing. Giving
    up would cost the agent's result.
    """
    for _ in range(STORAGE_TIMEOUT):
        with suppress(StorageError):
            return write(*args, **kwargs)
        time.sleep(1)
    return write(*args, **kwargs)
