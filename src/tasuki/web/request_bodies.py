"""Reads a request's body in bounded memory."""

import asyncio
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

_MAX_DISCARD_SECONDS = 60


async def read(request: Request, max_size: int) -> bytes | None:
    """Return the whole body, or None if it is too large."""
    if int(request.headers.get("content-length", 0)) > max_size:
        await discard(request)
        return None

    chunks = []
    size = 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message["body"])
        size += len(message["body"])

        if size > max_size:
            chunks.clear()
            if message["more_body"]:
                await _discard_the_rest(request.receive)
            return None
        if not message["more_body"]:
            return b"".join(chunks)


async def discard(request: Request) -> None:
    """Prepare to refuse a request whose body has not been read."""
    waits_for_permission = request.headers.get("expect", "").lower() == "100-continue"
    if not waits_for_permission:
        await _discard_the_rest(request.receive)


def replay(body: bytes, receive: Receive) -> Receive:
    """Return a `receive` that first delivers a body that has already been read."""
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive_again() -> Message:
        if unread:
            return unread.pop()
        return await receive()

    return receive_again


async def _discard_the_rest(receive: Receive) -> None:
    """Let the client finish sending.

    If the connection closed earlier, the client would get a reset and miss the reply.
    """
    with suppress(TimeoutError):
        async with asyncio.timeout(_MAX_DISCARD_SECONDS):
            while (await receive()).get("more_body"):
                pass
