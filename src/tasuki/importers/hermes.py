"""A board of Hermes Kanban, as rows for ours."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.imported import ImportedComment, ImportedEvent, ImportedHistory, ImportedRun
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Text
from tasuki.domain.profiles import PERSON, Profile, key
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import TaskConfig, Triage
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.host import input_files
from tasuki.store import hermes_database
from tasuki.store.hermes_database import Rows

_OUTCOMES = {
    name: Outcome(name)
    for name in (
        "completed",
        "blocked",
        "crashed",
        "timed_out",
        "rate_limited",
        "changes_requested",
    )
}
_OUTCOMES |= {
    "review_requested": Outcome.COMPLETED,
    "scheduled": Outcome.BLOCKED,
    "reclaimed": Outcome.CANCELLED,
}
_OUTCOMES |= {"stale": Outcome.CRASHED}
_STATES = {name: Status(name) for name in ("triage", "blocked", "review", "done")}
# Hermes's own, and meaningless here; kept in the task's `hermes:imported` event.
_REST = (
    "created_by",
    "idempotency_key",
    "workspace_kind",
    "workspace_path",
    "branch_name",
    "model_override",
    "skills",
    "status",
)


class Reader:
    def __init__(
        self,
        path: Path,
        limits: Limits,
        profile: Callable[[str], Profile | None],
        blank: Callable[[str | None], NewTask],
    ) -> None:
        """`blank` drafts a task in a worktree of the given repository, or else in a scratch folder."""
        self._path, self._limits, self._profile, self._blank = (
            path.resolve(),
            limits,
            profile,
            blank,
        )
        self.unknown: set[str] = set()  # assignees
        self.notices: list[Text] = []

    def rows(self) -> Iterator[NewTask]:
        input_files.require_regular(self._path)
        tables = hermes_database.read(self._path)
        self._limits.check("batch", "batch", len(tables["tasks"]), "tasks")
        known = {task["id"] for task in tables["tasks"]}
        own: dict[str, dict[str, Rows]] = defaultdict(lambda: defaultdict(list))
        for table, rows in tables.items():
            for row in rows:
                row |= {
                    name: value.replace("\0", "\ufffd")
                    for name, value in row.items()
                    if isinstance(value, str)
                }
                if table != "tasks" and row.get("parent_id", next(iter(known), None)) in known:
                    own[row.get("task_id") or row["child_id"]][table].append(row)
        for task in tables["tasks"]:
            try:
                yield self._row(task, own[task["id"]])
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                raise Invalid(
                    f"Task {task['id']} is not as Hermes writes it ({error!r})."
                ) from None

    def _row(self, task: dict[str, Any], own: dict[str, Rows]) -> NewTask:
        status = _STATES.get(task["status"], Status.TODO)
        if archived := task["status"] == "archived":
            status = Status.DONE if task.get("completed_at") else Status.CANCELLED
        assignee = key(task.get("assignee") or "") or None
        profile = self._profile(assignee) if assignee else None
        self.unknown |= {assignee} if assignee and not profile else set()
        attempts = list(_attempts(task, own["task_runs"], status))
        files, missing = self._files(task["id"], own["task_attachments"])
        comments = [
            ImportedComment(f"hermes:{note['author']}", note["body"], _time(note["created_at"]))
            for note in own["task_comments"]
        ]
        happenings = [
            ImportedEvent(
                f"hermes:{event['kind']}",
                _object(event["payload"]),
                _time(event["created_at"]),
                event.get("run_id"),
            )
            for event in own["task_events"]
        ]
        created = _time(task["created_at"])
        happenings.append(
            ImportedEvent(
                "hermes:imported", {name: task[name] for name in _REST if task.get(name)}, created
            )
        )
        last = attempts[-1].ending if attempts else Ending(Outcome.FAILED)
        why = (
            (last.outcome is not Outcome.BLOCKED and task.get("last_failure_error"))
            or last.summary
            or last.error
        )
        past = ImportedHistory(
            status=status,
            question=str(why or "") or f"It was in {status} in Hermes. How should it go on?",
            assignee=assignee,
            created_at=created,
            ended_at=_time(task.get("completed_at") or 0) or max(event.at for event in happenings),
            archived=archived,
            comments=comments + [ImportedComment("tasuki", text, created) for text in missing],
            attempts=attempts,
            happenings=happenings,
            attachments=files,
        )
        after = tuple(f"hermes:{link['parent_id']}" for link in own["task_links"])
        draft = self._draft(task, status, None if status is Status.TRIAGE else profile)
        return replace(
            draft, source=f"Task {task['id']}", after_names=after, label=draft.key, history=past
        )

    def _draft(self, task: dict[str, Any], status: Status, profile: Profile | None) -> NewTask:
        title = one_line(" ".join(task["title"].split()), self._limits.title) or task["id"]
        whole = task["title"] * (len(task["title"]) > self._limits.title)
        return replace(
            self._placed(task),
            kind=TaskKind.TRIAGE if status is Status.TRIAGE else TaskKind.WORK,
            title=title,
            body="\n\n".join(filter(None, [whole, task.get("body")])),
            config=TaskConfig(
                triage=Triage.OFF if status is Status.TRIAGE else None,
                attempts=task.get("max_retries") or None,
                max_runtime=task.get("max_runtime_seconds") or None,
            ),
            profile=profile,
            priority=max(-(2**31) + 1, min(int(task.get("priority") or 0), 2**31 - 1)),
            key=f"hermes:{task['id']}",
            tenant=task.get("tenant") or None,
        )

    def _placed(self, task: dict[str, Any]) -> NewTask:
        """Until a worktree's task has run, its path is the user's own checkout, where it must not work."""
        kind, folder = task.get("workspace_kind"), Path(task.get("workspace_path") or "")
        if (
            kind == "worktree"
            and folder.is_absolute()
            and not (folder.name == task["id"] and folder.is_dir())
        ):
            with suppress(TasukiError):
                return self._blank(
                    str(folder.parent.parent if folder.name == task["id"] else folder)
                )
            folder = folder if folder.name == task["id"] else folder / ".worktrees" / task["id"]
        if kind not in ("dir", "worktree") or not folder.is_absolute():
            return self._blank(None)
        if not folder.is_dir():
            self.notices.append(f"Task {task['id']}: its folder {folder} is not there.")
        return replace(
            self._blank(None), workspace=WorkspaceRecord(WorkspaceKind.DIR, path=str(folder))
        )

    def _files(
        self, task: str, rows: Rows
    ) -> tuple[list[tuple[str, Callable[[], bytes]]], list[str]]:
        """Only from a task's own folder of attachments, so that a strange board cannot name any file of the user's."""
        files, missing = list[tuple[str, Callable[[], bytes]]](), []
        for row in rows:
            stored, beside = Path(row["stored_path"]), self._path.parent
            places = [
                stored,
                *(top / "attachments" / task / stored.name for top in (beside, beside / "kanban")),
            ]
            found = next(
                (
                    path
                    for path in map(Path.resolve, places)
                    if path.parent.name == task and path.is_file()
                ),
                None,
            )
            if (
                found
                and found.parent.parent.name == "attachments"
                and found.stat().st_size <= self._limits.attachment
            ):
                files.append((row["filename"], found.read_bytes))
            else:
                missing.append(
                    f"The attachment {stored} was not imported: it is missing, or past limits.attachment."
                )
                self.notices.append(f"Task {task}: {missing[-1]}")
        return files, missing


def _attempts(task: dict[str, Any], runs: Rows, status: Status) -> Iterator[ImportedRun]:
    """The task's `result` becomes the report of the run that completed it."""
    completed = [run for run in runs if run.get("outcome") == "completed"]
    if status is Status.DONE and not completed:
        at = task.get("completed_at") or task["created_at"]
        completed = [{"id": -2, "outcome": "completed", "started_at": at, "ended_at": at}]
        runs = [*runs, *completed]
    for run in runs:
        theirs = run.get("outcome")
        outcome = _OUTCOMES.get(theirs, Outcome.FAILED) if theirs else Outcome.CANCELLED
        note = (
            None
            if outcome == theirs
            else f"In Hermes it {f'ended as {theirs}' if theirs else 'was still running'}."
        )
        result = (task.get("result") or "") if completed and run is completed[-1] else ""
        ending = Ending(
            outcome,
            run.get("summary") or one_line(result, 400),
            _object(run.get("metadata")),
            result,
        )
        ending = replace(ending, error=" ".join(filter(None, [note, run.get("error")])) or None)
        began = _time(run["started_at"])
        yield ImportedRun(
            run["id"],
            run.get("profile") or PERSON,
            ending,
            began,
            _time(run.get("ended_at") or 0) or began,
        )


def _time(seconds: int) -> int:
    if not 0 <= seconds < 10**11:
        raise ValueError(f"{seconds} is no time")
    return int(seconds * 1000)


def _object(text: str | None) -> dict[str, Any]:
    value: Any = text
    with suppress(ValueError, RecursionError):
        value = json.loads(text or "{}", parse_constant=str)
        json.dumps(value, ensure_ascii=False).encode()
        return value if isinstance(value, dict) else {"value": value}
    return {"value": text}
