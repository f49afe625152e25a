"""Runs `tasuki serve` as a process, and sends it requests."""

import json
import re
import subprocess
from http.client import HTTPConnection
from types import SimpleNamespace


class Gateway:
    """A running `tasuki serve`. Calling it sends a request and returns the reply."""

    def __init__(self, tasuki, *options):
        self.tasuki, self.port = tasuki, 0
        self.start(*options)

    def start(self, *options):
        """Start the gateway. After a `stop`, it listens on the same port as before."""
        self.process = self.tasuki.start(
            "serve", "--port", self.port, *options, stdout=subprocess.PIPE, text=True
        )
        self.address = self.process.stdout.readline().strip()
        self.url, self.port, self.token = re.fullmatch(
            r"(http://127.0.0.1:(\d+))/\?token=(\w+)", self.address
        ).groups()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0

    def connect(self, method, path, body=None, **headers):
        """Send a request and return its connection. A header whose value is None is left out."""
        given = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
        } | headers
        connection = HTTPConnection("127.0.0.1", int(self.port), timeout=60)
        sent = json.dumps(body) if isinstance(body, dict) else body
        connection.request(
            method,
            path,
            sent,
            {name.replace("_", "-"): value for name, value in given.items() if value},
        )
        return connection

    def __call__(self, method, path, body=None, **headers):
        connection = self.connect(method, path, body, **headers)
        with connection.getresponse() as response:
            data = response.read()
        connection.close()
        parsed = (
            json.loads(data)
            if data and "json" in response.headers.get("Content-Type", "")
            else None
        )
        return SimpleNamespace(
            status=response.status, headers=response.headers, data=data, json=parsed
        )
