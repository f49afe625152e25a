"""Runs `tasuki mcp` as a process, and calls its tools."""

import json
import subprocess

INTRODUCTION = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


class McpClient:
    """A session with the server. Calling it calls a tool."""

    def __init__(self, tasuki):
        self._server = tasuki.start(
            "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self.request("initialize", INTRODUCTION)
        self._send(method="notifications/initialized")

    def __call__(self, tool, **arguments):
        """Return the tool's parsed reply, or the text of its refusal."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = result["content"][0]["text"]
        if result["isError"]:
            return text
        return json.loads(text)

    def request(self, method, params):
        """Send a request and return its result."""
        self._send(id=1, method=method, params=params)
        return json.loads(self._server.stdout.readline())["result"]

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)
