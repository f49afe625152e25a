"""Talks to the HTTP port that OpenCode opens beside the Agent Client Protocol."""

import json
import os
import socket
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tasuki.runners.jsonrpc import JsonObject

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
        from base64 import b64encode
        from http.client import HTTPConnection, HTTPException

        credentials = b64encode(f"opencode:{self.password}".encode()).decode()
        headers = {
            "Authorization": f"Basic {credentials}",
            "Content-Type": "application/json",
            "x-opencode-directory": quote(os.fsencode(self._workspace)),
        }
        content = None if body is None else json.dumps(body)
        connection = HTTPConnection("127.0.0.1", self.number, _TIMEOUT_SECONDS)
        with suppress(OSError, HTTPException, ValueError), closing(connection):
            connection.request(method, path, content, headers)
            return json.load(connection.getresponse())
        return {}
