"""Decides when a task runs again after a failure, and when Tasuki gives up."""

from tasuki.board.refusals.asking import ask_about_runs
from tasuki.board.refusals.failed_checks import failed_because_of_sandbox
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.send_back import repeat_earlier_checks
from tasuki.domain.messages import Message
from tasuki.domain.profiles import PERSON
from tasuki.domain.runs import Ending, Run, backoff
from tasuki.domain.states import FRESH, Cause, Outcome, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.store import runs

_WITHOUT_RESULT = (Outcome.FAILED, Outcome.CRASHED, Outcome.TRANSIENT, Outcome.RATE_LIMITED)


def retry_or_give_up(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    """Queue the task for another attempt, or ask the person when it has had its last."""
    failures = task.failures + 1
    check_failed = ending.outcome is Outcome.CHECK_FAILED
    out_of_attempts = failures >= (task.config.attempts or tx.limits.attempts)
    needs_person = check_failed and (
        run.profile == PERSON or failed_because_of_sandbox(tx, task, tx.run(run.id))
    )

    if out_of_attempts or needs_person:
        question = Message("runs.gave_up", error=ending.error, count=failures)
        if not out_of_attempts:
            question = Message("runs.check_needs_you", error=ending.error)
        if check_failed:
            ask_about_runs(tx, task, QuestionKind.CHECK_FAILED, question, [run])
        else:
            ask_about_runs(tx, task, QuestionKind.FAILED, question, [run])
    elif ending.outcome is Outcome.STALE:
        if task.step:
            repeat_earlier_checks(tx, task)
        transitions.requeue(tx, task, failures=failures)
    elif check_failed:
        transitions.requeue(tx, task, failures=failures)
    else:
        transitions.requeue(tx, task, backoff(failures), failures=failures)


def start_new_conversation(tx: Transaction, task: Task, run: Run, error: Message) -> None:
    """Run a task again after its conversation was refused. It asks if that was already a new one.

    No later run resumes a refused conversation, and this costs no attempt.
    """
    if not _was_refused_before(tx, task, run):
        transitions.requeue(tx, task)
        return
    question = Message("retries.refused_again", error=error)
    choices = ("retry", FRESH, "manual", "cancel")
    ask_about_runs(tx, task, QuestionKind.FAILED, question, [run], choices=choices)


def _was_refused_before(tx: Transaction, task: Task, run: Run) -> bool:
    """Tell whether this agent had another conversation refused, with no result since then."""
    for earlier in reversed(runs.of_task(tx.db, task.id)[:-1]):
        if earlier.outcome not in _WITHOUT_RESULT:
            return False
        if earlier.cause is Cause.CONVERSATION and earlier.runner == run.runner:
            return True
    return False
