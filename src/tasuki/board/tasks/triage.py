"""Turns an idea into work. The decomposer rewrites and assigns it, or splits it into subtasks.

A person may want to approve that proposal first.
"""

from tasuki.board.comments import add_comment
from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.runs.verdicts import record_verdict
from tasuki.board.tasks import transitions
from tasuki.board.tasks.assign import set_profile
from tasuki.board.tasks.cancel import cancel_together
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.inherited_sandbox import inherited_sandbox
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, QuestionKind
from tasuki.domain.tasks import Task, Triage
from tasuki.store import links, tasks

PROPOSAL = "proposal"  # This is the subject of the question that asks for approval.


@writes
def sharpen_idea(tx: Transaction, run_id: int, title: str, body: str, profile: Profile) -> None:
    """Rewrite an idea and give it to a profile. The original text is kept as a comment."""
    run = require_active_run(tx, run_id)
    task = tx.task(run.task)
    if _is_split(tx, task):
        raise Refused("subtasks.idea_already_split")
    if profile.name == task.assignee:
        raise Refused("subtasks.idea_needs_other_profile")

    needs_approval = task.config.triage is Triage.APPROVE
    summary = f"For {profile.name}: {title}"
    record_verdict(tx, run_id, Ending(Outcome.DELEGATED, summary, needs_approval=needs_approval))

    original = Message("subtasks.original_idea", title=task.title, body=tasks.body(tx.db, task.id))
    add_comment(tx, task.id, str(original).strip(), run_id)
    edit_task(tx, task.id, title=title, body=body, sandbox=inherited_sandbox(tx, run))
    set_profile(tx, tx.task(task.id), profile.without_sandbox_exemption())


def ask_for_approval(tx: Transaction, task: Task, handoff: Ending) -> None:
    """Show a person what the decomposer proposes: subtasks, or else the rewritten task."""
    subtasks = transitions.subtasks_on_hold(tx, task.id)
    if subtasks:
        lines = [_describe_subtask(tx, subtask) for subtask in subtasks]
        question = Message("questions.proposed_subtasks", summary=handoff.summary, subtasks=lines)
        transitions.ask(tx, task, QuestionKind.APPROVAL, question, subject=PROPOSAL)
        return

    body = tasks.body(tx.db, task.id)
    question = Message("questions.proposed_task", id=task.id, summary=handoff.summary, body=body)
    transitions.ask(
        tx, task, QuestionKind.APPROVAL, question, choices=["approve", "cancel"], subject=PROPOSAL
    )


def answer_proposal(tx: Transaction, task: Task, *, approved: bool) -> None:
    """Start the proposed subtasks, or cancel them so that the next run can propose others."""
    subtasks = transitions.subtasks_on_hold(tx, task.id)
    if approved:
        for subtask in subtasks:
            transitions.release(tx, subtask)
    else:
        for subtask in subtasks:
            links.delete(tx.db, task.id, subtask.id)
        cancel_together(tx, subtasks)
    transitions.requeue(tx, tx.task(task.id), failures=0)


def _is_split(tx: Transaction, task: Task) -> bool:
    if not links.dependencies(tx.db, task.id):
        return False
    return any(not subtask.status.ended for subtask in tasks.parts(tx.db, task.id))


def _describe_subtask(tx: Transaction, subtask: Task) -> Message:
    params = {"id": subtask.id, "assignee": subtask.assignee, "title": subtask.title}
    dependency_ids = links.dependencies(tx.db, subtask.id)
    if not dependency_ids:
        return Message("subtasks.proposed", **params)
    after = [Message("subtasks.after", id=dependency_id) for dependency_id in dependency_ids]
    return Message("subtasks.proposed_with_dependencies", after=after, **params)
