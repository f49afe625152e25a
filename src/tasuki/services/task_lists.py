"""Lists the tasks that match a filter."""

from collections.abc import Iterable
from typing import Any

from tasuki.board import Board
from tasuki.board.read.serializers import list_tasks
from tasuki.domain.profiles import key
from tasuki.domain.states import Status
from tasuki.store.listings import Filter


def make_filter(
    status: Iterable[str] = (),
    to: str | None = None,
    tenant: str | None = None,
    search: str | None = None,
    fleet: int | None = None,
    archived: bool = False,
) -> Filter:
    """Make a filter from the options of `tasuki list`. A profile's name may be in any case."""
    if to:
        to = key(to)
    statuses = tuple(Status(name) for name in status)
    return Filter(statuses, to, tenant, search, archived=archived, fleet=fleet)


def find(
    board: Board, wanted: Filter, limit: int | None, offset: int = 0
) -> tuple[list[dict[str, Any]], int]:
    """Return one page of tasks, unfinished ones first, and how many come after it."""
    tasks, more = list_tasks(board, wanted, limit, offset)
    if not tasks and wanted.fleet is not None:
        from tasuki.board.tasks.bulk import find_matching

        find_matching(board, wanted)  # It refuses a fleet that does not exist.
    return tasks, more
