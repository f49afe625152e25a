"""Storing and showing a schedule, and turning its slot into tasks."""

import os
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.tasks.batches import add_batch
from tasuki.config import fleets
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain import fields, times
from tasuki.domain.errors import Invalid, Refused, TasukiError
from tasuki.domain.schedules import Schedule
from tasuki.domain.task_input import TaskTemplate
from tasuki.github import issue_tasks
from tasuki.schedules.occurrences import create_occurrences
from tasuki.schedules.transactions import Latest, get_schedule


def stored(order: TaskTemplate, builder: TaskBuilder) -> dict[str, Any]:
    """What a schedule keeps of the request, and of whoever made it."""
    variables = {name: os.environ[name] for name in ("PATH", "VIRTUAL_ENV") if name in os.environ}
    in_repo = bool(order.workflow and builder.catalog().repo)
    return {
        "order": asdict(order),
        "folder": str(builder.cwd),
        "variables": variables,
        "repo": in_repo,
    }


def fire(board: Board, schedule: Schedule, slot: int, *, extra: bool = False) -> list[int]:
    """Its profiles and its fleet's file are read anew each time."""
    kept = schedule.request
    try:
        order, here = fields.read(TaskTemplate, kept["order"]), board.is_here(schedule.host)
        if not here and (
            order.each
            or order.request.repo
            or order.request.workspace
            or order.request.skill
            or kept.get("repo")
        ):
            raise Invalid(
                f"Its files are on {schedule.host}, so only a dispatcher there can fire it."
            )
        builder = TaskBuilder(
            board.folder.home,
            slot,
            Path(kept["folder"] if here else "/"),
            kept["variables"],
            shared_uid=board.shared_uid,
        )
        if (folder := kept.get("needs")) and not Path(folder).is_dir():
            raise Invalid(f"The folder {folder} is gone.")
        if order.github:
            added = add_batch(board, list(issue_tasks.rows(board, builder, order)))
            return sorted(added.tasks)[len(added.tasks) - added.new :] + create_occurrences(
                board, schedule, slot, [], extra=extra
            )
        occurrences = list(
            fleets.expand(order, builder, board.limits, schedule.local(slot).date().isoformat())
        )
    except TasukiError as error:
        if extra and (
            kept["order"].get("github") or not board.is_here(schedule.host)
        ):  # the person is there to be told
            raise
        occurrences = [error]
    except Exception as error:  # whatever one schedule does, the dispatcher must go on
        occurrences = [Invalid(repr(error))]
    return create_occurrences(board, schedule, slot, occurrences, extra=extra)


def fire_now(board: Board, name: str) -> list[int]:
    schedule = get_schedule(board, name)
    if (made := fire(board, schedule, board.now(), extra=True)) or schedule.request["order"].get(
        "github"
    ):
        return made
    raise Refused("Nothing was created: its last task is still at work, or the inbox says why.")


def upcoming(schedule: Schedule, after: int, count: int) -> list[int]:
    return list(islice(schedule.slots(after), count))


def document(schedule: Schedule) -> dict[str, Any]:
    order = schedule.request["order"]
    request = order["request"] | {
        name: order[name] for name in ("each", "workflow", "agent", "github")
    }
    return {
        "name": schedule.name,
        "cron": schedule.cron,
        "tz": schedule.zone,
        "paused": not schedule.next_at,
        "next_at": times.iso(schedule.next_at),
        "skipped_at": times.iso(schedule.skipped_at),
        "request": {name: value for name, value in request.items() if value is not None},
    }


def latest_document(latest: Latest) -> dict[str, Any]:
    return {"latest": latest.task.id if latest.task else None, "latest_counts": latest.counts}
