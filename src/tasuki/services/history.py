"""Reads a board's events and a task's transcripts, and follows them as they grow."""

from collections.abc import Iterator
from typing import Any

from tasuki.board import Board
from tasuki.board.read.records import get_timeline, get_transcript
from tasuki.board.read.serializers import list_events
from tasuki.board.read.waiting import is_at_rest
from tasuki.domain.times import iso
from tasuki.host import wakeups

_EVENT_POLL_SECONDS = 2
_TRANSCRIPT_POLL_SECONDS = 0.25  # A transcript grows without an event that would wake the reader.


def events(
    board: Board, task_id: int | None, after: int, *, follow: bool
) -> Iterator[dict[str, Any]]:
    """Yield the events that come after the one numbered `after`. With `follow` it never ends."""
    for _ in _changes(board, follow, _EVENT_POLL_SECONDS):
        page = list_events(board, task_id, after)
        while page:
            yield from page
            after = page[-1]["id"]
            page = list_events(board, task_id, after)


def transcripts(board: Board, task_id: int, *, follow: bool) -> Iterator[dict[str, Any]]:
    """Yield the entries of all runs. With `follow` it ends when the task is at rest."""
    last_entries: dict[int, int] = {}
    for _ in _changes(board, follow, _TRANSCRIPT_POLL_SECONDS):
        # This is asked first, so that the last entries are read before the loop ends.
        at_rest = is_at_rest(board, task_id)

        runs = [run for _, step_runs in get_timeline(board, task_id) for run in step_runs]
        for run in sorted(runs, key=lambda run: run.id):
            for entry in get_transcript(board, run.id, last_entries.get(run.id, 0)):
                last_entries[run.id] = entry.id
                yield {"task": run.task, "profile": run.profile, **vars(entry), "at": iso(entry.at)}
        if at_rest:
            return


def _changes(board: Board, follow: bool, poll_seconds: float) -> Iterator[None]:
    """Yield at once and, with `follow`, again whenever the board may have changed."""
    if not follow or not board.exists:
        yield
        return
    with board.listen(wakeups.WATCHER) as listener:
        while True:
            yield
            listener.wait(poll_seconds)
