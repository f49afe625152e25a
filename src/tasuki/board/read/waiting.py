"""What a task waits for, in one line, and the questions that stand in its way."""

from tasuki.board.hosts import place_run
from tasuki.board.runs.admission import Admission
from tasuki.board.transaction import Transaction, reads
from tasuki.domain import times
from tasuki.domain.history import Question
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.messages import Message
from tasuki.domain.states import CHOICES, QuestionKind, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import either, one_line, some
from tasuki.store import links, questions, runs, schedules, tasks


def shown_question(tx: Transaction, task: Task) -> Question | None:
    """Its own; or for a root, and for a red check that shares a question, that of a step."""
    if task.status.ended:
        return None
    own = questions.open_on(tx.db, task.id)
    if own or not (task.workflow or (task.step and task.status is Status.BLOCKED)):
        return own
    among = [
        step
        for step in tx.steps(task.owner).values()
        if task.workflow or (step.config.suite and step.status.stopped)
    ]
    asked = [question for step in among if (question := questions.open_on(tx.db, step.id))]
    return min(
        asked, key=lambda question: (question.kind is QuestionKind.SLOW, question.id), default=None
    )


@reads
def blocking_questions(tx: Transaction, task_id: int) -> list[Question]:
    """Every question that has to be answered before a task can be done, and those about its slow runs."""
    task = tx.task(task_id)
    if task.status.ended:
        return []
    found = questions.in_the_way(tx.db, task.id)
    if task.step and task.status is not Status.RUNNING:
        found += filter(None, [shown_question(tx, task), questions.open_on(tx.db, task.owner)])
    for part in [task, *tx.steps(task.id).values()]:
        obstacle = (
            Admission(tx).obstacle(part) if part.status is Status.READY and part.runner else None
        )
        if (
            obstacle
            and obstacle.meter
            and (question := questions.open_about(tx.db, obstacle.meter.subject))
        ):
            found.append(question)
    return list(dict.fromkeys(found))


@reads
def needs_dispatcher(tx: Transaction) -> bool:
    """Some task will stay as it is until a dispatcher runs, and none does."""
    if tx.dispatching:
        return False
    unattended = any(not run.lease and not run.pid for run in runs.live(tx.db))
    return bool(
        unattended
        or tasks.next_wake(tx.db)
        or schedules.next_due(tx.db)
        or next(tasks.lanes(tx.db), None)
    )


@reads
def is_at_rest(tx: Transaction, task_id: int) -> bool:
    """It has ended, or cannot go on without a person."""
    return tx.task(task_id).status.ended or any(
        asked.kind is not QuestionKind.SLOW for asked in blocking_questions(tx, task_id)
    )


def waiting_reason(admission: Admission, task: Task) -> Message | None:
    tx = admission.tx
    if task.status.ended:
        return None
    if (question := shown_question(tx, task)) and question.kind is not QuestionKind.SLOW:
        return Message("waiting.answer", what=_wanted(question))
    if task.status is Status.TRIAGE and not task.runner:
        return Message("waiting.assignment")
    if task.hold is Hold.IMPORTED:
        return Message("waiting.imported")
    if task.hold is Hold.PROPOSED:
        return Message("waiting.approval", id=task.part_of)
    if task.hold is Hold.PARENT_RUNNING:
        return Message("waiting.parent_run", id=task.part_of)
    if task.workflow:
        return _for_steps(admission, task)
    if task.status is Status.RUNNING:
        return _for_its_run(tx, task)
    if task.status is Status.BLOCKED:
        return Message("waiting.other_checks")
    if dependencies := links.in_state(tx.db, task.id, links.OPEN, limit=4):
        names = ", ".join(f"#{other}" for other in dependencies[:3])
        return (
            Message("waiting.many_dependencies", names=names)
            if dependencies[3:]
            else Message("waiting.others", names=names)
        )
    if task.hold:
        return (
            Message("waiting.workflow_start", id=task.owner)
            if tx.task(task.owner).hold
            else Message("waiting.request")
        )
    if task.wake_at and task.wake_at > tx.now:
        until = Message("waiting.start_time", time=times.local(task.wake_at))
        return (
            Message("waiting.next_attempt", until=until, n=task.failures + 1)
            if task.failures
            else until
        )
    if not task.runner:
        return Message("waiting.person")
    if obstacle := admission.obstacle(task):
        return obstacle.waits
    return Message("waiting.free_slot") if tx.dispatching else Message("waiting.dispatcher")


def _for_its_run(tx: Transaction, task: Task) -> Message:
    run = runs.live_of(tx.db, task.id)
    assert run
    if run.lease and run.lease_until < tx.now:
        return Message("waiting.heartbeat", profile=run.profile)
    if run.host == UNPLACED:
        place = place_run(tx, run.id)
        return Message("waiting.node") if place.hosts else place.lack
    if (
        tx.db.shared
        and tx.is_here(run.host)
        and not (run.lease or run.pid or tx.is_present(run.host))
    ):
        return Message("waiting.dispatcher_to_finish")
    if (
        tx.db.shared
        and not run.lease
        and not tx.is_present(run.host)
        and (run.doubted or not run.pid)
    ):
        return Message("waiting.absent_host", host=run.host)
    if not run.lease and not run.pid and not tx.dispatching:
        return Message("waiting.dispatcher_to_finish")
    return Message("waiting.run", profile=run.profile)


def _wanted(question: Question) -> str:
    if question.kind is QuestionKind.PAUSED:
        return either(
            [choice for choice in question.choices if choice not in CHOICES[QuestionKind.PAUSED]]
        )
    if question.kind is QuestionKind.INPUT:
        return one_line(question.text, 80)
    return f"{either(question.choices)} ({one_line(question.text, 80)})"


def _for_steps(admission: Admission, root: Task) -> Message:
    steps = admission.tx.steps(root.id)
    if running := [name for name, step in steps.items() if step.status is Status.RUNNING]:
        return Message("waiting.others", names=some(running))
    unfinished = [step for step in steps.values() if not step.status.ended and not step.hold]
    first = min(unfinished, key=lambda step: step.status is not Status.READY)
    return Message("waiting.step", waits=waiting_reason(admission, first), step=first.step)
