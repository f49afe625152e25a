"""Reading a request's body, in bounded memory."""

import asyncio
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

_LONGEST_DISCARD = 60  # seconds


async def read(request: Request, largest: int) -> bytes | None:
    """Return the whole body, or None if it is too large."""
    if int(request.headers.get("content-length", 0)) > largest:
        await discard(request)
        return None
    chunks, size = [], 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message["body"])
        size += len(message["body"])
        if not message["more_body"]:
            return b"".join(chunks) if size <= largest else None
        if size > largest:
            chunks.clear()
            await _drop_the_rest(request.receive)
            return None


async def discard(request: Request) -> None:
    """Prepare for refusing a request whose body has not been read."""
    waits_for_permission = request.headers.get("expect", "").lower() == "100-continue"
    if not waits_for_permission:
        await _drop_the_rest(request.receive)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Return a `receive` that delivers a body that has already been read."""
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _drop_the_rest(receive: Receive) -> None:
    """Let the client finish sending. If the connection closed earlier, it would get a reset and miss the reply."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_LONGEST_DISCARD):
            while (await receive()).get("more_body"):
                pass
