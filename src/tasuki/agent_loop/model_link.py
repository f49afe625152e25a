"""Sends requests to the model service, which passes them on to the provider."""

import json
import socket
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from tasuki.agent_loop.messages import Failure, Fault, Reply, Request, Usage

_CONNECTIONS = 2  # The service may have ended just before a request, so it gets a second chance.


class ModelFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class ModelLink:
    """One connection. The service drops a request, and its cost, when the connection ends.

    `start_service` returns the path of the service's socket. `on_progress` is called regularly
    while the model writes, and with the usage of each attempt, also of one that has failed. After
    `timeout` seconds without that, `TimeoutError` is raised.
    """

    def __init__(
        self,
        start_service: Callable[[], str],
        timeout: float | None = None,
        on_progress: Callable[[Usage | None], object] = bool,
    ) -> None:
        self._timeout = timeout
        self._start_service = start_service
        self._on_progress = on_progress
        self._socket: socket.socket | None = None

    def ask(self, request: Request, *, retries: bool = True) -> Reply:
        """Return the model's reply, or raise `ModelFailed`. `retries` are for temporary errors."""
        reply: Reply = self._call({"request": request, "retries": retries})
        return reply

    def list_models(self) -> list[str]:
        """Name the provider's models, which costs nothing."""
        return list(self._call({"retries": False}))

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def _call(self, message: dict[str, Any]) -> Any:
        for _ in range(_CONNECTIONS):
            with suppress(ConnectionError, FileNotFoundError):
                return self._exchange(message)
            self.close()
        raise ModelFailed(Failure(fault=Fault.SERVICE_ENDED, text="", retry_after=None))

    def _exchange(self, message: dict[str, Any]) -> Any:
        connection = self._connected()
        connection.sendall(json.dumps(message).encode() + b"\n")
        with connection.makefile("rb") as lines:
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                answer = json.loads(line)
                if "failure" in answer:
                    raise ModelFailed(answer["failure"])
                if "result" in answer:
                    return answer["result"]
                self._on_progress(answer.get("usage"))
        raise ConnectionResetError

    def _connected(self) -> socket.socket:
        if not self._socket:
            path = Path(self._start_service())
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.settimeout(self._timeout)
            with chdir(path.parent):  # A socket's path may have only about 100 bytes.
                self._socket.connect(path.name)
        return self._socket
