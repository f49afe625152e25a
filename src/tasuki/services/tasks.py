"""Changes tasks: edit, assign, link, retry, cancel, move and archive.

A service that takes several ids changes all of those tasks, or none of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tasuki import runners
from tasuki.board import Board
from tasuki.board.hosts import list_hosts
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.tasks import bulk
from tasuki.board.tasks.dependencies import add_dependencies, remove_dependencies
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.retry_changes import RetryChanges
from tasuki.config import mentions, models
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.messages import Message
from tasuki.domain.profiles import API
from tasuki.domain.states import Status
from tasuki.domain.task_input import clearable_options
from tasuki.domain.tasks import Task
from tasuki.domain.times import parse_time
from tasuki.services.stopping import wait_for_stopping_runs
from tasuki.store.listings import Filter

# These options have another name on the board.
_BOARD_NAMES = {"run": "command", "at": "start_at", "check": "checks", "skill": "skills"}


def edit(
    board: Board,
    builder: TaskBuilder,
    task_id: int,
    changes: Mapping[str, Any],
    *,
    clear: Sequence[str] = (),
    seen: int | None = None,
) -> None:
    """Change the options in `changes`, and set those in `clear` back to their defaults.

    Both use the names of `TaskInput`. `seen` is the last event when the person read the task.
    """
    for name in clear:
        if name not in clearable_options():
            raise Invalid("task_changes.cannot_clear", option=name)

    resolved = resolve_task(board, task_id)
    values = _values_for_board(board, builder, changes, resolved.project.repo)
    cleared = [_BOARD_NAMES.get(name, name) for name in clear]
    edit_task(board, task_id, clear=cleared, seen=seen, **values)
    if "model" not in clear:
        _notice_dropped_model(board, builder, resolved.task)


def assign(board: Board, builder: TaskBuilder, task_ids: Sequence[int], profile_name: str) -> None:
    """Give tasks to a profile. Each gets the profile as it is defined for its own repository."""
    resolved_tasks = [resolve_task(board, task_id) for task_id in dict.fromkeys(task_ids)]
    profiles = {
        resolved.task.id: builder.catalog_of(resolved.project.repo).profile(profile_name)
        for resolved in resolved_tasks
    }
    bulk.assign_tasks(board, profiles)
    for resolved in resolved_tasks:
        _notice_dropped_model(board, builder, resolved.task)


def link(board: Board, task_id: int, after: Sequence[int]) -> None:
    """Make a task wait for others."""
    add_dependencies(board, task_id, *after)


def unlink(board: Board, task_id: int, after: Sequence[int]) -> None:
    remove_dependencies(board, task_id, *after)


def retry(
    board: Board, task_ids: Sequence[int], *, fresh: bool = False, agent: str | None = None
) -> list[Message]:
    """Run tasks again, in the order of their dependencies, and return the notices.

    With `fresh` their agents start new conversations. `agent` is the runner that takes them over.
    """
    return bulk.retry_tasks(board, task_ids, _retry_changes(board, fresh, agent))


def retry_matching(
    board: Board,
    wanted: Filter,
    *,
    fresh: bool = False,
    agent: str | None = None,
    dry_run: bool = False,
) -> list[int]:
    """Retry the tasks that match, and return them. Without a status, only blocked tasks match."""
    changes = _retry_changes(board, fresh, agent)
    if not wanted.statuses:
        wanted = replace(wanted, statuses=(Status.BLOCKED,))
    if dry_run:
        return bulk.find_retryable(board, wanted)
    return bulk.retry_matching(board, wanted, changes)


def cancel(board: Board, task_ids: Sequence[int]) -> list[Message]:
    """Cancel tasks with their steps and subtasks, and wait for their runs to stop."""
    bulk.cancel_tasks(board, task_ids)
    return wait_for_stopping_runs(board)


def cancel_matching(
    board: Board, wanted: Filter, *, dry_run: bool = False
) -> tuple[list[int], list[Message]]:
    """Cancel the unfinished tasks that match. Return them, and the notices."""
    if any(status.ended for status in wanted.statuses):
        raise Invalid("task_changes.cancel_ended")
    if not wanted.statuses:
        wanted = replace(wanted, statuses=tuple(status for status in Status if not status.ended))
    if dry_run:
        return bulk.find_matching(board, wanted), []
    return bulk.cancel_matching(board, wanted), wait_for_stopping_runs(board)


def move(board: Board, task_ids: Sequence[int], status: Status) -> list[Message]:
    """Do to each task what dragging its card to that column does."""
    bulk.drag_tasks(board, task_ids, status)
    return wait_for_stopping_runs(board)


def archive(board: Board, task_ids: Sequence[int], *, undo: bool = False) -> None:
    """Hide tasks that have ended, or show them again."""
    bulk.archive_tasks(board, task_ids, archived=not undo)


def agents_for_retry(board: Board) -> list[str]:
    """Name the agents that are installed on this host or on another present one."""
    available = set(models.usable_agents(board.folder.home))
    for host in list_hosts(board):
        if host["present"]:
            available.update(host["has"])
    return [name for name in runners.agents() if name in available]


def _retry_changes(board: Board, fresh: bool, agent: str | None) -> RetryChanges:
    """Refuse an agent that is unknown, or that no host has."""
    if agent is not None:
        runners.require(agent, "agent")
        if agent == API and not board.shared:
            models.choose(board.folder.home, None, {})  # The tasks get the default model.
        if agent not in agents_for_retry(board):
            raise Refused(runners.not_installed(agent))
    return RetryChanges(fresh, agent)


def _values_for_board(
    board: Board, builder: TaskBuilder, changes: Mapping[str, Any], repo: str | None
) -> dict[str, Any]:
    """Look up the skills, the time and the profile that an edit names."""
    values = {_BOARD_NAMES.get(name, name): value for name, value in changes.items()}
    if "skills" in values:
        values["skills"] = builder.skills(values["skills"], repo) or None
    if "start_at" in values:
        values["start_at"] = parse_time(values["start_at"], board.now())

    catalog = builder.catalog_of(repo)
    profile_name = values.pop("to", None)
    if profile_name is None and values.get("title") and not values.get("command"):
        profile_name, values["title"] = mentions.split(values["title"], catalog)
    if profile_name is not None:
        values["profile"] = catalog.profile(profile_name)
    return values


def _notice_dropped_model(board: Board, builder: TaskBuilder, before: Task) -> None:
    after = board.task(before.id)
    if before.config.model and after.config.model is None:
        notice = Message(
            "task_changes.model_dropped",
            id=after.id,
            model=before.config.model,
            old_runner=before.runner,
            profile=after.assignee,
            new_runner=after.runner,
        )
        builder.add_notice(notice)
