"""Tells a check that the sandbox made fail from one that is really red.

A refusal alone proves nothing, because many tools send telemetry and work well without it. But no
agent can fix a missing database, so it should not be paid to try again and again.
"""

import re

from tasuki.board.transaction import Transaction
from tasuki.domain.runs import Run
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.domain.states import GRANT_CHOICES, Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.store import questions, runs

# Times, counts, ids and the names of temporary files differ between two runs of the same check.
_WORD = re.compile(r"\S+")
_DIGIT = re.compile(r"\d")


def failed_because_of_sandbox(tx: Transaction, task: Task, run: Run) -> bool:
    """Say whether a person should be asked for a grant, in place of another automatic fix.

    That is so if the failure names a refused service of the user's, or if a fix has left both the
    failure and a refusal as they were. What the person has chosen not to grant counts no more.
    """
    if not run.refused:
        return False
    refused = set(run.refused) - _declined(tx, task)
    failure = _failure_text(tx, task, run)
    if any(_is_service_named_in(access, failure) for access in refused):
        return True

    earlier_runs = [other for other in runs.of_task(tx.db, task.id) if other.id < run.id]
    if not earlier_runs or earlier_runs[-1].outcome is not Outcome.CHECK_FAILED:
        return False
    previous = earlier_runs[-1]
    if refused.isdisjoint(previous.refused):
        return False
    return _lasting_words(failure) == _lasting_words(_failure_text(tx, task, previous))


def _declined(tx: Transaction, task: Task) -> set[SandboxAccess]:
    declined: set[SandboxAccess] = set()
    for member in [task, *tx.steps(task.owner).values()]:
        for question in questions.answered(tx.db, member.id):
            if question.choice not in GRANT_CHOICES:
                declined.update(question.access)
    return declined


def _failure_text(tx: Transaction, task: Task, run: Run) -> str:
    if task.kind is TaskKind.CHECK:
        return runs.report(tx.db, run.id)
    return run.error or ""  # The report of other work is the agent's own.


def _is_service_named_in(access: SandboxAccess, failure: str) -> bool:
    if access.kind is AccessKind.PORT:
        return bool(re.search(rf"\b{re.escape(access.target)}\b", failure))
    is_socket = access.is_path and (".sock" in access.target or "/.s." in access.target)
    return is_socket and access.target.rpartition("/")[2] in failure


def _lasting_words(failure: str) -> set[str]:
    return {word for word in _WORD.findall(failure) if not _DIGIT.search(word)}
