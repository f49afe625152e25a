"""Tasks, runs, questions and events as the JSON that every front door shows."""

from typing import Any

from tasuki.board.read.waiting import shown_question, waiting_reason
from tasuki.board.runs.admission import Admission
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.history import Question
from tasuki.domain.memory import Note
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line
from tasuki.domain.times import iso
from tasuki.store import history, links, listings, questions, runs, tasks
from tasuki.store.listings import Filter

Document = dict[str, Any]


@reads
def show_task(tx: Transaction, task_id: int) -> Document:
    task = tx.task(task_id)
    [document] = outlines_of(tx, [task])
    parts = tasks.parts(tx.db, task.id)
    own_runs = runs.of_task(tx.db, task.id)
    return document | {
        "body": tasks.body(tx.db, task.id),
        "run": task.config.command,
        "model": task.config.model,
        "skills": list(task.config.skills),
        "issue": task.config.issue,
        "needs": list(task.config.needs),
        "checks": list(task.config.checks),
        "workflow": tx.workflow(task).name if task.workflow else None,
        "steps": [_step(tx, part) for part in parts if part.step],
        "rounds": _rounds(tx, task),
        "subtasks": [part.id for part in parts if not part.step],
        "comments": [
            {
                "author": comment.author,
                "body": comment.body,
                "created_at": iso(comment.created_at),
                "run": comment.run,
            }
            for comment in history.comments(tx.db, task.id)
        ],
        "answers": [
            {"task": asked.task, "kind": asked.kind, "question": one_line(asked.text, 300)}
            | {"choice": asked.choice, "note": asked.note, "answered_at": iso(asked.closed_at)}
            for part in [task, *(part for part in parts if part.step)]
            for asked in questions.answered(tx.db, part.id)
        ],
        "attachments": [
            {
                "name": file.name,
                "size": file.size,
                "created_at": iso(file.created_at),
                "run": file.run,
            }
            for file in history.attachments(tx.db, task.id)
        ],
        "runs": [run_document(run) | {"report": runs.report(tx.db, run.id)} for run in own_runs],
    }


@reads
def list_tasks(
    tx: Transaction, wanted: Filter, limit: int | None, offset: int = 0
) -> tuple[list[Document], int]:
    """With the number of tasks that come after them."""
    found = listings.find(tx.db, wanted, limit, offset)
    more = (
        sum(listings.count(tx.db, wanted).values()) - offset - len(found)
        if len(found) == limit
        else 0
    )
    return outlines_of(tx, found), max(more, 0)


@reads
def get_outlines(tx: Transaction, ids: list[int]) -> list[Document]:
    return outlines_of(tx, [tx.task(task) for task in ids])


@reads
def list_inbox(tx: Transaction, limit: int | None = None, offset: int = 0) -> list[Document]:
    """The tasks that ask, each with its question."""
    return get_outlines(tx, [question.task for question in questions.inbox(tx.db, limit, offset)])


@reads
def list_events(
    tx: Transaction, task_id: int | None, after: int = 0, limit: int = 1000
) -> list[Document]:
    """Of the board, or of a task and its steps."""
    among = (
        None
        if task_id is None
        else [tx.task(task_id).id, *(step.id for step in tx.steps(task_id).values())]
    )
    return [
        vars(event) | {"at": iso(event.at)} for event in history.events(tx.db, among, after, limit)
    ]


def run_document(run: Run) -> Document:
    names = (
        "id",
        "profile",
        "runner",
        "outcome",
        "summary",
        "error",
        "activity",
        "tree",
        "host",
        "pid",
    )
    return {
        name: getattr(run, name) for name in (*names, "tokens", "cost_usd", "cost_estimated")
    } | {
        "metadata": run.shown_metadata,
        "denied": list(run.denied),
        "started_at": iso(run.started_at),
        "ended_at": iso(run.ended_at),
    }


def note_document(note: Note) -> Document:
    return vars(note) | {
        "tenant": note.tenant or None,
        "repo": note.repo or None,
        "written_at": iso(note.written_at),
    }


def outlines_of(tx: Transaction, found: list[Task]) -> list[Document]:
    admission = Admission(tx)
    return [_outline(admission, task) for task in found]


def _outline(admission: Admission, task: Task) -> Document:
    tx = admission.tx
    workspace = tx.workspace(task.workspace)
    question = shown_question(tx, task)
    reason = waiting_reason(admission, task)
    return {
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "waiting": str(reason) if reason else None,
        "waiting_reason": reason.to_json() if reason else None,
        "assignee": task.assignee,
        "priority": task.priority,
        "tenant": task.tenant,
        "key": task.key,
        "after": sorted(
            {
                other
                for first in transitions.entry_tasks(tx, task)
                for other in links.after(tx.db, first.id)
            }
        ),
        "fleet": task.fleet,
        "part_of": task.part_of,
        "step": task.step,
        "workspace": {
            "kind": workspace.kind,
            "path": tx.path_of(workspace),
            "host": workspace.host or workspace.anchor or None,
            "branch": workspace.branch,
            "repo": workspace.repo,
        },
        "question": question and _question(question),
        "archived": task.archived,
        "start_at": iso(task.start_at),
        "created_at": iso(task.created_at),
        "ended_at": iso(task.ended_at),
    }


def _question(question: Question) -> Document:
    return {
        "id": question.id,
        "task": question.task,
        "kind": question.kind,
        "text": question.text,
        **question.message.to_json(),
        "choices": list(question.choices),
        "asked_at": iso(question.created_at),
    }


def _rounds(tx: Transaction, root: Task) -> list[Document]:
    """Who did what. Each time that work is sent back, a new round begins."""
    steps = {step.id: step.step for step in tx.steps(root.id).values()}
    rounds: list[Document] = [{"sent_back": None, "runs": []}] if steps else []
    for event in history.events(tx.db, list(steps), 0, 10_000) if steps else []:
        if event.kind == "rework":
            rounds.append({"sent_back": event.data | {"to": steps[event.task]}, "runs": []})
        elif event.kind == "run_started" and event.run:
            run = tx.run(event.run)
            facts = {
                "id": run.id,
                "profile": run.profile,
                "outcome": run.outcome,
                "summary": run.summary,
            }
            rounds[-1]["runs"].append(facts | {"step": steps[event.task]})
    return rounds


def _step(tx: Transaction, step: Task) -> Document:
    run = runs.latest(tx.db, step.id) if step.status.ended or step.status.stopped else None
    last = {"outcome": run and run.outcome, "summary": run and run.summary}
    return {
        "id": step.id,
        "step": step.step,
        "status": step.status,
        "assignee": step.assignee,
    } | last
