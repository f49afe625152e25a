"""Talks to the HTTP port that OpenCode opens beside the Agent Client Protocol."""

import json
import os
import re
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from tasuki.runners.jsonrpc import JsonObject

if TYPE_CHECKING:
    from http.client import HTTPResponse

_TIMEOUT_SECONDS = 30


class Port:
    """Reaches one start of OpenCode. Without the password, its port would give anybody a shell."""

    def __init__(self, workspace: Path) -> None:
        self.password = os.urandom(16).hex()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.number = int(probe.getsockname()[1])
        self._workspace = workspace

    def get(self, path: str) -> Any:
        return self.request("GET", path)

    def request(self, method: str, path: str, body: JsonObject | None = None) -> Any:
        """Send a request about the workspace, and return its JSON. Any failure gives `{}`."""
        from http.client import HTTPException

        with suppress(OSError, HTTPException, ValueError), self._send(method, path, body) as reply:
            return json.load(reply)
        return {}

    def events(self) -> Iterator[JsonObject]:
        """Yield what happens in OpenCode, until it ends. The first event is only a greeting."""
        from http.client import HTTPException

        with suppress(OSError, HTTPException), self._send("GET", "/event", timeout=None) as reply:
            for line in reply:
                if line.startswith(b"data:"):
                    yield _parse(line.removeprefix(b"data:"))

    @contextmanager
    def _send(
        self,
        method: str,
        path: str,
        body: JsonObject | None = None,
        timeout: float | None = _TIMEOUT_SECONDS,
    ) -> Iterator["HTTPResponse"]:
        from base64 import b64encode
        from http.client import HTTPConnection

        credentials = b64encode(f"opencode:{self.password}".encode()).decode()
        headers = {
            "Authorization": f"Basic {credentials}",
            "Content-Type": "application/json",
            "x-opencode-directory": quote(os.fsencode(self._workspace)),
        }
        content = None if body is None else json.dumps(body)
        with closing(HTTPConnection("127.0.0.1", self.number, timeout)) as connection:
            connection.request(method, path, content, headers)
            yield connection.getresponse()


def _parse(data: bytes) -> Any:
    """Replace halves of characters as OpenCode does in a path, so that both mean the same file."""
    text = json.dumps(json.loads(data), ensure_ascii=False)
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", text))
