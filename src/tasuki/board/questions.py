"""What each answer to a question does."""

from tasuki.board import budgets
from tasuki.board.comments import add_comment
from tasuki.board.permissions import answer_permission
from tasuki.board.runs.by_hand import record_manual_run
from tasuki.board.runs.lifecycle import extend_run
from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import cancel_task, finish_workflow
from tasuki.board.tasks.conflicts import add_resolver
from tasuki.board.tasks.landings import waive_checks
from tasuki.board.tasks.triage import PROPOSAL, answer_proposal
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.board.workflows.send_back import send_back
from tasuki.board.workflows.start_step import start_step
from tasuki.board.workflows.steps import (
    failed_checks,
    failure_report,
    rework_target,
    workflow_state,
)
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.history import Question
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, QuestionKind, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import either, folded
from tasuki.store import links, questions, runs, tasks


@writes
def answer_question(
    tx: Transaction,
    task_id: int,
    choice: str | None = None,
    note: str | None = None,
    *,
    to: str | None = None,
    resolver: Profile | None = None,
    asked: int | None = None,
) -> int:
    """Return the task that asked. `to` is the step that changes go back to, if not the usual one.

    `asked` is the question that the person saw: an answer must not land on one that has taken its place.
    """
    question = find_open_question(tx, task_id, choice)
    if asked not in (None, question.id):
        raise Refused("questions.replaced", id=question.task)
    task = tx.task(question.task)
    tx.limits.check_text("answer", f"{choice or ''}{note or ''}")
    if to and not (
        folded(choice or "") in ("changes", "fix")
        and (task.workflow or task.config.ask or task.config.suite)
    ):
        raise Invalid("--to names the step that `changes` or `fix` sends a workflow back to.")
    choice, note = _understood(
        tx, task, question, (choice or "").strip(), (note or "").strip() or None
    )
    transitions.close_question(tx, task, choice, note)

    match question.kind, choice:
        case QuestionKind.INPUT, _:
            transitions.requeue(tx, task, failures=0)
        case QuestionKind.PERMISSION, str(decision):
            answer_permission(tx, task, question, decision)
            if note:  # as a comment it also reaches a run that goes on
                add_comment(tx, task.id, note)
        case _, "cancel" | "abort" if (
            question.kind is not QuestionKind.PAUSED or choice == "cancel"
        ):
            cancel_task(tx, task.id)
        case QuestionKind.PAUSED, "finish":
            finish_workflow(tx, task)
        case QuestionKind.PAUSED, "changes":
            _change_workflow(tx, task, f"The person asked for changes:\n\n{note}", to)
        case QuestionKind.PAUSED, str(name):
            if note:  # as a comment it reaches every step
                add_comment(tx, task.id, note)
            start_step(tx, task.id, name)
        case QuestionKind.SLOW, _:
            extend_run(tx, task)
        case QuestionKind.CAP, _:
            budgets.raise_cap(tx, task, question.subject or "")
            transitions.requeue(tx, task)
        case QuestionKind.DEPENDENCY_CANCELLED, _:
            for dependency in links.in_state(tx.db, task.id, Status.CANCELLED):
                links.delete(tx.db, task.id, dependency)
                tx.event(task.id, "unlinked", after=dependency)
            transitions.requeue(tx, task)
        case QuestionKind.APPROVAL, _ if question.subject == PROPOSAL:
            answer_proposal(tx, task, approved=choice == "approve")
        case _ if needs_resolver(task, choice):
            add_resolver(tx, task, question, resolver, note)
        case _, "skip" if task.config.landing:
            waive_checks(tx, task)
        case QuestionKind.APPROVAL, "approve":
            record_manual_run(tx, task.id, _approved(tx, task, note))
        case QuestionKind.APPROVAL, _ if task.config.ask:
            send_back(tx, task, f"The person asked for changes:\n\n{note}", to)
        case QuestionKind.MANUAL, _:
            _continue(tx, task, QuestionKind(question.subject or ""), note)
        case _, "manual":
            again = task.config.suite or _runs_again(tx, task, question.kind)
            then = "it then runs again" if again else "your work then counts as this task's result"
            workspace = tx.workspace(task.workspace)
            place = " on ".join(filter(None, [tx.path_of(workspace), workspace.host]))
            where = f"Fix it by hand in {place}, and continue: {then}."
            transitions.ask(tx, task, QuestionKind.MANUAL, where, subject=question.kind)
        case _, "skip":
            for red in failed_checks(tx, task.owner) if task.config.suite else [task]:
                _skip(tx, red, note)
        case _, "fix" if task.config.suite:
            report = failure_report(tx, failed_checks(tx, task.owner))
            send_back(
                tx,
                task,
                f"The checks failed. {f'The person adds: {note}' if note else ''}\n\n{report}",
                to,
            )
        case _:  # retry, fix or changes: the next briefing has the answer
            transitions.requeue(tx, task, failures=0)
    return task.id


def needs_resolver(task: Task, choice: str | None) -> bool:
    return folded(choice or "") in ("resolve", *["fix"] * bool(task.config.landing))


@reads
def find_open_question(tx: Transaction, task_id: int, choice: str | None = None) -> Question:
    """A task's own question or, where the choice is only for one beneath it, that one."""
    task, typed = tx.task(task_id), folded(choice or "")
    own = questions.open_on(tx.db, task.id)
    if own and (own.kind is not QuestionKind.PAUSED or typed in own.choices):
        return own
    red_check = task.status is Status.BLOCKED  # it shares its sibling's question
    members = tasks.family(tx.db, task.owner if red_check else task.id)
    beneath = list(filter(None, (questions.open_on(tx.db, member) for member in members)))
    if own:
        beneath = [question for question in beneath if typed in question.choices] or [own]
    match beneath:
        case [only]:
            return only
        case []:
            raise Refused(
                f"#{task.id} is {task.status} and asks nothing. `tasuki inbox` lists the open questions."
            )
        case several:
            listed = ", ".join(f"#{question.task} ({question.kind})" for question in several)
            raise Refused(
                f"Several questions are open under #{task.id}: {listed}. Answer each by its own id."
            )


def _understood(
    tx: Transaction, task: Task, question: Question, typed: str, note: str | None
) -> tuple[str | None, str | None]:
    accepted = {
        *question.choices,
        *(tx.workflow(task).names() if question.kind is QuestionKind.PAUSED else ()),
    }
    choice = next((known for known in sorted(accepted) if folded(known) == folded(typed)), None)
    if question.kind is QuestionKind.INPUT and not choice:
        note = "\n\n".join(filter(None, [typed, note]))
        if not note:
            raise Invalid(f"#{task.id} needs an answer in words: {question.text}")
    elif not typed:
        raise Invalid(f"#{task.id} needs a choice: {either(question.choices)}.")
    elif not choice:
        raise Invalid(unknown("choice", typed, question.choices))
    elif choice == "changes" and not note and question.kind is not QuestionKind.INPUT:
        raise Invalid("questions.note_needed")
    return choice, note


def _change_workflow(tx: Transaction, root: Task, reason: str, to: str | None) -> None:
    upcoming = tx.steps(root.id)[workflow_state(tx, root).next_step or ""]
    if not rework_target(tx, upcoming):
        raise Refused(f"No step of #{root.id} has done work that could be changed.")
    send_back(tx, upcoming, reason, to)


def _approved(tx: Transaction, task: Task, note: str | None) -> Ending:
    """The agent's own words become the handoff, since an action may need them."""
    last = runs.latest(tx.db, task.id)
    if task.config.ask or not last or not last.summary.strip():
        return Ending(Outcome.COMPLETED, note or "Approved.")
    return Ending(Outcome.COMPLETED, last.summary, last.metadata, runs.report(tx.db, last.id))


def _skip(tx: Transaction, task: Task, note: str | None) -> None:
    last = runs.latest(tx.db, task.id)
    summary = f"Skipped by the person, so not known to pass. {note or ''}".strip()
    record_manual_run(tx, task.id, Ending(Outcome.SKIPPED, summary), last.tree if last else None)


def _runs_again(tx: Transaction, task: Task, cause: QuestionKind) -> bool:
    """A person who mends what kept a task from starting has not done the task."""
    last = runs.latest(tx.db, task.id)
    return bool(
        task.rules.reruns_after_manual_fix
        or cause is QuestionKind.CONFLICT
        or (last and last.facts.started is False)
    )


def _continue(tx: Transaction, task: Task, cause: QuestionKind, note: str | None) -> None:
    """The person's work stands in for the task's, except where only Tasuki's own run can show that it is done."""
    work = Ending(Outcome.COMPLETED, note or "Changed by hand.")
    target = rework_target(tx, task)
    if task.config.suite and target:
        send_back(tx, task, "")
        record_manual_run(tx, tx.steps(task.owner)[target].id, work)
    elif task.config.suite:
        for red in failed_checks(tx, task.owner):
            transitions.requeue(tx, red, failures=0)
    elif _runs_again(tx, task, cause):
        transitions.requeue(tx, task, failures=0)
    else:
        record_manual_run(tx, task.id, work)
