"""Server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from tasuki.host import bells
from tasuki.web.visits import Visit

_QUIET = 10.0  # seconds between looks when nothing rings


async def events(visit: Visit, task: int | None, cursor: int) -> AsyncIterator[str]:
    """Each event under its id. `stir` tells of a change that is no event, such as an agent's latest action."""
    board, loop, rung = visit.board, asyncio.get_running_loop(), asyncio.Event()
    with board.listen(bells.WATCHER) as bell:

        def hear() -> None:
            bell.wait(0)
            rung.set()

        loop.add_reader(bell, hear)
        try:
            yield "retry: 500\n\n"
            stirred = False
            while not visit.gateway.closing:
                rung.clear()
                page = await run_in_threadpool(board.events, task, cursor)
                if not visit.request.state.is_authorised():
                    return
                if page:
                    yield "".join(f"id: {event['id']}\ndata: {json.dumps(event)}\n\n" for event in page)
                    cursor, stirred = page[-1]["id"], False
                    continue
                yield "event: stir\ndata: {}\n\n" if stirred else ":\n\n"
                with suppress(TimeoutError):
                    await asyncio.wait_for(rung.wait(), _QUIET)
                stirred = rung.is_set()
        finally:
            loop.remove_reader(bell)
