"""Pauses an agent that has no quota, no credit or no login, and ends such pauses."""

from dataclasses import replace

from tasuki.board.runs.fallbacks import RunnerChoice
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.messages import Message
from tasuki.domain.pauses import LATEST_RESET, QUOTA_TIMEOUT, UNUSABLE_PAUSE, Pause, quota_pause
from tasuki.domain.profiles import quota_key
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Cause, Outcome, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.store import pauses, questions, runs


def wait_for_quota(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    """Pause the agent or its model until the quota is back, or ask if that has taken too long."""
    since = _rate_limited_since(tx, task)
    seconds_waited = (tx.now - since) / 1000
    resume_at = tx.now + int(quota_pause(seconds_waited) * 1000)
    if ending.reset_at and tx.now < ending.reset_at <= tx.now + LATEST_RESET * 1000:
        resume_at = ending.reset_at
    pause = _pause_for(tx, task, run, ending.cause, resume_at)

    is_distant_reset = resume_at - tx.now >= QUOTA_TIMEOUT * 1000
    if seconds_waited >= QUOTA_TIMEOUT and not is_distant_reset:
        question = Message(
            "runs.out_of_quota", runner=pause.subject, since=since, error=ending.error
        )
        transitions.ask(tx, task, QuestionKind.FAILED, question)
    else:
        _extend(tx, pause)
        transitions.requeue(tx, task)


def give_way(tx: Transaction, task: Task, run: Run, cause: Cause) -> None:
    """Pass over an agent that has no login or no credit, so that the task's next one takes it."""
    _extend(tx, _pause_for(tx, task, run, cause, tx.now + UNUSABLE_PAUSE * 1000))
    transitions.requeue(tx, task)


def ask_for_credit(tx: Transaction, task: Task, run: Run, error: Message) -> None:
    """Ask at once, unless a fallback can take the task or another task already asks.

    Tasks with the same agent and model wait for that one answer, since each would only fail too.
    """
    pause = _pause_for(tx, task, run, Cause.CREDIT, tx.now)
    current = _current(tx, pause)
    if _choice(tx, task).free_fallback or (current and current.question):
        give_way(tx, task, run, Cause.CREDIT)
        return

    text = Message("pauses.credit_question", error=error, agent=pause.subject)
    transitions.ask(tx, task, QuestionKind.FAILED, text)
    question = questions.open_on(tx.db, task.id)
    assert question
    pauses.put(tx.db, replace(pause, question=question.id))


def end_pauses(tx: Transaction, task: Task) -> None:
    """End the pauses of a task's runner and fallbacks. A task that asks about one runs again."""
    for pause in _choice(tx, task).pauses:
        pauses.delete(tx.db, pause)
        if pause.question:
            asker = tx.task(questions.get(tx.db, pause.question).task)
            transitions.close_question(tx, asker, "retry")
            transitions.requeue(tx, asker, failures=0)


@reads
def list_pauses(tx: Transaction) -> list[Pause]:
    return pauses.in_force(tx.db, tx.now)


def _choice(tx: Transaction, task: Task) -> RunnerChoice:
    return RunnerChoice(task, tx.profile(task), list_pauses(tx))


def _pause_for(tx: Transaction, task: Task, run: Run, cause: Cause | None, until: int) -> Pause:
    agent = quota_key(run.runner or "", tx.profile(task))
    if cause:
        return Pause(agent, until, cause, run.model)
    return Pause(agent, until)


def _current(tx: Transaction, pause: Pause) -> Pause | None:
    """Return the pause with the same key that is already in force."""
    return next((other for other in list_pauses(tx) if other.key == pause.key), None)


def _extend(tx: Transaction, pause: Pause) -> None:
    """Store a pause, unless a run that went on at the same time has caused a longer one."""
    current = _current(tx, pause)
    if not current or (not current.question and current.resume_at < pause.resume_at):
        pauses.put(tx.db, pause)


def _rate_limited_since(tx: Transaction, task: Task) -> int:
    """Return when the task's unbroken series of rate limits began.

    A new series begins with an answer, and after a wait for a distant reset.
    """
    answer_times = [question.closed_at or 0 for question in questions.answered(tx.db, task.id)]
    last_answer_at = max(answer_times, default=0)

    since = tx.now
    for run in reversed(runs.of_task(tx.db, task.id)):
        if run.cause in (Cause.LOGIN, Cause.CREDIT):
            continue
        if run.outcome is not Outcome.RATE_LIMITED or run.started_at < last_answer_at:
            break
        ended_at = run.ended_at or tx.now
        if since - ended_at >= QUOTA_TIMEOUT * 1000:
            break
        since = ended_at
    return since
