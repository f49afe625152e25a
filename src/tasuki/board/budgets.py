"""Caps: how much of each is used, what to ask when it is reached, and how to raise it."""

import math

from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain import times
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.states import Cap, Outcome, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import dollars
from tasuki.store import hosts, meters, questions, runs

DAILY = (Cap.DAY, Cap.PROFILE_DAY)
MONEY = (Cap.SPEND, *DAILY)

_REACHED = {
    Cap.SPEND: "#{top} has spent {used} of its budget of {allowed} (--budget, or limits.budget).",
    Cap.DAY: "The board has spent {used} of today's {allowed} (limits.daily_budget). This clears at midnight.",
    Cap.PROFILE_DAY: "{assignee} has spent {used} of today's {allowed} (its daily_budget). This clears at midnight.",
    Cap.ROUNDS: "The work has been sent back more than the {allowed} times allowed (limits.rework_rounds).",
    Cap.IDLE: "The agent reported success {used} times in a row without changing a file (limits.idle_runs).",
    Cap.TASKS: "Agents want to create more than the {allowed} tasks allowed under #{top} (limits.subtasks).",
    Cap.DEPTH: "Agents want to hand work down more than the {allowed} levels allowed (limits.depth).",
}


@immutable
class Meter:
    cap: Cap
    subject: str
    used: float
    allowed: float
    step: float  # what one `raise` grants

    @property
    def left(self) -> float:
        return self.allowed - self.used

    @property
    def reached(self) -> bool:
        """A round is counted before it is worked, so the last one allowed still runs."""
        return self.left < 0 if self.cap is Cap.ROUNDS else self.left <= 0


def meter(tx: Transaction, task: Task, cap: Cap) -> Meter:
    subject = _subject(tx, task, cap)
    used, raised = meters.read(tx.db, subject)
    base = _base(tx, task, cap, tx.caps)
    # A cap of zero allows nothing; raising it grants the default.
    step = base or (Limits().budget if cap in MONEY else _base(tx, task, cap, Limits()))
    return Meter(cap, subject, task.depth if cap is Cap.DEPTH else used, base + raised, step)


def use(tx: Transaction, task: Task, cap: Cap, amount: float = 1) -> None:
    meters.add(tx.db, _subject(tx, task, cap), used=amount)


def clear(tx: Transaction, task: Task, cap: Cap) -> None:
    meters.clear(tx.db, _subject(tx, task, cap))


def tightest_budget(tx: Transaction, task: Task) -> Meter:
    return min((meter(tx, task, cap) for cap in MONEY), key=lambda found: found.left)


def blocking_meter(tx: Transaction, task: Task) -> Meter | None:
    """The cap that keeps a task from starting."""
    caps = [
        *([*DAILY, Cap.SPEND, Cap.IDLE] if task.by_agent else []),
        *([Cap.ROUNDS] if task.step else []),
    ]
    if reached := next((found for cap in caps if (found := meter(tx, task, cap)).reached), None):
        return reached
    # A run that was stopped by a cap would only meet it again while another task asks about it.
    last = runs.latest(tx.db, task.id)
    met = [meter(tx, task, cap) for cap in Cap] if last and last.outcome is Outcome.CAPPED else []
    return next((found for found in met if questions.open_about(tx.db, found.subject)), None)


def ask_once(tx: Transaction, task: Task, found: Meter) -> bool:
    """Put the question on this task, unless another already asks it."""
    if questions.open_about(tx.db, found.subject):
        return False
    shown = dollars if found.cap in MONEY else "{:g}".format
    text = _REACHED[found.cap].format(
        top=task.top, assignee=task.assignee, used=shown(found.used), allowed=shown(found.allowed)
    )
    expires_at = times.next_midnight(tx.now, tx.zone) if found.cap in DAILY else None
    transitions.ask(
        tx,
        task,
        QuestionKind.CAP,
        f"{text} Allow {shown(found.step)} more?",
        subject=found.subject,
        expires_at=expires_at,
    )
    return True


def raise_cap(tx: Transaction, task: Task, subject: str) -> None:
    found = meter(tx, task, Cap(subject.partition(":")[0]))
    overshoot = max(-found.left, 0) if found.cap in MONEY else 0
    if found.subject == subject:  # otherwise it was yesterday's
        meters.add(tx.db, subject, raised=found.step + overshoot)


def allowed_today(tx: Transaction) -> float:
    """Return the board's daily budget, with what people have added to it today."""
    _, raised = meters.read(tx.db, f"{Cap.DAY}:{times.day(tx.now, tx.zone)}")
    return tx.caps.daily_budget + raised


def _subject(tx: Transaction, task: Task, cap: Cap) -> str:
    today = times.day(tx.now, tx.zone)
    scopes = {
        Cap.DAY: today,
        Cap.PROFILE_DAY: f"{today}:{task.assignee}",
        Cap.IDLE: task.id,
        Cap.ROUNDS: task.owner,
    }
    return f"{cap}:{scopes.get(cap, task.top)}"


def _base(tx: Transaction, task: Task, cap: Cap, limits: Limits) -> float:
    match cap:
        case Cap.SPEND:
            own = tx.task(task.top).config.budget
            return limits.budget if own is None else own
        case Cap.DAY:
            return limits.daily_budget
        case Cap.PROFILE_DAY:
            profile = tx.profile(task)
            return (
                float("inf")
                if profile is None or profile.daily_budget is None
                else profile.daily_budget
            )
        case Cap.ROUNDS:
            return limits.rework_rounds
        case Cap.IDLE:
            return limits.idle_runs
        case Cap.TASKS:
            return limits.subtasks
        case Cap.DEPTH:
            return limits.depth


@writes
def share_caps(tx: Transaction, values: dict[str, float], *, lower_only: bool) -> None:
    known = hosts.caps(tx.db)
    hosts.set_caps(
        tx.db,
        known
        | {
            name: value
            for name, value in values.items()
            if not lower_only or value < known.get(name, math.inf)
        },
    )


@reads
def caps_in_force(tx: Transaction) -> Limits:
    return tx.caps


@reads
def budget_left(tx: Transaction, task_id: int) -> tuple[Cap, float]:
    found = tightest_budget(tx, tx.task(task_id))
    return found.cap, found.left
