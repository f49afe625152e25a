"""Keeps a workflow's root in line with its steps: it pauses, reports failed checks or ends."""

from functools import partial

from tasuki.board import budgets
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.send_back import send_back
from tasuki.board.workflows.steps import (
    failed_checks,
    failure_report,
    last_run,
    rework_target,
    workflow_state,
)
from tasuki.domain.history import Question
from tasuki.domain.messages import Message, Text, one_of, readable
from tasuki.domain.runs import Run
from tasuki.domain.states import CHOICES, Cap, QuestionKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line
from tasuki.store import questions

_FAILURE_LENGTH = 400  # Each check gets this many characters in the question's first line.


def update_workflow_roots(tx: Transaction) -> None:
    """Bring the roots in line with their steps. Every verb ends with this."""
    while tx.changed_workflows:
        root = tx.task(tx.changed_workflows.pop())
        if root.status.ended or root.hold:
            continue

        state = workflow_state(tx, root)
        question = questions.open_on(tx.db, root.id)
        if state.failed_checks:
            _handle_failed_checks(tx, root)
        elif state.offered:
            _pause(tx, root, state.offered, question)
        elif state.status is not root.status or question:
            transitions.move(tx, root, state.status)


def _pause(
    tx: Transaction, root: Task, offered: tuple[str, ...], open_question: Question | None
) -> None:
    """Ask which step is next, unless that is already being asked."""
    choices = (*offered, *CHOICES[QuestionKind.PAUSED])
    if open_question and open_question.choices == choices:
        return
    question = Message("questions.paused", steps=one_of(offered))
    transitions.ask(tx, root, QuestionKind.PAUSED, question, choices=choices)


def _handle_failed_checks(tx: Transaction, root: Task) -> None:
    """Send the work back to be fixed automatically, or ask one question about all the failures."""
    checks = failed_checks(tx, root.id)
    first = checks[0]
    runs = {check.id: last_run(tx, check) for check in checks}
    can_send_back = rework_target(tx, first) is not None

    # A check that only had nothing to run gives an agent nothing to fix.
    fixable = [check for check in checks if not runs[check.id].facts.missing]
    fixes_automatically = tx.workflow(root).auto and can_send_back and bool(fixable)
    if fixes_automatically and budgets.meter(tx, first, Cap.ROUNDS).left >= 1:
        budgets.use(tx, first, Cap.ROUNDS)
        send_back(tx, fixable[0], "The checks failed.", logs=failure_report(tx, fixable))
        return

    failures = list(dict.fromkeys(_describe_failure(run) for run in runs.values()))
    report = failure_report(tx, checks)
    if fixes_automatically:
        question = Message("questions.checks_still_fail", failures=failures, report=report)
    else:
        question = Message("questions.checks_failed", failures=failures, report=report)
    choices = list(CHOICES[QuestionKind.CHECK_FAILED])
    if not can_send_back:
        choices.remove("fix")
    transitions.ask(tx, first, QuestionKind.CHECK_FAILED, question, choices=choices)


def _describe_failure(run: Run) -> Text:
    shorten = partial(one_line, length=_FAILURE_LENGTH)
    if run.error_message:
        return readable(run.error_message.with_texts(shorten), shorten(run.error or ""))
    return shorten(run.summary)
