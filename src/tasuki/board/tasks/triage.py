"""An idea becomes work: sharpened and assigned, or split. A person may want to see that first."""

from tasuki.board.comments import add_comment
from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.runs.verdicts import record_verdict
from tasuki.board.tasks import transitions
from tasuki.board.tasks.assign import set_profile
from tasuki.board.tasks.cancel import cancel_together
from tasuki.board.tasks.edit import edit_task
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, QuestionKind
from tasuki.domain.tasks import Task, Triage
from tasuki.store import links, tasks

PROPOSAL = "proposal"  # the subject of its question


@writes
def sharpen_idea(tx: Transaction, run_id: int, title: str, body: str, profile: Profile) -> None:
    """The idea as it was typed stays in the comments."""
    task = tx.task(require_active_run(tx, run_id).task)
    if links.after(tx.db, task.id) and any(
        not part.status.ended for part in tasks.parts(tx.db, task.id)
    ):
        raise Refused("It has already been split.")
    if profile.name == task.assignee:
        raise Refused("Name the profile that is to do the work.")
    held = task.config.triage is Triage.APPROVE
    record_verdict(
        tx, run_id, Ending(Outcome.DELEGATED, f"For {profile.name}: {title}", needs_approval=held)
    )
    add_comment(
        tx,
        task.id,
        f"The idea, as it was given: {task.title}\n\n{tasks.body(tx.db, task.id)}".strip(),
        run_id,
    )
    edit_task(tx, task.id, title=title, body=body)
    set_profile(tx, tx.task(task.id), profile)


def ask_for_approval(tx: Transaction, task: Task, handoff: Ending) -> None:
    if not (parts := transitions.held_parts(tx, task.id)):
        how = f"`tasuki edit {task.id}` and `tasuki assign {task.id}` change it."
        text = f"{handoff.summary}\n\n{tasks.body(tx.db, task.id)}\n\n{how}"
        transitions.ask(
            tx, task, QuestionKind.APPROVAL, text, choices=["approve", "cancel"], subject=PROPOSAL
        )
        return
    lines = [
        f"#{part.id} {part.assignee}: {part.title}"
        + "".join(f", after #{other}" for other in links.after(tx.db, part.id))
        for part in parts
    ]
    transitions.ask(
        tx, task, QuestionKind.APPROVAL, "\n".join([handoff.summary, "", *lines]), subject=PROPOSAL
    )


def answer_proposal(tx: Transaction, task: Task, *, approved: bool) -> None:
    """A graph that is not approved is dropped, and the next run proposes another."""
    parts = transitions.held_parts(tx, task.id)
    if approved:
        for part in parts:
            transitions.release(tx, part)
    else:
        for part in parts:
            links.delete(tx.db, task.id, part.id)
        cancel_together(tx, parts)
    transitions.requeue(tx, tx.task(task.id), failures=0)
