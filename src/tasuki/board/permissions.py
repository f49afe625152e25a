"""Asks a person when an agent needs a permission, and keeps the answer as a grant."""

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.errors import NotFound
from tasuki.domain.history import Question
from tasuki.domain.messages import Message
from tasuki.domain.permissions import Grant, Permission
from tasuki.domain.profiles import Tool
from tasuki.domain.states import ALWAYS_ANY, CHOICES, QuestionKind, Status
from tasuki.domain.tasks import Task
from tasuki.store import grants, questions


@writes
def request_permission(
    tx: Transaction, run_id: int, permission: Permission, stem: str | None = None
) -> bool | None:
    """Return whether a person has allowed this. Until they have decided, ask and return None.

    `stem` is the beginning of a command, if the person may allow that with any arguments.
    """
    run = require_active_run(tx, run_id)
    if run.verdict or len(permission.target.encode()) > tx.limits.text:
        return False

    task = tx.task(run.task)
    grant = grants.find(tx.db, _grantee(tx, task), permission, task.id)
    if stem and not grant:
        grant = grants.find(tx.db, _grantee(tx, task), _with_any_arguments(stem), task.id)
    if grant:
        if grant.task and grant.allowed:
            # The person allowed it only once.
            grants.delete(tx.db, grant.id)
        return grant.allowed

    if not is_asking_permission(tx, task.id):
        # A task has one question at a time, and it may be asking about its slow run.
        transitions.close_question(tx, task)
        _ask(tx, task, run.profile, permission, stem)
    return None


def _ask(
    tx: Transaction, task: Task, profile: str, permission: Permission, stem: str | None
) -> None:
    request = permission.message
    question = Message("permissions.question", profile=profile, request=request)
    choices = list(CHOICES[QuestionKind.PERMISSION])
    if stem:
        question = Message(
            "permissions.question_with_stem", profile=profile, request=request, stem=stem
        )
        choices.insert(choices.index("deny"), ALWAYS_ANY)
    subject = grants.subject_for(permission)
    transitions.ask(tx, task, QuestionKind.PERMISSION, question, choices=choices, subject=subject)


@reads
def denial_note(tx: Transaction, task_id: int, permission: Permission) -> str:
    """Return what the person wrote when they last denied this to a task, or ""."""
    subject = grants.subject_for(permission)
    for question in reversed(questions.answered(tx.db, task_id)):
        if question.subject == subject and question.choice == "deny":
            return question.note or ""
    return ""


@reads
def is_asking_permission(tx: Transaction, task_id: int) -> bool:
    question = questions.open_on(tx.db, task_id)
    return question is not None and question.kind is QuestionKind.PERMISSION


def answer_permission(tx: Transaction, task: Task, question: Question, choice: str) -> None:
    """Store a person's answer as a grant.

    `deny` holds for the rest of the task, so that an agent that asks again disturbs nobody.
    """
    grantee = _grantee(tx, task)
    subject = _granted_subject(question, choice)
    if choice not in ("always", ALWAYS_ANY):
        grants.insert(tx.db, grantee, subject, task.id, allowed=choice != "deny")
        _go_on(tx, task)
        return

    grants.insert(tx.db, grantee, subject, None, allowed=True)
    _go_on(tx, task)
    for other in questions.asking_permission(tx.db):
        other_task = tx.task(other.task)
        if _granted_subject(other, choice) == subject and _grantee(tx, other_task) == grantee:
            transitions.close_question(tx, other_task, choice)
            _go_on(tx, other_task)


def _granted_subject(question: Question, choice: str) -> str:
    """Return what this choice would grant, in the form in which a grant is stored."""
    if choice == ALWAYS_ANY and choice in question.choices:
        return grants.subject_for(_with_any_arguments(question.message.params["stem"]))
    return question.subject or ""


def _with_any_arguments(stem: str) -> Permission:
    return Permission(stem, Tool.SHELL, any_arguments=True)


def _go_on(tx: Transaction, task: Task) -> None:
    """Start a stopped task again. A run that still waits sees the answer by itself."""
    if task.status is not Status.RUNNING:
        transitions.requeue(tx, task, failures=0)


@reads
def list_grants(tx: Transaction, source: str) -> list[Grant]:
    """List what the profile in the file `source` is always allowed to do."""
    return grants.standing(tx.db, source)


@writes
def revoke_grants(tx: Transaction, source: str, only: int | None = None) -> list[Grant]:
    """Delete and return all of a profile's standing grants, or the one whose id is `only`."""
    revoked = list_grants(tx, source)
    if only is not None:
        revoked = [grant for grant in revoked if grant.id == only]
        if not revoked:
            raise NotFound("permissions.grant_not_found", grant=only)

    for grant in revoked:
        grants.delete(tx.db, grant.id)
    return revoked


def clear_task_grants(tx: Transaction, task: Task) -> None:
    """Forget the answers that held only for this task."""
    grants.clear(tx.db, _grantee(tx, task), task.id)


def _grantee(tx: Transaction, task: Task) -> str:
    """Return the profile's file. Another repository's profile of that name must get no grant."""
    profile = tx.profile(task)
    if not profile:
        return ""
    return profile.source
