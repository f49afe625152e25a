"""Answers the agents' requests side by side, and ends when it has had no agent for a while.

Each message is a line of JSON. Those before an answer say that the model is still writing.
"""

import asyncio
import json
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.agent_loop.messages import Failure, Fault, Usage
from tasuki.domain.providers import Provider
from tasuki.runners.api.model_service import errors
from tasuki.runners.api.model_service.client import Client

_IDLE_SECONDS = 5
_LONGEST_REQUEST = 256 << 20  # The unit is bytes.
_SECONDS_BETWEEN_SIGNS = 1
# A request is tried again after each of these pauses, before its run fails. The unit is seconds.
_PAUSES = (1, 4, 15)
_LONGEST_PAUSE = 30  # For a longer one, the run ends and gives up its slot.


class Server:
    def __init__(self, provider: Provider) -> None:
        self._client = Client(provider)
        self._agents = 0
        self._last_left_at = time.monotonic()

    async def serve(self, listener: socket.socket, path: Path) -> None:
        server = await asyncio.start_unix_server(
            self._serve_agent, sock=listener, limit=_LONGEST_REQUEST, backlog=socket.SOMAXCONN
        )
        while self._agents or time.monotonic() < self._last_left_at + _IDLE_SECONDS:
            await asyncio.sleep(0.5)
        path.unlink(missing_ok=True)  # This comes first, so that it never hits a successor's.
        server.close()

    async def _serve_agent(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Go on reading during a request, so that it is dropped as soon as its agent has gone."""
        self._agents += 1
        answering = None
        with suppress(ConnectionError, asyncio.IncompleteReadError, ValueError):
            while True:
                message = json.loads(await reader.readuntil(b"\n"))
                answering = asyncio.create_task(self._answer(message, writer))
        if answering:
            answering.cancel()
        writer.close()
        self._agents -= 1
        self._last_left_at = time.monotonic()

    async def _answer(self, message: dict[str, Any], writer: asyncio.StreamWriter) -> None:
        last_sign_at = time.monotonic()

        def show_progress(usage: Usage | None) -> None:
            nonlocal last_sign_at
            if usage or time.monotonic() > last_sign_at + _SECONDS_BETWEEN_SIGNS:
                last_sign_at = time.monotonic()
                writer.write(json.dumps({"usage": usage}).encode() + b"\n")

        answer: dict[str, Any]
        pauses = list(_PAUSES) if message["retries"] else []
        while True:
            try:
                if "request" in message:
                    answer = {"result": await self._client.ask(message["request"], show_progress)}
                else:
                    answer = {"result": await self._client.list_models()}
                break
            except Exception as error:  # The agent must get an answer, whatever a server sends.
                failure = errors.classify(error, message.get("request"))
            answer = {"failure": failure}
            pause = _pause_before_retry(failure, pauses)
            if pause is None:
                break
            await asyncio.sleep(pause)
        writer.write(json.dumps(answer).encode() + b"\n")


def _pause_before_retry(failure: Failure, pauses: list[int]) -> float | None:
    """Use up one of the pauses, or return None if the request is not to be tried again."""
    if not pauses:
        return None
    own_pause, asked_for = pauses.pop(0), failure["retry_after"]
    if failure["fault"] not in (Fault.TEMPORARY, Fault.UNREACHABLE, Fault.RATE_LIMIT):
        return None
    if asked_for is None:
        return own_pause
    if asked_for > _LONGEST_PAUSE:
        return None
    return asked_for
