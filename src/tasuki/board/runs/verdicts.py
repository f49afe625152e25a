"""Records how a live run says that it has ended."""

from tasuki.board.read.briefing_data import unseen_comments
from tasuki.board.runs.late_writes import require_active_run, require_live_run
from tasuki.board.transaction import Transaction, writes
from tasuki.board.workflows.steps import rework_target
from tasuki.domain.errors import Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.host import wakeups
from tasuki.store import runs


@writes
def record_verdict(tx: Transaction, run_id: int, verdict: Ending) -> None:
    """Record the agent's verdict. It takes effect when the worker has cleared up."""
    run = require_active_run(tx, run_id)
    task = tx.task(run.task)
    if run.verdict:
        raise Refused(
            f"This run has already given its verdict ({run.verdict.outcome}). There is nothing more to do."
        )
    if verdict.outcome is Outcome.CHANGES_REQUESTED and not rework_target(
        tx, task, verdict.facts.to
    ):
        raise Refused(f"#{task.id} reviews no earlier step, so there is nobody to send changes to.")
    if verdict.outcome is not Outcome.CAPPED:
        tx.limits.check_handoff(verdict.summary, verdict.metadata, verdict.report)
    runs.update(tx.db, run.id, verdict=verdict)
    tx.event(run.task, "verdict", outcome=verdict.outcome)
    tx.channels.add(wakeups.of_run(run.id))


@writes
def settle_verdict(tx: Transaction, run_id: int, fallback: Ending) -> Ending:
    """Fix the verdict, once the agent is gone: its own, or else what the worker saw."""
    run = require_live_run(tx, run_id)
    if not run.verdict:
        runs.update(tx.db, run.id, verdict=fallback)
    return run.verdict or fallback


@writes
def record_verdict_if_informed(tx: Transaction, run: int, verdict: Ending, seen: int) -> bool:
    """Record a verdict, unless there are comments that the run has not been shown."""
    if unseen_comments(tx, run, seen):
        return False
    record_verdict(tx, run, verdict)
    return True
