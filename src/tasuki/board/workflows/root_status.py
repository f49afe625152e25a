"""Keeps a workflow's root in line with its steps: it pauses, reports failed checks or ends."""

from tasuki.board import budgets
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.send_back import send_back
from tasuki.board.workflows.steps import (
    failed_checks,
    failure_report,
    rework_target,
    workflow_state,
)
from tasuki.domain.states import CHOICES, Cap, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import either, one_line
from tasuki.store import questions, runs


def update_workflow_roots(tx: Transaction) -> None:
    """Bring the roots in line with their steps. Every verb ends with this."""
    while tx.changed_workflows:
        root = tx.task(tx.changed_workflows.pop())
        if root.status.ended or root.hold:
            continue
        found = workflow_state(tx, root)
        question = questions.open_on(tx.db, root.id)
        if found.red:
            _report_failed_checks(tx, root)
        elif found.offered:
            choices = (*found.offered, *CHOICES[QuestionKind.PAUSED])
            if not question or question.choices != choices:
                transitions.ask(
                    tx,
                    root,
                    QuestionKind.PAUSED,
                    f"Paused. Next, on your word: {either(found.offered)}.",
                    choices=choices,
                )
        elif found.status is not root.status or question:
            transitions.move(tx, root, found.status)


def _report_failed_checks(tx: Transaction, root: Task) -> None:
    red = failed_checks(tx, root.id)
    latest = [run for step in red if (run := runs.latest(tx.db, step.id))]
    fixable = rework_target(tx, red[0])
    failing = [step for step, run in zip(red, latest, strict=True) if not run.facts.missing]
    text = " ".join(dict.fromkeys(one_line(run.summary, 400) for run in latest))
    if tx.workflow(root).auto and fixable and failing:
        if budgets.meter(tx, red[0], Cap.ROUNDS).left >= 1:
            budgets.use(tx, red[0], Cap.ROUNDS)
            send_back(tx, failing[0], f"The checks failed.\n\n{failure_report(tx, failing)}")
            return
        text += " The automatic fixes are used up (limits.rework_rounds)."
    choices = [
        choice for choice in CHOICES[QuestionKind.CHECK_FAILED] if fixable or choice != "fix"
    ]
    transitions.ask(
        tx,
        red[0],
        QuestionKind.CHECK_FAILED,
        f"{text}\n\n{failure_report(tx, red)}",
        choices=choices,
    )
