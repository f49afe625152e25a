"""Gathers everything that a briefing is written from."""

from tasuki.board.read.handoffs import Handoff, handoffs_of
from tasuki.board.read.records import list_attachments
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.history import Attachment, Comment, Question
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Entry, Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.store import history, links, questions, runs, tasks


@immutable
class BriefingData:
    """All that a briefing is written from."""

    owner: Task  # the task whose title and body state the goal
    goal: str  # that body
    body: str  # a step's own
    context: tuple[Task, str] | None  # the goal that it serves, with its body
    slot: str | None
    reason: str
    handoffs: list[Handoff]
    more_dependencies: list[int]
    runs: list[Run]
    last_actions: list[Entry]  # if the last run was cut off by its quota
    answers: list[Question]
    comments: list[Comment]
    attachments: list[Attachment]


@reads
def get_briefing_data(tx: Transaction, task_id: int, most: int = 60) -> BriefingData:
    task = tx.task(task_id)
    owner = tx.task(task.owner)
    sources = [
        *(step.id for step in steps_before(tx, task_id)),
        *links.in_state(tx.db, task.id, Status.DONE),
    ]
    above = tx.task(owner.part_of) if owner.part_of else None
    thread = above if task.kind is TaskKind.REPLY else None
    context = (
        tx.task(above.owner)
        if above and (thread or owner.config.reads or task.kind is TaskKind.RESOLVE)
        else None
    )
    sources = list(dict.fromkeys([*sources, *owner.config.reads, *([thread.id] if thread else [])]))
    handoffs = [handoff for source in sources[:most] for handoff in handoffs_of(tx, source)]
    both = list(dict.fromkeys([owner.id, task.id]))
    members = [*(handoff.task.id for handoff in handoffs), *([thread.id] if thread else []), *both]
    ended = [run for run in runs.of_task(tx.db, task.id) if run.outcome]
    cut_off = ended and ended[-1].outcome is Outcome.RATE_LIMITED
    return BriefingData(
        owner=owner,
        goal=tasks.body(tx.db, owner.id),
        body=tasks.body(tx.db, task.id) if task.step else "",
        context=(context, tasks.body(tx.db, context.id)) if context else None,
        slot=tx.task(task.top).config.slot,
        reason=tasks.reason(tx.db, task.id),
        handoffs=handoffs,
        more_dependencies=sources[most:],
        runs=ended,
        last_actions=runs.last_actions(tx.db, task.id, 40) if cut_off else [],
        answers=questions.answered(tx.db, task.id),
        comments=_comments(tx, task),
        attachments=list(
            dict.fromkeys(file for member in members for file in list_attachments(tx, member))
        ),
    )


def steps_before(tx: Transaction, task_id: int) -> list[Task]:
    task = tx.task(task_id)
    if not task.step:
        return []
    steps = tx.steps(task.owner)
    return [
        steps[name]
        for name in tx.workflow(tx.task(task.owner)).before(task.step)
        if steps[name].status is Status.DONE
    ]


@reads
def unseen_comments(tx: Transaction, run_id: int, seen: int) -> list[Comment]:
    """The comments that others have made on a run's task since it started, after the one numbered `seen`."""
    run = tx.run(run_id)
    made = _comments(tx, tx.task(run.task))
    return [
        note
        for note in made
        if note.id > seen and note.created_at >= run.started_at and note.run != run.id
    ]


def _comments(tx: Transaction, task: Task) -> list[Comment]:
    """A step also gets those on its workflow, and a reply those that it is to join."""
    thread = task.part_of if task.kind is TaskKind.REPLY and task.part_of else task.owner
    made = (note for member in {thread, task.id} for note in history.comments(tx.db, member))
    return sorted(made, key=lambda note: note.id)
