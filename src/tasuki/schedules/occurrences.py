"""Creates exactly one task for each slot and subject of a schedule."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board.read.waiting import blocking_questions
from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task, insert_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid, NotFound, Refused, TasukiError
from tasuki.domain.schedules import Schedule
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import one_line
from tasuki.store import questions, schedules, tasks

_TROUBLE = "\n"  # a subject that no row has
_MEND = "Mend that. The next slot tries again."


@writes
def create_occurrences(
    tx: Transaction,
    seen: Schedule,
    slot: int,
    occurrences: Sequence[NewTask | TasukiError],
    *,
    extra: bool = False,
) -> list[int]:
    """Nothing happens if the schedule is no longer as it was `seen`: another dispatcher was first.

    An `extra` slot is a person's, beside the regular ones.
    """
    found = schedules.named(tx.db, seen.name)
    if not found or (found.id, found.next_at) != (seen.id, seen.next_at):
        return []
    if not extra:
        schedules.update(tx.db, found.id, next_at=next(found.slots(slot), None))
    fleet = (
        tasks.next_id(tx.db)
        if any(isinstance(new, NewTask) and new.subject for new in occurrences)
        else None
    )
    made, problems = [], []
    for occurrence in occurrences:
        if isinstance(occurrence, TasukiError):
            problems.append(str(occurrence))
            continue
        last = schedules.last_occurrence(tx.db, found.id, occurrence.subject)
        if last and _at_work(tx, last):
            schedules.update(tx.db, found.id, skipped_at=slot)
        else:
            try:
                with tx.attempt():
                    plan = _dated(tx, found, slot, occurrence.subject, occurrence)
                    made.append(add_task(tx, replace(plan, fleet=fleet)))
            except (Invalid, NotFound, Refused) as error:
                problems.append(f"{occurrence.subject}: {error}".removeprefix(": "))
            else:
                schedules.add_occurrence(tx.db, found.id, occurrence.subject, slot, made[-1])
    return made + _report(tx, found, slot, problems)


def _at_work(tx: Transaction, task: Task) -> bool:
    """One that waits for a person holds up nothing."""
    ours = (task.runner or task.workflow or task.status is Status.RUNNING) and not task.status.ended
    return bool(ours) and all(
        question.kind is QuestionKind.SLOW for question in blocking_questions(tx, task.id)
    )


def _dated(tx: Transaction, found: Schedule, slot: int, subject: str, plan: NewTask) -> NewTask:
    previous = schedules.last_occurrence(tx.db, found.id, subject, done=True)
    config = replace(
        plan.config,
        slot=f"{found.local(slot):%Y-%m-%d %H:%M, %A}, {found.zone}",
        series=f"{found.id}/{subject}",
        reads=(previous.id,) if previous else (),
    )
    return replace(plan, config=config)


def _report(tx: Transaction, found: Schedule, slot: int, problems: list[str]) -> list[int]:
    """One task asks about what could not be made. It goes when the trouble does, or changes."""
    text = "\n".join(
        [*problems[:20], *[f"And {len(problems) - 20:,} more."] * (len(problems) > 20), _MEND]
    )
    if (last := schedules.last_occurrence(tx.db, found.id, _TROUBLE)) and not last.status.ended:
        if (question := questions.open_on(tx.db, last.id)) and question.text == text:
            return []
        cancel_task(tx, last.id)
    if not problems:
        return []
    task = insert_task(
        tx,
        NewTask(one_line(f"The schedule {found.name} could not start", tx.limits.title)),
        hold=Hold.BEING_CREATED,
    )
    transitions.ask(tx, task, QuestionKind.FAILED, text, choices=["cancel"])
    tasks.update(tx.db, task.id, hold=Hold.NONE)
    schedules.add_occurrence(tx.db, found.id, _TROUBLE, slot, task.id)
    return [task.id]
