"""The moves that every verb is made of: a change of state, with all that follows from it."""

from collections.abc import Sequence
from typing import Any

from tasuki.board.transaction import Transaction
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Text, as_message
from tasuki.domain.states import CHOICES, TRANSITIONS, QuestionKind, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import one_line, some
from tasuki.store import history, links, questions, tasks

_AT_WORK = [Status.TRIAGE, Status.TODO, Status.READY, Status.RUNNING]


def move(tx: Transaction, task: Task, status: Status, **changes: Any) -> None:
    write_status(tx, task, status, **changes)
    if status is not task.status and (status.ended or task.status.ended):
        tell_dependants(tx, task, status)
    if task.status is Status.DONE and status is Status.TODO:
        from tasuki.board.tasks.landings import withdraw_landings

        withdraw_landings(tx, task)


def write_status(
    tx: Transaction, task: Task, status: Status, *, still_asking: bool = False, **changes: Any
) -> None:
    """A question belongs to the state that it was asked in, so it closes here."""
    if status is not task.status:
        if (
            status not in TRANSITIONS[task.status] and not task.workflow
        ):  # a root only mirrors its steps
            raise Refused(f"#{task.id} is {task.status}, so it cannot become {status}.")
        tx.event(task.id, "status", was=task.status, status=status)
    if not still_asking:
        close_question(tx, task)
    ending = {"ended_at": tx.now} if status.ended else {"ended_at": None, "archived": False}
    tasks.update(tx.db, task.id, **({"status": status, "wake_at": None} | ending | changes))
    _mark_workflow_changed(tx, task)
    if status is Status.DONE and task.config.report_back:
        tx.to_report.append(task.id)
    if task.fleet and not task.part_of and status is not task.status and status not in _AT_WORK:
        # When its last row stops working, and again when the last of those that asked has ended.
        awaited = (
            _AT_WORK if task.status in _AT_WORK else [*_AT_WORK, Status.BLOCKED, Status.REVIEW]
        )
        if not tasks.any_in_fleet(tx.db, task.fleet, awaited):
            tx.event(task.id, "fleet_rests", fleet=task.fleet)


def entry_tasks(tx: Transaction, task: Task) -> list[Task]:
    """What waits in a task's place: itself, or a workflow's first steps."""
    if not task.workflow:
        return [task]
    workflow = tx.workflow(task)
    return [step for name, step in tx.steps(task.id).items() if not workflow.step(name).after]


def held_parts(tx: Transaction, task_id: int) -> list[Task]:
    """Subtasks that wait for their caller's run to end, or for a person to approve them."""
    return [part for part in tasks.parts(tx.db, task_id) if part.hold and not part.status.ended]


def release(tx: Transaction, task: Task) -> None:
    """A task that was held while others were made or approved."""
    tasks.update(tx.db, task.id, hold=Hold.NONE)
    if task.workflow:
        tx.changed_workflows.add(task.id)
    for entrance in entry_tasks(tx, task):
        if entrance.status is Status.TODO and entrance.hold is not Hold.MANUAL_STEP:
            requeue(tx, entrance, hold=Hold.NONE)


def tell_dependants(tx: Transaction, task: Task, status: Status) -> None:
    for dependant in map(tx.task, links.follow(tx.db, task.id, status)):
        siblings = task.step and dependant.owner == task.owner  # rework resets those itself
        if (
            not reconsider(tx, dependant)
            and not status.ended
            and not siblings
            and dependant.status is not Status.CANCELLED
        ):
            note = f"#{task.id}, which this task came after, was reopened. Its result may change."
            history.add_comment(
                tx.db, task=dependant.id, author="tasuki", body=note, created_at=tx.now
            )
            tx.event(dependant.id, "dependency_reopened", dependency=task.id)


def reconsider(tx: Transaction, task: Task) -> bool:
    """Look again at a task whose dependencies changed. Return False if it has already started."""
    question = questions.open_on(tx.db, task.id)
    if task.status is Status.TRIAGE:
        return True
    if task.status is Status.TODO:
        settle(tx, task)
    elif task.status is Status.READY or (
        question and question.kind is QuestionKind.DEPENDENCY_CANCELLED
    ):
        requeue(tx, task)
    else:
        return False
    return True


def requeue(tx: Transaction, task: Task, delay: float = 0, **changes: Any) -> None:
    """Send a task back to wait for its turn."""
    due = max(task.start_at or 0, tx.now + int(delay * 1000))
    move(tx, task, Status.TODO, wake_at=due if due > tx.now else None, **changes)
    settle(tx, tx.task(task.id))


def settle(tx: Transaction, task: Task) -> None:
    """Release a task in `todo` if nothing holds it back. Only `done` releases."""
    if cancelled := links.in_state(tx.db, task.id, Status.CANCELLED):
        names = some(
            [f"#{other} ({one_line(tx.task(other).title, 40)})" for other in cancelled[:6]]
        )
        ask(
            tx,
            task,
            QuestionKind.DEPENDENCY_CANCELLED,
            f"It comes after {names}, which was cancelled. Go on without?",
        )
    elif task.hold or task.wake_at or links.in_state(tx.db, task.id, links.OPEN, limit=1):
        return
    elif task.config.ask:
        ask(tx, task, QuestionKind.APPROVAL, task.config.ask)
    else:
        move(tx, task, Status.READY)


def ask(
    tx: Transaction,
    task: Task,
    kind: QuestionKind,
    text: Text,
    *,
    choices: Sequence[str] | None = None,
    subject: str | None = None,
    expires_at: int | None = None,
) -> None:
    """Open a question, and stop the task for it. A run that is slow, or waits for a permission, goes on."""
    if kind in (QuestionKind.PAUSED, QuestionKind.APPROVAL):
        move(tx, task, Status.REVIEW)
    elif kind not in (QuestionKind.SLOW, QuestionKind.PERMISSION):
        move(tx, task, task.status if task.status.stopped else Status.BLOCKED)
    question = questions.insert(
        tx.db,
        task=task.id,
        run=tx.actor.id if tx.actor and tx.actor.task == task.id else None,
        kind=kind,
        subject=subject,
        text=str(text),
        message=as_message(text),
        choices=CHOICES[kind] if choices is None else tuple(choices),
        created_at=tx.now,
        expires_at=expires_at,
    )
    tx.event(task.id, "asked", question=question, kind=kind)


def close_question(
    tx: Transaction, task: Task, choice: str | None = None, note: str | None = None
) -> None:
    if question := questions.open_on(tx.db, task.id):
        questions.close(tx.db, question.id, tx.now, choice, note)
        answer = {"choice": choice} if choice else {}
        tx.event(
            task.id,
            "answered" if choice or note else "withdrawn",
            question.run,
            question=question.id,
            **answer,
        )
        _mark_workflow_changed(tx, task)


def _mark_workflow_changed(tx: Transaction, task: Task) -> None:
    if task.step:
        tx.changed_workflows.add(task.owner)
