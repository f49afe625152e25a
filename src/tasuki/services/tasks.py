"""Adding, changing and answering tasks."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board import Board
from tasuki.board.comments import add_comment
from tasuki.board.questions import answer_question, find_open_question
from tasuki.board.read.records import list_live_runs
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.tasks.bulk import assign_tasks
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.tasks.subtasks import add_mention
from tasuki.config import mentions
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.profiles import RESOLVER, Profile
from tasuki.domain.runs import Run
from tasuki.domain.task_input import TaskInput
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line
from tasuki.domain.times import parse_time
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.host import locks, process_tree

# The options that can be taken off a task again, with their names on the board.
CLEARABLE = {
    name: name
    for name in ("body", "priority", "model", "budget", "attempts", "max_runtime", "ask_after")
}
CLEARABLE |= {"run": "command", "at": "start_at", "check": "checks", "skill": "skills"}


def addressed(builder: TaskBuilder, request: TaskInput) -> TaskInput:
    """A title may start with the name of its profile, if nothing else says who does the work."""
    if request.to or request.run is not None or request.triage:
        return request
    to, title = mentions.split(request.title, builder.catalog(request.repo))
    return replace(request, to=to, title=title)


def add(board: Board, builder: TaskBuilder, request: TaskInput, after: Sequence[int] = ()) -> int:
    return add_task(board, replace(builder.task(addressed(builder, request)), after=tuple(after)))


def edit(board: Board, builder: TaskBuilder, task: int, **changes: Any) -> None:
    """By the names of `tasuki add`'s options, each only if it is to change."""
    repo = resolve_task(board, task).project.repo
    changes["clear"] = [CLEARABLE[name] for name in changes.pop("clear", ())]
    changes["command"], changes["checks"] = changes.pop("run", None), changes.pop("check", None)
    changes["skills"] = (
        builder.skills(skills, repo) if (skills := changes.pop("skill", None)) else None
    )
    at, to = changes.pop("at", None), changes.pop("to", None)
    if at is not None:
        changes["start_at"] = parse_time(at, board.now())
    if to is not None:
        changes["profile"] = builder.catalog_of(repo).profile(to)
    elif changes.get("title") and not changes["command"]:
        changes["profile"], changes["title"] = _mentioned(builder, changes["title"], repo)
    before = board.task(task)
    edit_task(board, task, **changes)
    if "model" not in changes["clear"]:
        _tell_if_model_dropped(board, builder, before)


def assign(board: Board, builder: TaskBuilder, ids: Sequence[int], profile: str) -> None:
    """Give all the tasks to a profile, or none of them. Each gets the profile of its own repository."""
    jobs = [resolve_task(board, task) for task in dict.fromkeys(ids)]
    assign_tasks(
        board, {job.task.id: builder.catalog_of(job.project.repo).profile(profile) for job in jobs}
    )
    for job in jobs:
        _tell_if_model_dropped(board, builder, job.task)


def _tell_if_model_dropped(board: Board, builder: TaskBuilder, before: Task) -> None:
    after = board.task(before.id)
    if before.config.model and after.config.model is None:
        builder.catalog().notices.append(
            f"#{after.id} no longer has the model {before.config.model}, "
            f"because that was for {before.runner} and {after.assignee} runs on {after.runner}."
        )


def comment(board: Board, builder: TaskBuilder, task: int, text: str) -> int | None:
    """Return the subtask that it hands out, if it starts with the name of a profile."""
    profile, request = _mentioned(builder, text, resolve_task(board, task).project.repo)
    if not profile:
        add_comment(board, task, text)
        return None
    from tasuki.workspaces.workspace import Workspace

    if (workspace := Workspace(board, task)).record.kind is WorkspaceKind.WORKTREE:
        workspace.save()  # the subtask starts from the files as they are now
    title = one_line(request, min(200, board.limits.title)) or f"Look at #{task}"
    return add_mention(
        board, task, text, NewTask(title, request * (request.strip() != title), profile=profile)
    )


def answer(
    board: Board,
    builder: TaskBuilder,
    task: int,
    choice: str | None,
    note: str | None = None,
    to: str | None = None,
    asked: int | None = None,
) -> int:
    """Return the task that asked."""
    from tasuki.board.questions import needs_resolver

    job, resolver = resolve_task(board, find_open_question(board, task, choice).task), None
    if board.shared and choice not in ("cancel", "abort"):
        from tasuki.workspaces.hand_edits import share_hand_edits

        share_hand_edits(board, job.task.id)
    if needs_resolver(job.task, choice):
        resolver = builder.catalog_of(job.project.repo).profile(RESOLVER)
    return answer_question(board, task, choice, note, to=to, resolver=resolver, asked=asked)


def await_stopping(board: Board, timeout: float = 15) -> list[Run]:
    """So that "cancelled" is true when it is said, also of an agent whose worker had died. Return the runs left."""
    deadline, left = time.monotonic() + timeout, []
    for run in list_live_runs(board):
        while run.stopping and not board.run(run.id).outcome:
            if board.is_here(run.host) and not locks.is_held(board.folder.lock(run.token)):
                process_tree.end(run.token)
                _put_checkout_in_order(board, run)
                break
            if time.monotonic() > deadline:
                left.append(run)
                break
            time.sleep(0.02)
    return left


def _put_checkout_in_order(board: Board, run: Run) -> None:
    """No dispatcher may be running to clear up after a worker that died while it updated the user's checkout."""
    from tasuki.workspaces import replace_files
    from tasuki.workspaces.workspace import Workspace

    replace_files.recover_checkout(Workspace(board, run.task))


def _mentioned(builder: TaskBuilder, typed: str, repo: str | None) -> tuple[Profile | None, str]:
    catalog = builder.catalog_of(repo)
    name, rest = mentions.split(typed, catalog)
    return catalog.profile(name) if name else None, rest
