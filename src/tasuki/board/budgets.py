"""Measures how much of each cap is used, asks when one is reached, and raises it.

A cap is a budget or another limit that a person can raise. Its use is stored under a subject such
as "spend:12", which names the cap and what it applies to.
"""

import math

from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain import times
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message
from tasuki.domain.states import Cap, Outcome, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.store import hosts, meters, questions, runs

DAILY = (Cap.DAY, Cap.PROFILE_DAY)
MONEY = (Cap.SPEND, *DAILY)

_QUESTION_CODES = {
    Cap.SPEND: "budgets.task_budget_reached",
    Cap.DAY: "budgets.daily_budget_reached",
    Cap.PROFILE_DAY: "budgets.profile_budget_reached",
    Cap.ROUNDS: "budgets.too_many_rounds",
    Cap.IDLE: "budgets.too_many_idle_runs",
    Cap.TASKS: "budgets.too_many_subtasks",
    Cap.DEPTH: "budgets.too_deep",
}


@immutable
class Meter:
    """The state of one cap for one task."""

    cap: Cap
    subject: str
    used: float
    allowed: float
    increment: float  # One answer of `raise` allows this much more.

    @property
    def left(self) -> float:
        return self.allowed - self.used

    @property
    def reached(self) -> bool:
        if self.cap is Cap.ROUNDS:
            # A round is counted before it is worked, so the last one allowed must still run.
            return self.left < 0
        return self.left <= 0


def meter(tx: Transaction, task: Task, cap: Cap) -> Meter:
    """Read the meter of a cap as it applies to a task."""
    subject = _subject(tx, task, cap)
    used, raised = meters.read(tx.db, subject)
    if cap is Cap.DEPTH:
        used = task.depth
    configured = _configured_cap(tx, task, cap, tx.caps)

    # A cap of zero allows nothing, and raising it grants the default.
    if configured:
        increment = configured
    elif cap in MONEY:
        increment = Limits().budget
    else:
        increment = _configured_cap(tx, task, cap, Limits())
    return Meter(cap, subject, used, configured + raised, increment)


def use(tx: Transaction, task: Task, cap: Cap, amount: float = 1) -> None:
    """Count an amount against a cap."""
    meters.add(tx.db, _subject(tx, task, cap), used=amount)


def clear(tx: Transaction, task: Task, cap: Cap) -> None:
    """Forget what was used of a cap, and what people added to it."""
    meters.clear(tx.db, _subject(tx, task, cap))


def blocking_meter(tx: Transaction, task: Task) -> Meter | None:
    """Return the meter of the cap that keeps a task from starting, if there is one."""
    caps = []
    if task.by_agent:
        caps += [*DAILY, Cap.SPEND, Cap.IDLE]
    if task.step:
        caps.append(Cap.ROUNDS)
    for cap in caps:
        reading = meter(tx, task, cap)
        if reading.reached:
            return reading

    # A run that was stopped by a cap would only meet it again while another task asks about it.
    last_run = runs.latest(tx.db, task.id)
    if last_run and last_run.outcome is Outcome.CAPPED:
        for cap in Cap:
            reading = meter(tx, task, cap)
            if questions.open_about(tx.db, reading.subject):
                return reading
    return None


def ask_once(tx: Transaction, task: Task, reading: Meter) -> bool:
    """Ask on this task whether to raise a cap. Return False if another task already asks that."""
    if questions.open_about(tx.db, reading.subject):
        return False

    question = Message(
        _QUESTION_CODES[reading.cap],
        id=task.top,
        profile=task.assignee,
        used=reading.used,
        allowed=reading.allowed,
        increment=reading.increment,
    )
    expires_at = None
    if reading.cap in DAILY:
        expires_at = times.next_midnight(tx.now, tx.budget_zone)
    transitions.ask(
        tx, task, QuestionKind.CAP, question, subject=reading.subject, expires_at=expires_at
    )
    return True


def raise_cap(tx: Transaction, task: Task, subject: str) -> None:
    """Allow one increment more, on top of any money that was spent beyond the cap."""
    cap = Cap(subject.partition(":")[0])
    reading = meter(tx, task, cap)
    if reading.subject != subject:
        # The question was about yesterday's budget.
        return

    amount = reading.increment
    if cap in MONEY and reading.left < 0:
        amount += -reading.left
    meters.add(tx.db, subject, raised=amount)


def allowed_today(tx: Transaction) -> float:
    """Return the board's daily budget, with what people have added to it today."""
    _, raised = meters.read(tx.db, f"{Cap.DAY}:{_today(tx)}")
    return tx.caps.daily_budget + raised


@reads
def budget_left(tx: Transaction, task_id: int) -> tuple[Cap, float]:
    """Return the budget of which a task has the least left, and that amount in US dollars."""
    task = tx.task(task_id)
    readings = [meter(tx, task, cap) for cap in MONEY]
    tightest = min(readings, key=lambda reading: reading.left)
    return tightest.cap, tightest.left


@writes
def share_caps(tx: Transaction, values: dict[str, float], *, lower_only: bool) -> None:
    """Set the caps that hold for all hosts of a shared board."""
    caps = hosts.caps(tx.db)
    for name, value in values.items():
        if not lower_only or value < caps.get(name, math.inf):
            caps[name] = value
    hosts.set_caps(tx.db, caps)


@reads
def caps_in_force(tx: Transaction) -> Limits:
    return tx.caps


def _today(tx: Transaction) -> str:
    return times.day(tx.now, tx.budget_zone)


def _subject(tx: Transaction, task: Task, cap: Cap) -> str:
    match cap:
        case Cap.DAY:
            return f"{cap}:{_today(tx)}"
        case Cap.PROFILE_DAY:
            return f"{cap}:{_today(tx)}:{task.assignee}"
        case Cap.IDLE:
            return f"{cap}:{task.id}"
        case Cap.ROUNDS:
            return f"{cap}:{task.owner}"
        case _:
            return f"{cap}:{task.top}"


def _configured_cap(tx: Transaction, task: Task, cap: Cap, limits: Limits) -> float:
    """Return a cap as the settings give it, before anybody has raised it."""
    match cap:
        case Cap.SPEND:
            task_budget = tx.task(task.top).config.budget
            if task_budget is None:
                return limits.budget
            return task_budget
        case Cap.DAY:
            return limits.daily_budget
        case Cap.PROFILE_DAY:
            profile = tx.profile(task)
            if profile is None or profile.daily_budget is None:
                return math.inf
            return profile.daily_budget
        case Cap.ROUNDS:
            return limits.rework_rounds
        case Cap.IDLE:
            return limits.idle_runs
        case Cap.TASKS:
            return limits.subtasks
        case Cap.DEPTH:
            return limits.depth
