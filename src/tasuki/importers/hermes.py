"""Turns the tasks on a board of Hermes Kanban into new tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.board.tasks.new_task import NewTask
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.imported import ImportedComment, ImportedHistory
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Profile
from tasuki.domain.states import Status
from tasuki.domain.task_input import TaskInput
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import TaskConfig, Triage
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.host import input_files
from tasuki.importers import hermes_history
from tasuki.importers.hermes_history import Row
from tasuki.store import hermes_database
from tasuki.store.hermes_database import Rows

_LARGEST_PRIORITY = 2**31 - 1


class Reader:
    """Reads one board. Afterwards it has the notices, and the assignees that are not profiles."""

    def __init__(self, path: Path, limits: Limits, builder: TaskBuilder) -> None:
        self._path = path.resolve()
        self._limits = limits
        self._builder = builder
        self.unknown_assignees: set[str] = set()
        self.notices: list[Text] = []

    def new_tasks(self) -> Iterator[NewTask]:
        input_files.require_regular(self._path)
        tables = hermes_database.read(self._path)
        self._limits.check("batch", "batch", len(tables["tasks"]), "tasks")
        _replace_nul_characters(tables)
        related_rows = _group_by_task(tables)

        for task in tables["tasks"]:
            try:
                yield self._new_task(task, related_rows[task["id"]])
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                raise Invalid("hermes.malformed_task", id=task["id"], problem=repr(error)) from None

    def _new_task(self, task: Row, related: dict[str, Rows]) -> NewTask:
        history = hermes_history.read(task, related)
        history = self._with_attachments(history, task, related["task_attachments"])
        profile = self._profile(history.assignee)
        config = TaskConfig(
            attempts=task.get("max_retries") or None,
            max_runtime=task.get("max_runtime_seconds") or None,
        )
        kind = TaskKind.WORK
        if history.status is Status.TRIAGE:
            kind = TaskKind.TRIAGE
            config = replace(config, triage=Triage.OFF)
            profile = None

        key = f"hermes:{task['id']}"
        priority = int(task.get("priority") or 0)
        return replace(
            self._blank_task_in_workspace(task),
            kind=kind,
            title=one_line(" ".join(task["title"].split()), self._limits.title) or task["id"],
            body=self._body(task),
            config=config,
            profile=profile,
            priority=max(-_LARGEST_PRIORITY, min(priority, _LARGEST_PRIORITY)),
            key=key,
            tenant=task.get("tenant") or None,
            label=key,
            after_names=tuple(f"hermes:{link['parent_id']}" for link in related["task_links"]),
            source=Message("hermes.task", id=task["id"]),
            history=history,
        )

    def _profile(self, assignee: str | None) -> Profile | None:
        if not assignee:
            return None
        if not self._builder.catalog().knows(assignee):
            self.unknown_assignees.add(assignee)
            return None
        return self._builder.profile(None, assignee)

    def _body(self, task: Row) -> str:
        """Return the body, which begins with the whole title if that had to be shortened."""
        paragraphs = []
        if len(task["title"]) > self._limits.title:
            paragraphs.append(task["title"])
        if task.get("body"):
            paragraphs.append(task["body"])
        return "\n\n".join(paragraphs)

    def _blank_task_in_workspace(self, task: Row) -> NewTask:
        """Return a task that has nothing but the place where it will work."""
        kind = task.get("workspace_kind")
        folder = Path(task.get("workspace_path") or "")
        if kind not in ("dir", "worktree") or not folder.is_absolute():
            return self._blank_task()

        # Until a worktree's task has run, its path is the user's own checkout, where it must not
        # work. After that, the path is CHECKOUT/.worktrees/ID.
        has_run = folder.name == task["id"]
        if kind == "worktree" and not (has_run and folder.is_dir()):
            checkout = folder
            if has_run:
                checkout = folder.parent.parent
            else:
                folder = checkout / ".worktrees" / task["id"]
            with suppress(TasukiError):
                return self._blank_task(repo=str(checkout))

        if not folder.is_dir():
            self._notice(task, Message("hermes.folder_missing", folder=folder))
        workspace = WorkspaceRecord(WorkspaceKind.DIR, path=str(folder))
        return replace(self._blank_task(), workspace=workspace)

    def _blank_task(self, repo: str | None = None) -> NewTask:
        return self._builder.task(TaskInput("", repo=repo))

    def _with_attachments(self, history: ImportedHistory, task: Row, rows: Rows) -> ImportedHistory:
        """Add the attachments, and a comment for each one that cannot be imported."""
        attachments: list[tuple[str, Callable[[], bytes]]] = []
        comments = list(history.comments)
        for row in rows:
            stored_path = Path(row["stored_path"])
            path = self._find_attachment(task["id"], stored_path)
            if path and path.stat().st_size <= self._limits.attachment:
                attachments.append((row["filename"], path.read_bytes))
            else:
                problem = Message("hermes.attachment_not_imported", path=stored_path)
                self._notice(task, problem)
                comments.append(ImportedComment("tasuki", str(problem), history.created_at or 0))
        return replace(history, comments=comments, attachments=attachments)

    def _find_attachment(self, hermes_id: str, stored_path: Path) -> Path | None:
        """Look for a file where it was stored, and then beside the board, which may have moved.

        It has to be in the task's own folder of attachments. Otherwise a stranger's board could
        name any of the user's files.
        """
        relative = Path("attachments", hermes_id, stored_path.name)
        board_folder = self._path.parent
        for candidate in (stored_path, board_folder / relative, board_folder / "kanban" / relative):
            path = candidate.resolve()
            if path.parent.name == hermes_id and path.is_file():
                if path.parent.parent.name != "attachments":
                    return None
                return path
        return None

    def _notice(self, task: Row, problem: Message) -> None:
        place = Message("hermes.task", id=task["id"])
        self.notices.append(Message("errors.at_place", place=place, error=problem))


def _replace_nul_characters(tables: dict[str, Rows]) -> None:
    """Hermes stores NUL characters, and the board refuses them."""
    for rows in tables.values():
        for row in rows:
            for name, value in row.items():
                if isinstance(value, str):
                    row[name] = value.replace("\0", "\ufffd")


def _group_by_task(tables: dict[str, Rows]) -> dict[Any, dict[str, Rows]]:
    """Return each task's rows in the other tables. Links to tasks that are gone are left out."""
    task_ids = {task["id"] for task in tables["tasks"]}
    grouped: dict[Any, dict[str, Rows]] = defaultdict(lambda: defaultdict(list))
    for table, rows in tables.items():
        if table == "tasks":
            continue
        for row in rows:
            if "parent_id" not in row or row["parent_id"] in task_ids:
                grouped[row.get("task_id") or row.get("child_id")][table].append(row)
    return grouped
