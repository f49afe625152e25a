"""Converts the status, runs, comments and events of a task of Hermes Kanban."""

import json
from dataclasses import replace
from typing import Any

from tasuki.domain.imported import ImportedComment, ImportedEvent, ImportedHistory, ImportedRun
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import PERSON, key
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, Status
from tasuki.domain.text import one_line
from tasuki.store.hermes_database import Rows

Row = dict[str, Any]

_STATUSES = {
    "triage": Status.TRIAGE,
    "blocked": Status.BLOCKED,
    "review": Status.REVIEW,
    "done": Status.DONE,
}
_OUTCOMES = {
    "completed": Outcome.COMPLETED,
    "review_requested": Outcome.COMPLETED,
    "blocked": Outcome.BLOCKED,
    "scheduled": Outcome.BLOCKED,
    "crashed": Outcome.CRASHED,
    "stale": Outcome.CRASHED,
    "timed_out": Outcome.TIMED_OUT,
    "rate_limited": Outcome.RATE_LIMITED,
    "changes_requested": Outcome.CHANGES_REQUESTED,
    "reclaimed": Outcome.CANCELLED,
}
# These columns mean nothing in Tasuki. They are kept in the task's `hermes:imported` event.
_HERMES_ONLY_COLUMNS = (
    "created_by",
    "idempotency_key",
    "workspace_kind",
    "workspace_path",
    "branch_name",
    "model_override",
    "skills",
    "status",
)
_ADDED_RUN_ID = -2  # No run of Hermes has this id.
_LONGEST_SUMMARY = 400
_LATEST_TIME = 10**11  # This is in seconds. A larger number is probably in milliseconds.


def read(task: Row, related: dict[str, Rows]) -> ImportedHistory:
    """Return the history of a task, without attachments. `related` has its rows in each table."""
    status = _status(task)
    runs = _runs(task, related["task_runs"], status)
    comments = [_comment(row) for row in related["task_comments"]]

    created_at = _milliseconds(task["created_at"])
    events = [_event(row) for row in related["task_events"]]
    leftovers = {name: task[name] for name in _HERMES_ONLY_COLUMNS if task.get(name)}
    events.append(ImportedEvent("hermes:imported", leftovers, created_at))

    return ImportedHistory(
        status=status,
        question=str(_question(task, runs, status)),
        assignee=key(task.get("assignee") or "") or None,
        created_at=created_at,
        ended_at=_milliseconds(task.get("completed_at") or 0) or max(event.at for event in events),
        archived=task["status"] == "archived",
        comments=comments,
        runs=runs,
        events=events,
    )


def _status(task: Row) -> Status:
    if task["status"] != "archived":
        return _STATUSES.get(task["status"], Status.TODO)
    if task.get("completed_at"):
        return Status.DONE
    return Status.CANCELLED


def _question(task: Row, runs: list[ImportedRun], status: Status) -> Text:
    """Return what the task asks the person, in case it is blocked or in review."""
    last = Ending(Outcome.FAILED)
    if runs:
        last = runs[-1].ending
    if last.outcome is not Outcome.BLOCKED and task.get("last_failure_error"):
        return str(task["last_failure_error"])
    return last.summary or last.error or Message("hermes.how_to_continue", status=status)


def _runs(task: Row, rows: Rows, status: Status) -> list[ImportedRun]:
    """Convert the runs. The task's `result` becomes the report of the run that completed it."""
    completing_row = None
    for row in rows:
        if row.get("outcome") == "completed":
            completing_row = row
    if status is Status.DONE and not completing_row:  # A person completed it without a run.
        at = task.get("completed_at") or task["created_at"]
        completing_row = {
            "id": _ADDED_RUN_ID,
            "outcome": "completed",
            "started_at": at,
            "ended_at": at,
        }
        rows = [*rows, completing_row]

    runs = []
    for row in rows:
        report = ""
        if row is completing_row:
            report = task.get("result") or ""
        started_at = _milliseconds(row["started_at"])
        ended_at = _milliseconds(row.get("ended_at") or 0) or started_at
        profile = row.get("profile") or PERSON
        runs.append(ImportedRun(row["id"], profile, _ending(row, report), started_at, ended_at))
    return runs


def _ending(run: Row, report: str) -> Ending:
    """Convert a run's outcome. If Tasuki has another name for it, the error tells the original."""
    hermes_outcome = run.get("outcome")
    if hermes_outcome:
        outcome = _OUTCOMES.get(hermes_outcome, Outcome.FAILED)
        note = Message("hermes.ended_as", outcome=hermes_outcome)
    else:
        outcome = Outcome.CANCELLED
        note = Message("hermes.was_running")

    error = run.get("error") or None
    if not isinstance(error, str | None):
        raise TypeError(f"{error!r} is no text")
    summary = run.get("summary") or one_line(report, _LONGEST_SUMMARY)
    ending = Ending(outcome, summary, _json_object(run.get("metadata")), report)
    if outcome == hermes_outcome:
        return replace(ending, error=error)
    return replace(ending, error=Message("text.sentences", parts=[note, error]))


def _comment(row: Row) -> ImportedComment:
    return ImportedComment(f"hermes:{row['author']}", row["body"], _milliseconds(row["created_at"]))


def _event(row: Row) -> ImportedEvent:
    at = _milliseconds(row["created_at"])
    data = _json_object(row["payload"])
    return ImportedEvent(f"hermes:{row['kind']}", data, at, row.get("run_id"))


def _milliseconds(seconds: int) -> int:
    if not 0 <= seconds < _LATEST_TIME:
        raise ValueError(f"{seconds} is no time")
    return int(seconds * 1000)


def _json_object(text: str | None) -> dict[str, Any]:
    """Return the JSON object in a text. Anything else is kept under the key `value`."""
    try:
        value = json.loads(text or "{}", parse_constant=str)
        json.dumps(value, ensure_ascii=False).encode()  # This fails on half of a character.
    except (ValueError, RecursionError):
        return {"value": text}
    if isinstance(value, dict):
        return value
    return {"value": value}
