"""A person stops, reopens or closes work."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

from tasuki.board import moves, permits, steps
from tasuki.board.connection import Transaction
from tasuki.board.runs import stop
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.profiles import quota
from tasuki.domain.states import Ask, Status
from tasuki.domain.tasks import Task
from tasuki.store import links, listings, meters, questions, tasks
from tasuki.store.listings import Filter


def cancel(tx: Transaction, task_id: int) -> None:
    """With everything that is part of it. A workflow cannot do without a step, so a step takes its workflow along."""
    task = tx.task(task_id)
    done = task.status is Status.DONE
    members = [tx.task(member) for member in tasks.family(tx.db, task.id if done else task.owner)]
    if done and all(member.status.ended for member in members):
        raise Refused(f"#{task.id} is already done.")
    cancel_all(tx, members)


def finish(tx: Transaction, root: Task) -> None:
    """End a workflow as done, without the steps that are left."""
    moves.move(tx, root, Status.DONE)
    cancel_all(tx, [tx.task(member) for member in tasks.family(tx.db, root.id)])


def retry(tx: Transaction, task_id: int) -> None:
    """Run a task again with fresh attempts and no standing refusals, without waiting out a back-off or a quota."""
    task = tx.task(task_id)
    if task.status is Status.RUNNING and not task.workflow:
        raise Refused(f"#{task.id} is running. Cancel it first to start it again.")
    if task.parked and not task.status.ended:
        moves.release(tx, task)
        return
    if task.held and not task.step and not task.parked and not task.status.stopped:
        raise Refused(f"#{task.id} has only been proposed. It starts through #{task.part_of}.")
    for member in [task, *tx.steps(task.id).values()]:  # the subtasks that were cancelled along with it
        for part in map(tx.task, links.in_state(tx.db, member.id, Status.CANCELLED)):
            if member.status is Status.CANCELLED and part.part_of == member.id and not part.held:
                retry(tx, part.id)
    if not task.workflow and not task.step:
        if task.status is Status.REVIEW and moves.held_parts(tx, task.id):
            raise Refused(f"#{task.id} has proposed subtasks. Answer approve or changes.")
        if task.status is Status.TRIAGE and not task.runner:
            raise Refused(f"#{task.id} is an idea that nobody has taken up. `tasuki assign {task.id} decomposer` does.")
        _again(tx, task)
        return
    root = tx.task(task.owner)
    left = [step for step in tx.steps(root.id).values() if step.status is Status.CANCELLED]
    if root.status.ended:
        moves.move(tx, root, Status.TODO)
        for step in left:  # all at once, so that none sees a cancelled step before it
            moves.write_status(tx, step, Status.TODO, failures=0)
        for step in left:
            moves.tell_dependants(tx, step, Status.TODO)
            moves.reconsider(tx, tx.task(step.id))
    if task.step and task.status is Status.DONE:
        steps.rework(tx, task, None)
        return
    among = [tx.task(task.id)] if task.step else tx.steps(root.id).values()
    stalled = [step for step in among if step.status in (Status.BLOCKED, Status.REVIEW, Status.READY) or step.wake_at]
    if not stalled and not left:
        raise Refused(f"#{task.id} has nothing to retry. To run a step that is done again, retry it by its own id.")
    for step in stalled:
        _again(tx, step)


def matching(tx: Transaction, wanted: Filter) -> list[int]:
    """For a verb in bulk. A workflow that matches stands for its steps."""
    if wanted.fleet is not None and not tasks.any_in_fleet(tx.db, wanted.fleet, list(Status)):
        raise NotFound(f"There is no fleet {wanted.fleet}. `tasuki show ID` names a task's fleet.")
    found = listings.find(tx.db, wanted)
    roots = {task.id for task in found if task.workflow}
    return sorted(task.id for task in found if not (task.step and task.owner in roots))


def cancel_many(tx: Transaction, wanted: Filter) -> list[int]:
    found = matching(tx, wanted)
    members = {member for task in found for member in tasks.family(tx.db, tx.task(task).owner)}
    cancel_all(tx, [tx.task(member) for member in sorted(members)])
    return found


def to_retry(tx: Transaction, wanted: Filter) -> list[int]:
    """A task whose agent has asked something wants an answer: it would only be paid to ask again."""

    def asks(task: int) -> bool:
        parts = [task, *(step.id for step in tx.steps(task).values())]
        open_ = filter(None, (questions.open_on(tx.db, part) for part in parts))
        return any(question.kind in (Ask.INPUT, Ask.PERMISSION) for question in open_)

    return [task for task in matching(tx, wanted) if not asks(task)]


def retry_many(tx: Transaction, wanted: Filter) -> list[int]:
    found = to_retry(tx, wanted)
    for task in in_running_order(tx, found):
        if tx.task(task).status in wanted.statuses:  # retrying one can set another going
            retry(tx, task)
    return found


def in_running_order(tx: Transaction, ids: Sequence[int]) -> list[int]:
    """Sort tasks so that each comes after all that it waits for, directly or through other tasks."""
    graph: dict[int, list[int]] = {}
    unvisited = [tx.task(task).id for task in sorted(set(ids), reverse=True)]
    while unvisited:
        task = unvisited.pop()
        if task not in graph:
            graph[task] = links.awaited_by(tx.db, task)
            unvisited += graph[task]
    chosen = set(ids)
    return [task for task in TopologicalSorter(graph).static_order() if task in chosen]


def _again(tx: Transaction, task: Task) -> None:
    if task.by_agent and task.runner:
        meters.pause(tx.db, quota(task.runner, tx.profile(task)), 0)
        permits.forget_answers(tx, task)
    moves.close_question(tx, task, "retry")
    moves.requeue(tx, task, failures=0, held=False)


def cancel_all(tx: Transaction, members: list[Task]) -> None:
    unfinished = [member for member in members if not member.status.ended]
    for member in unfinished:  # all at once, so that none of them asks about another
        moves.write_status(tx, member, Status.CANCELLED)
    for member in unfinished:
        stop(tx, member)
        moves.tell_dependants(tx, member, Status.CANCELLED)
