"""Adding, changing and answering tasks."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board import Board
from tasuki.config import mentions
from tasuki.config.drafts import Drafter, Request
from tasuki.domain.profiles import RESOLVER, Profile
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Draft, Kind, Task
from tasuki.domain.text import one_line
from tasuki.domain.times import parse_time
from tasuki.host import locks, tree

# The options that can be taken off a task again, with their names on the board.
CLEARABLE = {name: name for name in ("body", "priority", "model", "budget", "attempts", "max_runtime", "ask_after")}
CLEARABLE |= {"run": "command", "at": "start_at", "check": "checks", "skill": "skills"}


def addressed(drafter: Drafter, request: Request) -> Request:
    """A title may start with the name of its profile, if nothing else says who does the work."""
    if request.to or request.run is not None or request.triage:
        return request
    to, title = mentions.split(request.title, drafter.catalog(request.repo))
    return replace(request, to=to, title=title)


def add(board: Board, drafter: Drafter, request: Request, after: Sequence[int] = ()) -> int:
    return board.add_plan(drafter.task(addressed(drafter, request)).changed(after=tuple(after)))


def edit(board: Board, drafter: Drafter, task: int, **changes: Any) -> None:
    """By the names of `tasuki add`'s options, each only if it is to change."""
    repo = board.job(task).origin.repo
    changes["clear"] = [CLEARABLE[name] for name in changes.pop("clear", ())]
    changes["command"], changes["checks"] = changes.pop("run", None), changes.pop("check", None)
    changes["skills"] = drafter.skills(skills, repo) if (skills := changes.pop("skill", None)) else None
    at, to = changes.pop("at", None), changes.pop("to", None)
    if at is not None:
        changes["start_at"] = parse_time(at, board.now())
    if to is not None:
        changes["profile"] = drafter.catalog_of(repo).profile(to)
    elif changes.get("title") and not changes["command"]:
        changes["profile"], changes["title"] = _mentioned(drafter, changes["title"], repo)
    before = board.task(task)
    board.edit(task, **changes)
    if "model" not in changes["clear"]:
        _tell_if_model_dropped(board, drafter, before)


def assign(board: Board, drafter: Drafter, ids: Sequence[int], profile: str) -> None:
    """Give all the tasks to a profile, or none of them. Each gets the profile of its own repository."""
    jobs = [board.job(task) for task in dict.fromkeys(ids)]
    board.bulk_assign({job.task.id: drafter.catalog_of(job.origin.repo).profile(profile) for job in jobs})
    for job in jobs:
        _tell_if_model_dropped(board, drafter, job.task)


def _tell_if_model_dropped(board: Board, drafter: Drafter, before: Task) -> None:
    after = board.task(before.id)
    if before.orders.model and after.orders.model is None:
        drafter.catalog().notices.append(
            f"#{after.id} no longer has the model {before.orders.model}, "
            f"because that was for {before.runner} and {after.assignee} runs on {after.runner}."
        )


def comment(board: Board, drafter: Drafter, task: int, text: str) -> int | None:
    """Return the subtask that it hands out, if it starts with the name of a profile."""
    profile, request = _mentioned(drafter, text, board.job(task).origin.repo)
    if not profile:
        board.comment(task, text)
        return None
    from tasuki.tools.workplace import Workplace

    if (workplace := Workplace(board, task)).record.kind is Kind.WORKTREE:
        workplace.save()  # the subtask starts from the files as they are now
    title = one_line(request, min(200, board.limits.title)) or f"Look at #{task}"
    return board.mention(task, text, Draft(title, request * (request.strip() != title), profile=profile))


def answer(
    board: Board,
    drafter: Drafter,
    task: int,
    choice: str | None,
    note: str | None = None,
    to: str | None = None,
    asked: int | None = None,
) -> int:
    """Return the task that asked."""
    from tasuki.board.answers import needs_resolver

    job, resolver = board.job(board.asked_by(task, choice).task), None
    if board.shared and choice not in ("cancel", "abort"):
        from tasuki.desk.edits import hand_on

        hand_on(board, job.task.id)
    if needs_resolver(job.task, choice):
        resolver = drafter.catalog_of(job.origin.repo).profile(RESOLVER)
    return board.answer(task, choice, note, to=to, resolver=resolver, asked=asked)


def await_stopping(board: Board, patience: float = 15) -> list[Run]:
    """So that "cancelled" is true when it is said, also of an agent whose worker had died. Return the runs left."""
    deadline, left = time.monotonic() + patience, []
    for run in board.live_runs():
        while run.stopping and not board.run(run.id).outcome:
            if board.is_here(run.host) and not locks.is_held(board.folder.lock(run.token)):
                tree.end(run.token)
                _put_checkout_in_order(board, run)
                break
            if time.monotonic() > deadline:
                left.append(run)
                break
            time.sleep(0.02)
    return left


def _put_checkout_in_order(board: Board, run: Run) -> None:
    """No dispatcher may be running to clear up after a worker that died while it updated the user's checkout."""
    from tasuki.tools import switches
    from tasuki.tools.workplace import Workplace

    switches.recover_checkout(Workplace(board, run.task))


def _mentioned(drafter: Drafter, typed: str, repo: str | None) -> tuple[Profile | None, str]:
    catalog = drafter.catalog_of(repo)
    name, rest = mentions.split(typed, catalog)
    return catalog.profile(name) if name else None, rest
