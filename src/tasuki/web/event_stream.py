"""Streams the board's events to a client, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool

from tasuki.board import Board
from tasuki.board.read.serializers import Document, list_events
from tasuki.host import wakeups
from tasuki.web.dependencies import RequestContext

# The board is read again after this long, even if nothing has woken the stream.
_POLL_SECONDS = 10.0

_RECONNECT_DELAY = "retry: 500\n\n"
_KEEP_ALIVE = ":\n\n"
# It tells the page of a change that is not an event, such as an agent's latest action.
_OTHER_CHANGE = "event: stir\ndata: {}\n\n"


async def events(ctx: RequestContext, task_id: int | None, cursor: int) -> AsyncIterator[str]:
    """Yield the events after `cursor`, until the gateway closes or the token is revoked."""
    with _listening(ctx.board) as wakeup:
        yield _RECONNECT_DELAY
        has_unreported_change = False
        while not ctx.gateway.closing:
            wakeup.clear()
            new_events = await run_in_threadpool(list_events, ctx.board, task_id, cursor)
            if not ctx.request.state.is_authorised():
                return

            if new_events:
                yield "".join(_format_event(event) for event in new_events)
                cursor = new_events[-1]["id"]
                has_unreported_change = False
                continue

            if has_unreported_change:
                yield _OTHER_CHANGE
            else:
                yield _KEEP_ALIVE
            with suppress(TimeoutError):
                await asyncio.wait_for(wakeup.wait(), _POLL_SECONDS)
            has_unreported_change = wakeup.is_set()


@contextmanager
def _listening(board: Board) -> Iterator[asyncio.Event]:
    """Provide a flag that is set whenever the board wakes its watchers."""
    loop = asyncio.get_running_loop()
    wakeup = asyncio.Event()
    with board.listen(wakeups.WATCHER) as listener:

        def on_readable() -> None:
            listener.wait(0)  # This empties it, so that it is not readable again at once.
            wakeup.set()

        loop.add_reader(listener, on_readable)
        try:
            yield wakeup
        finally:
            loop.remove_reader(listener)


def _format_event(event: Document) -> str:
    return f"id: {event['id']}\ndata: {json.dumps(event)}\n\n"
