"""Starts a manual step when a person asks for it."""

from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Hold
from tasuki.store import questions, runs


@writes
def start_step(tx: Transaction, root_id: int, name: str, files: str | None = None) -> None:
    """A person asks for a step or a group, and so for the manual steps before it.

    A workflow that is done takes it up again only if its `files` are no longer those that the step ran on.
    """
    root = tx.task(tx.task(root_id).owner)
    if not root.workflow:
        raise Refused(f"#{root.id} is not a workflow, so it has no step {name!r}.")
    workflow, steps = tx.workflow(root), tx.steps(root.id)
    named = workflow.named(name)
    if root.status.ended:
        latest = [
            runs.latest(tx.db, steps[wanted].id)
            for wanted in named
            if steps[wanted].status is Status.DONE
        ]
        if len(latest) == len(named) and all(run and files in (None, run.tree) for run in latest):
            return
        if (
            any(step.status is not Status.DONE for step in steps.values())
            or root.status is not Status.DONE
        ):
            raise Refused(f"#{root.id} is {root.status}. `tasuki retry {root.id}` reopens it.")
        transitions.move(tx, root, Status.TODO, workflow=tx.freeze(workflow.in_hand()))
    transitions.close_question(tx, root, name)
    tx.changed_workflows.add(root.id)
    for step in steps.values():
        question = questions.open_on(tx.db, step.id)
        if (
            step.config.suite
            and question
            and QuestionKind.CHECK_FAILED in (question.kind, question.subject)
        ):
            transitions.close_question(
                tx, step
            )  # asked anew, with all the logs, if a check is still red afterwards
    for wanted in dict.fromkeys([*workflow.before(*named), *named]):
        step = tx.task(steps[wanted].id)
        question = questions.open_on(tx.db, step.id)
        repeatable = step.rules.judges_files  # safe to run twice: it looks at the files first
        if step.status.stopped and not (
            repeatable
            and (not question or question.kind in (QuestionKind.FAILED, QuestionKind.MANUAL))
        ):
            raise Refused(
                f"The step {wanted} (#{step.id}) needs your answer first: `tasuki show {step.id}`."
            )
        if (
            step.hold
            or step.status.stopped
            or (repeatable and step.status is Status.DONE and wanted in named)
        ):
            transitions.requeue(tx, step, hold=Hold.NONE, failures=0)
