"""An agent wants a right that it lacks, and a person decides."""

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
    """What a person has decided. None while the question is open."""
    run = require_active_run(tx, run_id)
    if run.verdict or len(permission.target.encode()) > tx.limits.text:
        return False
    if grant := grants.find(tx.db, _grantee(tx, tx.task(run.task)), permission, run.task):
        if grant.task and grant.allowed:  # it was for once
            grants.delete(tx.db, grant.id)
        return grant.allowed
    if not is_asking_permission(tx, run.task):
        task = tx.task(run.task)
        transitions.close_question(tx, task)  # that it is slow
        transitions.ask(
            tx,
            task,
            QuestionKind.PERMISSION,
            Message("permissions.question", profile=run.profile, request=permission.message),
            subject=grants.subject_for(permission),
        )
    return None


@reads
def is_asking_permission(tx: Transaction, task_id: int) -> bool:
    question = questions.open_on(tx.db, task_id)
    return bool(question and question.kind is QuestionKind.PERMISSION)


def answer_permission(tx: Transaction, task: Task, question: Question, choice: str) -> None:
    """`deny` holds for the task, so that asking again costs the person nothing."""
    scope = None if choice == "always" else task.id
    grants.insert(
        tx.db, _grantee(tx, task), question.subject or "", scope, allowed=choice != "deny"
    )
    if task.status is not Status.RUNNING:
        transitions.requeue(tx, task, failures=0)


@reads
def list_grants(tx: Transaction, source: str) -> list[Grant]:
    return grants.standing(tx.db, source)


@writes
def revoke_grants(tx: Transaction, source: str, only: int | None = None) -> list[Grant]:
    found = [grant for grant in list_grants(tx, source) if only in (None, grant.id)]
    if only is not None and not found:
        raise NotFound(f"That profile has no grant {only}. `tasuki profiles show NAME` lists them.")
    for grant in found:
        grants.delete(tx.db, grant.id)
    return found


def clear_task_grants(tx: Transaction, task: Task) -> None:
    grants.clear(tx.db, _grantee(tx, task), task.id)


def _grantee(tx: Transaction, task: Task) -> str:
    """The profile's file. Another repository's profile of the same name is a stranger."""
    profile = tx.profile(task)
    return profile.source if profile else ""
