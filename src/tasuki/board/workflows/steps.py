"""Look-ups about the steps of a workflow."""

from tasuki.board.transaction import Transaction
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import key
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import clip
from tasuki.store import questions, runs
from tasuki.workflows.advance import StepState, WorkflowState, advance


def rework_target(tx: Transaction, task: Task, named: str | None = None) -> str | None:
    """`named` is any earlier step that does work, or its profile."""
    if not task.step:
        return None
    workflow = tx.workflow(tx.task(task.owner))
    if not named:
        return workflow.rework_target(task.step)
    steps, workers = tx.steps(task.owner), workflow.workers_before(task.step)
    known = {key(steps[name].assignee or name): name for name in workers} | {
        key(name): name for name in workers
    }
    if key(named) not in known:
        raise Invalid(unknown("earlier_step", named, workers))
    return known[key(named)]


_LOG_IN_QUESTION = 6000


def workflow_state(tx: Transaction, root: Task) -> WorkflowState:
    states = {
        name: StepState(
            step.status,
            bool(step.hold),
            step.status.stopped and bool(questions.open_on(tx.db, step.id)),
        )
        for name, step in tx.steps(root.id).items()
    }
    return advance(tx.workflow(root), states)


def failed_checks(tx: Transaction, root: int) -> list[Task]:
    """The check steps that are stopped by their own result, and have no other question."""
    stopped = [
        step
        for step in tx.steps(root).values()
        if step.config.suite and step.status is Status.BLOCKED
    ]
    return [step for step in stopped if not questions.open_on(tx.db, step.id)]


def failure_report(tx: Transaction, red: list[Task]) -> str:
    reports = []
    for step in red:
        run = runs.latest(tx.db, step.id)
        assert run
        log = clip(
            runs.report(tx.db, run.id),
            _LOG_IN_QUESTION,
            f"`tasuki logs {step.id}` has it all",
            log=True,
        )
        reports.append(f"## {step.step} (#{step.id})\n\n{log}")
    return "\n\n".join(reports)
