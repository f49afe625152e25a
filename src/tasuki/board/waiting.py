"""What a task waits for, in one line, and the questions that stand in its way."""

from tasuki.board.claims import Scene
from tasuki.board.connection import Transaction
from tasuki.domain import times
from tasuki.domain.history import Question
from tasuki.domain.states import CHOICES, Ask, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import either, one_line, some
from tasuki.store import links, questions, runs


def shown_question(tx: Transaction, task: Task) -> Question | None:
    """Its own; or for a root, and for a red check that shares a question, that of a step."""
    if task.status.ended:
        return None
    own = questions.open_on(tx.db, task.id)
    if own or not (task.workflow or (task.step and task.status is Status.BLOCKED)):
        return own
    among = [
        step for step in tx.steps(task.owner).values() if task.workflow or (step.orders.suite and step.status.stopped)
    ]
    asked = [question for step in among if (question := questions.open_on(tx.db, step.id))]
    return min(asked, key=lambda question: (question.kind is Ask.SLOW, question.id), default=None)


def in_the_way(tx: Transaction, task_id: int) -> list[Question]:
    """Every question that has to be answered before a task can be done, and those about its slow runs."""
    task = tx.task(task_id)
    if task.status.ended:
        return []
    found = questions.in_the_way(tx.db, task.id)
    if task.step and task.status is not Status.RUNNING:
        found += filter(None, [shown_question(tx, task), questions.open_on(tx.db, task.owner)])
    for part in [task, *tx.steps(task.id).values()]:
        obstacle = Scene(tx).obstacle(part) if part.status is Status.READY and part.runner else None
        if obstacle and obstacle.meter and (question := questions.open_about(tx.db, obstacle.meter.subject)):
            found.append(question)
    return list(dict.fromkeys(found))


def waiting(scene: Scene, task: Task, *, dispatching: bool) -> str | None:
    tx = scene.tx
    if task.status.ended:
        return None
    if (question := shown_question(tx, task)) and question.kind is not Ask.SLOW:
        return f"for you: {_wanted(question)}"
    if task.status is Status.TRIAGE and not task.runner:
        return "for you: assign it, or give it to the decomposer"
    if task.held and not task.step:
        approving = task.part_of and tx.task(task.part_of).status is Status.REVIEW
        return f"for you to approve #{task.part_of}" if approving else f"for the run of #{task.part_of} to end"
    if task.workflow:
        return _for_steps(scene, task, dispatching)
    if task.status is Status.RUNNING:
        run = runs.live_of(tx.db, task.id)
        assert run
        if run.lease and run.lease_until < tx.now:
            return f"for a heartbeat from {run.profile}, which is overdue"
        unattended = not run.lease and not run.pid and not dispatching
        return "for a dispatcher, to finish its run" if unattended else f"for its run ({run.profile})"
    if task.status is Status.BLOCKED:
        return "for the other checks to end"
    if dependencies := links.in_state(tx.db, task.id, links.OPEN, limit=4):
        return "for " + ", ".join(f"#{other}" for other in dependencies[:3]) + (" and more" if dependencies[3:] else "")
    if task.held:
        return f"for #{task.owner} to start" if tx.task(task.owner).held else "for your word"
    if task.wake_at and task.wake_at > tx.now:
        return f"until {times.local(task.wake_at)}" + (f", for attempt {task.failures + 1}" if task.failures else "")
    if not task.runner:
        return "for a person, or a claim"
    if obstacle := scene.obstacle(task):
        return obstacle.waits
    return "for a free slot" if dispatching else "for a dispatcher"


def _wanted(question: Question) -> str:
    if question.kind is Ask.PAUSED:
        return either([choice for choice in question.choices if choice not in CHOICES[Ask.PAUSED]])
    if question.kind is Ask.INPUT:
        return one_line(question.text, 80)
    return f"{either(question.choices)} ({one_line(question.text, 80)})"


def _for_steps(scene: Scene, root: Task, dispatching: bool) -> str:
    steps = scene.tx.steps(root.id)
    if running := [name for name, step in steps.items() if step.status is Status.RUNNING]:
        return f"for {some(running)}"
    unfinished = [step for step in steps.values() if not step.status.ended and not step.held]
    first = min(unfinished, key=lambda step: step.status is not Status.READY)
    return f"{waiting(scene, first, dispatching=dispatching)} ({first.step})"
