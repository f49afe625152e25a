"""Runs a task again."""

from tasuki.board.permissions import clear_task_grants
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.board.workflows.send_back import reopen_step
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import quota
from tasuki.domain.states import Status
from tasuki.domain.tasks import Hold, Task
from tasuki.store import links, meters


@writes
def retry_task(tx: Transaction, task_id: int) -> None:
    """Run a task again with fresh attempts and no standing refusals, without waiting out a back-off or a quota."""
    task = tx.task(task_id)
    if task.status is Status.RUNNING and not task.workflow:
        raise Refused(f"#{task.id} is running. Cancel it first to start it again.")
    if task.hold is Hold.IMPORTED and not task.status.ended:
        transitions.release(tx, task)
        return
    if task.hold in (Hold.PARENT_RUNNING, Hold.PROPOSED) and not task.status.stopped:
        raise Refused(f"#{task.id} has only been proposed. It starts through #{task.part_of}.")
    for member in [
        task,
        *tx.steps(task.id).values(),
    ]:  # the subtasks that were cancelled along with it
        for part in map(tx.task, links.in_state(tx.db, member.id, Status.CANCELLED)):
            if member.status is Status.CANCELLED and part.part_of == member.id and not part.hold:
                retry_task(tx, part.id)
    if not task.workflow and not task.step:
        if task.status is Status.REVIEW and transitions.held_parts(tx, task.id):
            raise Refused(f"#{task.id} has proposed subtasks. Answer approve or changes.")
        if task.status is Status.TRIAGE and not task.runner:
            raise Refused(
                f"#{task.id} is an idea that nobody has taken up. `tasuki assign {task.id} decomposer` does."
            )
        _run_again(tx, task)
        return
    root = tx.task(task.owner)
    left = [step for step in tx.steps(root.id).values() if step.status is Status.CANCELLED]
    if root.status.ended:
        transitions.move(tx, root, Status.TODO)
        for step in left:  # all at once, so that none sees a cancelled step before it
            transitions.write_status(tx, step, Status.TODO, failures=0)
        for step in left:
            transitions.tell_dependants(tx, step, Status.TODO)
            transitions.reconsider(tx, tx.task(step.id))
    if task.step and task.status is Status.DONE:
        reopen_step(tx, task, None)
        return
    among = [tx.task(task.id)] if task.step else tx.steps(root.id).values()
    stalled = [
        step
        for step in among
        if step.status in (Status.BLOCKED, Status.REVIEW, Status.READY) or step.wake_at
    ]
    if not stalled and not left:
        raise Refused(
            f"#{task.id} has nothing to retry. To run a step that is done again, retry it by its own id."
        )
    for step in stalled:
        _run_again(tx, step)


def _run_again(tx: Transaction, task: Task) -> None:
    if task.by_agent and task.runner:
        meters.pause(tx.db, quota(task.runner, tx.profile(task)), 0)
        clear_task_grants(tx, task)
    transitions.close_question(tx, task, "retry")
    transitions.requeue(tx, task, failures=0, hold=Hold.NONE)
