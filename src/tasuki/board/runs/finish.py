"""How a run ends, and what each outcome does to its task."""

from itertools import takewhile

from tasuki.board import budgets
from tasuki.board.comments import post_reply
from tasuki.board.permissions import is_asking_permission
from tasuki.board.runs.late_writes import require_live_run
from tasuki.board.runs.lifecycle import close_run
from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import finish_workflow
from tasuki.board.tasks.triage import ask_for_approval
from tasuki.board.transaction import Transaction, writes
from tasuki.board.workflows.send_back import repeat_earlier_checks, send_back
from tasuki.domain import times
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import PERSON, Access, quota
from tasuki.domain.runs import QUOTA_TIMEOUT, RETRIED, Ending, Run, backoff, quota_pause
from tasuki.domain.states import Cap, Outcome, QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import count
from tasuki.store import meters, questions, runs, tasks


@immutable
class WorkspaceFindings:
    """What the worker saw in the workspace."""

    tree: str | None = None
    changed: bool | None = None  # by this run
    untouched: bool = False  # the files are still those that the task started from


@writes
def finish_run(
    tx: Transaction, run_id: int, ending: Ending, findings: WorkspaceFindings | None = None
) -> None:
    findings = findings or WorkspaceFindings()
    run = require_live_run(tx, run_id)
    close_run(tx, run, ending, findings.tree)
    if run.stopping:
        return  # whoever stopped it has already moved the task
    task = tx.task(run.task)
    if findings.changed:
        budgets.clear(tx, task, Cap.IDLE)
    elif findings.changed is False and ending.outcome in (Outcome.COMPLETED, Outcome.CHECK_FAILED):
        budgets.use(tx, task, Cap.IDLE)

    match ending.outcome:
        case Outcome.COMPLETED if findings.untouched and _was_to_edit(tx, task, run):
            said = (
                f"{run.profile} reported success but changed no file. It said:\n\n{ending.summary}"
            )
            transitions.ask(tx, task, QuestionKind.APPROVAL, said)
        case Outcome.COMPLETED if run.runner and _was_to_route(tx, task):
            said = f"{run.profile} handed this to nobody, and holds it to be done. It said:\n\n{ending.summary}"
            transitions.ask(tx, task, QuestionKind.APPROVAL, said)
        case Outcome.COMPLETED | Outcome.SKIPPED:
            tasks.update_texts(tx.db, task.id, reason=None)
            transitions.move(tx, task, Status.DONE, failures=0)
            if task.kind is TaskKind.REPLY:
                post_reply(tx, task, run, ending)
            if task.config.landing and task.part_of:
                _finish_landed(tx, tx.task(task.part_of))
        case Outcome.CHECK_FAILED if task.config.landing:
            transitions.ask(tx, task, QuestionKind.CHECK_FAILED, ending.error or "")
        case Outcome.CHECK_FAILED if task.config.suite:
            transitions.move(
                tx, task, Status.BLOCKED
            )  # its workflow asks, once the other checks have ended
        case outcome if outcome in RETRIED or outcome is Outcome.STALE:
            _try_again(tx, task, run, ending)
        case Outcome.BLOCKED if ending.unanswered and is_asking_permission(tx, task.id):
            transitions.write_status(tx, task, Status.BLOCKED, still_asking=True)
        case Outcome.BLOCKED if ending.unanswered:  # the answer came as it was stopping
            transitions.requeue(tx, task)
        case Outcome.BLOCKED:
            transitions.ask(
                tx,
                task,
                QuestionKind.INPUT,
                ending.question or ending.summary,
                choices=ending.choices,
                subject=ending.subject,
            )
        case Outcome.CHANGES_REQUESTED:
            budgets.use(tx, task, Cap.ROUNDS)
            reason = f"{run.profile} asked for changes:\n\n{ending.summary}\n\n{ending.report}"
            send_back(tx, task, reason, ending.facts.to)
        case Outcome.RATE_LIMITED:
            _wait_for_quota(tx, task, run, ending)
        case Outcome.UNREPORTED:
            said = f"{run.profile} ended without a verdict. {ending.error or ''}\n\nIts last message:\n\n{ending.summary}"
            transitions.ask(tx, task, QuestionKind.APPROVAL, said)
        case Outcome.DELEGATED if ending.needs_approval:
            ask_for_approval(tx, task, ending)
        case Outcome.DELEGATED:
            transitions.requeue(tx, task, failures=0)
        case Outcome.CAPPED:
            if not (ending.cap and budgets.ask_once(tx, task, budgets.meter(tx, task, ending.cap))):
                transitions.requeue(tx, task)
        case Outcome.CONFLICT:
            transitions.ask(tx, task, QuestionKind.CONFLICT, ending.error or "")
        case _:
            said = str(ending.error or f"The run ended as {ending.outcome}.")
            transitions.ask(
                tx, task, QuestionKind.FAILED, said + f"\n\nIt ran on {run.host}." * tx.db.shared
            )


def _finish_landed(tx: Transaction, root: Task) -> None:
    """A paused workflow has nothing left to do, unless its files have changed since."""
    question, workspace = questions.open_on(tx.db, root.id), tx.workspace(root.workspace)
    if question and question.kind is QuestionKind.PAUSED and workspace.landed == workspace.saved:
        finish_workflow(tx, root)


def _was_to_route(tx: Transaction, task: Task) -> bool:
    routes = task.rules.must_delegate
    return bool(routes) and not any(
        part.status is Status.DONE for part in tasks.parts(tx.db, task.id)
    )


def _was_to_edit(tx: Transaction, task: Task, run: Run) -> bool:
    profile = tx.profile(task)
    return bool(
        run.runner and profile and profile.access is Access.EDIT and task.rules.must_change_files
    )


def _try_again(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    failures = task.failures + 1
    red = ending.outcome is Outcome.CHECK_FAILED
    if failures >= (task.config.attempts or tx.limits.attempts) or (red and run.profile == PERSON):
        text = f"{ending.error}\n\nTasuki gave up after {count(failures, 'attempt')}."
        transitions.ask(tx, task, QuestionKind.CHECK_FAILED if red else QuestionKind.FAILED, text)
    elif ending.outcome is Outcome.STALE:
        if task.step:
            repeat_earlier_checks(tx, task)
        transitions.requeue(tx, task, failures=failures)
    else:
        transitions.requeue(tx, task, 0 if red else backoff(failures), failures=failures)


def _wait_for_quota(tx: Transaction, task: Task, run: Run, ending: Ending) -> None:
    answered = max(
        (question.closed_at or 0 for question in questions.answered(tx.db, task.id)), default=0
    )
    refusals = takewhile(
        lambda other: other.outcome is Outcome.RATE_LIMITED and other.started_at >= answered,
        reversed(runs.of_task(tx.db, task.id)),
    )
    since = min((other.ended_at or tx.now for other in refusals), default=tx.now)
    patience_ends = since + QUOTA_TIMEOUT * 1000
    if tx.now >= patience_ends:
        transitions.ask(
            tx,
            task,
            QuestionKind.FAILED,
            f"{run.runner} has been out of quota since {times.local(since)}: {ending.error}",
        )
        return
    guess = tx.now + int(quota_pause((tx.now - since) / 1000) * 1000)
    reset = ending.reset_at if ending.reset_at and ending.reset_at > tx.now else guess
    meters.pause(tx.db, quota(run.runner or "", tx.profile(task)), min(reset, patience_ends))
    transitions.requeue(tx, task)
