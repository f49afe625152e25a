"""Keeps a server connected for as long as a run needs it, and hides its secrets in all it says.

A server that has stopped is started again at the next request. A request that it may already have
acted on is never repeated.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.mcp_settings import ServerSettings
from tasuki.domain.messages import Message
from tasuki.domain.text import plain, tail
from tasuki.mcp_servers import logins
from tasuki.mcp_servers.placement import Launch
from tasuki.mcp_servers.session import JsonObject, RpcError
from tasuki.mcp_servers.values import Values
from tasuki.secrets import mcp_secrets

if TYPE_CHECKING:
    from tasuki.mcp_servers.sdk_client import Connection

T = TypeVar("T")

_TICK = 0.25  # A wait looks for a cancellation after this many seconds.
_READ_OF_STDERR = 1 << 16  # The unit is bytes, here and below.
_SHOWN_OF_STDERR = 2000
_NO_LOGIN = (401, 403)


class Link:
    def __init__(self, values: Values, launch: Launch | None, stderr: Path) -> None:
        """A server at an address has no `launch`."""
        self.launch = launch
        self.secrets = list(values.secrets)
        self.introduction: JsonObject = {}
        self.on_new_tools: Callable[[], object] = object
        self._settings = values.settings
        self._stderr = stderr
        self._connection: Connection | None = None
        self._connecting = threading.RLock()

    @property
    def is_open(self) -> bool:
        connection = self._connection
        return connection is not None and not connection.has_ended

    def open(self) -> "Connection":
        """Begin to connect, unless there is a connection."""
        from tasuki.mcp_servers.sdk_client import Connection

        with self._connecting:
            if self._connection and not self._connection.has_ended:
                return self._connection
            self.close()
            # A server outside the sandbox is not pointed at the files that a run writes.
            root = self.launch.cwd if self.launch and self.launch.sandbox else None
            self._connection = Connection(self._current(), self._stderr, root, self.on_new_tools)
            return self._connection

    def close(self) -> list[Future[None]]:
        """Begin to disconnect, and return what can be waited for."""
        connection, self._connection = self._connection, None
        if not connection:
            return []
        return [connection.close()]

    def request(
        self,
        method: str,
        params: JsonObject,
        on_tick: Callable[[], None],
        on_progress: Callable[[JsonObject], object] = id,
    ) -> JsonObject:
        """Return a request's result. `on_tick` is called meanwhile, and may raise an error."""
        from tasuki.mcp_servers.sdk_client import Lost

        def report(progress: JsonObject) -> None:
            on_progress(self._hidden(progress))

        # Only a call of a tool may take long.
        timeout = None if method == "tools/call" else self._settings.startup_timeout
        may_repeat = True
        while True:
            connection = self.open()
            try:
                self._wait(connection.ready, on_tick, self._settings.startup_timeout)
                self.introduction = self._hidden(connection.ready.result())
                answer = connection.send(method, params, report)
                try:
                    self._wait(answer, on_tick, timeout)
                finally:
                    answer.cancel()
                return self._hidden(answer.result())
            except RpcError as error:
                if connection.last_status not in _NO_LOGIN:
                    raise RpcError(error.code, self._hidden(str(error))) from None
                problem = self._problem(connection, "")
            except TimeoutError:
                seconds = self._settings.startup_timeout
                problem = Message("mcp_servers.no_answer", seconds=seconds, output=self._output())
            except Lost as lost:
                problem = self._problem(connection, str(lost))
                if may_repeat and not lost.was_sent:
                    may_repeat = False
                    connection.close()
                    continue
            connection.close()
            raise ProgramFailed(problem)

    def _wait(self, future: Future[T], on_tick: Callable[[], None], timeout: float | None) -> None:
        start = time.monotonic()
        while not wait([future], _TICK).done:
            on_tick()
            if timeout and time.monotonic() - start > timeout:
                raise TimeoutError

    def _current(self) -> ServerSettings:
        """Return the settings with what can change during a run: the login, and the sandbox."""
        server, launch = self._settings, self.launch
        if launch:
            argv, env = launch.argv, launch.env
            if launch.box:
                argv, env = launch.box.command(argv, env), launch.box.own_variables
            return ServerSettings(argv[0], tuple(argv[1:]), dict(env), str(launch.cwd))

        if "authorization" in map(str.lower, server.headers):
            return server
        token = logins.access_token(server.url)
        if not token:
            return server
        self.secrets.append(token)
        return replace(server, headers=server.headers | {"Authorization": f"Bearer {token}"})

    def _problem(self, connection: "Connection", cause: str) -> Message:
        if self.launch:
            return Message("mcp_servers.stopped", cause=self._hidden(cause), output=self._output())
        status = connection.last_status
        if status in _NO_LOGIN:
            return Message("mcp_servers.needs_login", status=status)
        if status >= 400:
            return Message("mcp_servers.http_error", status=status)
        return Message("mcp_servers.unreachable", cause=self._hidden(cause))

    def _output(self) -> Message | None:
        """Return the end of the program's standard error. It is cut only once it is masked."""
        if not self._stderr.exists():
            return None
        with self._stderr.open("rb") as file:
            file.seek(max(0, self._stderr.stat().st_size - _READ_OF_STDERR))
            text = self._hidden(plain(file.read().decode(errors="replace"))).strip()
        if not text:
            return None
        if self.launch and self.launch.box:
            self.launch.box.notice_refusals(text)  # The question can then offer a grant.
        return Message("mcp_servers.output", output=tail(text, _SHOWN_OF_STDERR))

    def _hidden(self, value: T) -> T:
        hidden: T = mcp_secrets.hide(value, self.secrets)
        return hidden
