"""Asks a person when an agent needs a permission, and keeps the answer as a grant."""

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.errors import NotFound
from tasuki.domain.history import Question
from tasuki.domain.messages import Message
from tasuki.domain.permissions import Grant, Permission
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Task
from tasuki.store import grants, questions


@writes
def request_permission(tx: Transaction, run_id: int, permission: Permission) -> bool | None:
    """Return whether a person has allowed this. Until they have decided, ask and return None."""
    run = require_active_run(tx, run_id)
    if run.verdict or len(permission.target.encode()) > tx.limits.text:
        return False

    task = tx.task(run.task)
    grant = grants.find(tx.db, _grantee(tx, task), permission, task.id)
    if grant:
        if grant.task and grant.allowed:
            # The person allowed it only once.
            grants.delete(tx.db, grant.id)
        return grant.allowed

    if not is_asking_permission(tx, task.id):
        # A task has one question at a time, and it may be asking about its slow run.
        transitions.close_question(tx, task)
        question = Message("permissions.question", profile=run.profile, request=permission.message)
        subject = grants.subject_for(permission)
        transitions.ask(tx, task, QuestionKind.PERMISSION, question, subject=subject)
    return None


@reads
def is_asking_permission(tx: Transaction, task_id: int) -> bool:
    question = questions.open_on(tx.db, task_id)
    return question is not None and question.kind is QuestionKind.PERMISSION


def answer_permission(tx: Transaction, task: Task, question: Question, choice: str) -> None:
    """Store a person's answer as a grant.

    `deny` holds for the rest of the task, so that an agent that asks again disturbs nobody.
    """
    only_for_task: int | None = task.id
    if choice == "always":
        only_for_task = None
    subject = question.subject or ""
    grants.insert(tx.db, _grantee(tx, task), subject, only_for_task, allowed=choice != "deny")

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
