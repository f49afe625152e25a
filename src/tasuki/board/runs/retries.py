"""Decides when a task runs again after a failure or a rate limit, and when Tasuki gives up."""

from tasuki.board.refusals.asking import ask_about_runs
from tasuki.board.refusals.failed_checks import failed_because_of_sandbox
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.send_back import repeat_earlier_checks
from tasuki.domain.messages import Message
from tasuki.domain.profiles import PERSON, quota_key
from tasuki.domain.runs import QUOTA_TIMEOUT, Ending, Run, backoff, quota_pause
from tasuki.domain.states import Outcome, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.store import meters, questions, runs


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


def wait_for_quota(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    """Pause the runner until its quota is back, or ask the person if that has taken too long."""
    since = _rate_limited_since(tx, task)
    deadline = since + QUOTA_TIMEOUT * 1000
    if tx.now >= deadline:
        question = Message("runs.out_of_quota", runner=run.runner, since=since, error=ending.error)
        transitions.ask(tx, task, QuestionKind.FAILED, question)
        return

    if ending.reset_at and ending.reset_at > tx.now:
        resume_at = ending.reset_at
    else:
        seconds_waited = (tx.now - since) / 1000
        resume_at = tx.now + int(quota_pause(seconds_waited) * 1000)
    meters.pause(tx.db, quota_key(run.runner or "", tx.profile(task)), min(resume_at, deadline))
    transitions.requeue(tx, task)


def _rate_limited_since(tx: Transaction, task: Task) -> int:
    """Return when the task's unbroken series of rate limits began. An answer starts a new one."""
    answer_times = [question.closed_at or 0 for question in questions.answered(tx.db, task.id)]
    last_answer_at = max(answer_times, default=0)

    end_times = []
    for run in reversed(runs.of_task(tx.db, task.id)):
        if run.outcome is not Outcome.RATE_LIMITED or run.started_at < last_answer_at:
            break
        end_times.append(run.ended_at or tx.now)
    return min(end_times, default=tx.now)
