"""Server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from tasuki.board.read.serializers import list_events
from tasuki.host import wakeups
from tasuki.web.dependencies import RequestContext

_QUIET = 10.0  # seconds between looks when nothing rings


async def events(ctx: RequestContext, task: int | None, cursor: int) -> AsyncIterator[str]:
    """Each event under its id. `stir` tells of a change that is no event, such as an agent's latest action."""
    board, loop, rung = ctx.board, asyncio.get_running_loop(), asyncio.Event()
    with board.listen(wakeups.WATCHER) as listener:

        def hear() -> None:
            listener.wait(0)
            rung.set()

        loop.add_reader(listener, hear)
        try:
            yield "retry: 500\n\n"
            changed_workflows = False
            while not ctx.gateway.closing:
                rung.clear()
                page = await run_in_threadpool(list_events, board, task, cursor)
                if not ctx.request.state.is_authorised():
                    return
                if page:
                    yield "".join(
                        f"id: {event['id']}\ndata: {json.dumps(event)}\n\n" for event in page
                    )
                    cursor, changed_workflows = page[-1]["id"], False
                    continue
                yield "event: stir\ndata: {}\n\n" if changed_workflows else ":\n\n"
                with suppress(TimeoutError):
                    await asyncio.wait_for(rung.wait(), _QUIET)
                changed_workflows = rung.is_set()
        finally:
            loop.remove_reader(listener)
