"""Simple look-ups of runs, transcripts, attachments and texts."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.history import Attachment
from tasuki.domain.runs import Entry, Run
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import frozen, history, listings, runs, tasks
from tasuki.workflows.definition import Workflow


@reads
def list_live_runs(tx: Transaction) -> list[Run]:
    return runs.live(tx.db)


@reads
def get_timeline(tx: Transaction, task_id: int) -> list[tuple[Task, list[Run]]]:
    """A workflow's steps, or else the task itself, with their runs."""
    parts = list(tx.steps(task_id).values()) or [tx.task(task_id)]
    return [(part, runs.of_task(tx.db, part.id)) for part in parts]


@reads
def runs_beneath(tx: Transaction, task_id: int) -> list[tuple[Task, Run]]:
    """Of a task and all that is part of it."""
    return [
        (part, run)
        for part in map(tx.task, tasks.family(tx.db, task_id))
        for run in runs.of_task(tx.db, part.id)
    ]


@reads
def workflows_in(tx: Transaction, repo: str) -> list[tuple[Task, Workflow]]:
    return [(root, tx.workflow(root)) for root in tasks.workflows_in(tx.db, repo, 200)]


@reads
def get_body(tx: Transaction, task_id: int) -> str:
    return tasks.body(tx.db, tx.task(task_id).id)


@reads
def get_report(tx: Transaction, run: int) -> str:
    return runs.report(tx.db, run)


@reads
def get_transcript(tx: Transaction, run: int, after: int = 0, limit: int = 2**62) -> list[Entry]:
    return runs.transcript(tx.db, run, after, limit)


@reads
def get_transcript_page(tx: Transaction, run: int, before: int, limit: int) -> list[Entry]:
    """The last entries before one."""
    return runs.transcript_page(tx.db, run, before, limit)


@reads
def list_attachments(tx: Transaction, task_id: int) -> list[Attachment]:
    """The latest of each name."""
    return list(
        {file.name: file for file in history.attachments(tx.db, tx.task(task_id).id)}.values()
    )


@reads
def get_attachment_content(tx: Transaction, attachment: int) -> bytes:
    return history.content(tx.db, attachment)


@reads
def count_by_profile(tx: Transaction) -> dict[tuple[str, str], int]:
    """The unfinished tasks, by profile and status."""
    return listings.count_by(
        tx.db, listings.Filter(tuple(state for state in Status if not state.ended)), "assignee"
    )


@reads
def passed_variables(tx: Transaction) -> list[str]:
    return frozen.variables(tx.db)
