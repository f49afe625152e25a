"""Reopens earlier steps of a workflow."""

from tasuki.board.runs.lifecycle import stop_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.steps import rework_target
from tasuki.domain.states import Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import one_line
from tasuki.store import tasks


def send_back(tx: Transaction, step: Task, reason: str, to: str | None = None) -> None:
    """From a reviewer or a check, to the step that has to change something."""
    reopen_step(tx, tx.steps(step.owner)[rework_target(tx, step, to) or step.step or ""], reason)


def reopen_step(tx: Transaction, target: Task, reason: str | None) -> None:
    """Reopen a step and reset all behind it. Checks that were asked for stay asked for; other manual steps do not."""
    root = tx.task(target.owner)
    workflow, steps = tx.workflow(root), tx.steps(root.id)
    tasks.update_texts(tx.db, target.id, reason=reason and reason.strip())
    tx.event(
        target.id, "rework", by=tx.author, reason=one_line(" ".join((reason or "").split()), 300)
    )
    for name in [target.step or "", *workflow.behind(target.step or "")]:
        step, definition = tx.task(steps[name].id), workflow.step(name)
        held = step.id != target.id and definition.manual and (step.hold or not definition.check)
        stop_run(tx, step)
        transitions.requeue(tx, step, hold=Hold.MANUAL_STEP if held else Hold.NONE, failures=0)


def repeat_earlier_checks(tx: Transaction, step: Task) -> None:
    """The files changed, so the checks and commits before this step are taken again."""
    steps = tx.steps(step.owner)
    for name in tx.workflow(tx.task(step.owner)).before(step.step or ""):
        earlier = tx.task(steps[name].id)
        if earlier.status is Status.DONE and (earlier.rules.judges_files):
            transitions.requeue(tx, earlier)
