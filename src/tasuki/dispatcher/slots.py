"""Turns a schedule's slot into tasks. Its profiles and its fleet's file are read anew each time."""

from pathlib import Path

from tasuki.board import Board
from tasuki.board.schedules import Occurrence
from tasuki.config import orders
from tasuki.config.drafts import Drafter
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.schedules import Schedule


def fire(board: Board, schedule: Schedule, slot: int, *, extra: bool = False) -> list[int]:
    stored = schedule.request
    try:
        drafter = Drafter(board.folder.home, slot, Path(stored["folder"]), stored["variables"])
        order = fields.read(orders.Order, stored["order"])
        if (folder := stored.get("needs")) and not Path(folder).is_dir():
            raise Invalid(f"The folder {folder} is gone.")
        items = orders.expand(order, drafter, board.limits, schedule.local(slot).date().isoformat())
        occurrences = [Occurrence(item.subject, item.plan) for item in items]
    except TasukiError as error:
        occurrences = [Occurrence("", error)]
    except Exception as error:  # whatever one schedule does, the dispatcher must go on
        occurrences = [Occurrence("", Invalid(repr(error)))]
    return board.fire(schedule, slot, occurrences, extra=extra)
