"""Tasuki's own hook in Gemini CLI, by which it hears of what ACP does not carry.

The hook sends each event through a socket, because a file tool cannot write to one.
"""

import json
import select
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tasuki.host import sockets
from tasuki.runners.gemini.settings import LONGEST_TIMEOUT_MS
from tasuki.runners.jsonrpc import JsonObject
from tasuki.sandbox.process import BARE_PYTHON

_CLIENT = """\
import os, socket, sys
os.chdir(os.path.dirname(__file__))  # A socket's path may have only about 100 bytes.
connection = socket.socket(socket.AF_UNIX)
connection.connect("socket")
connection.sendall(sys.stdin.buffer.read())
connection.shutdown(socket.SHUT_WR)
reply = connection.makefile("rb").read()
sys.stdout.buffer.write(reply)
sys.exit(0 if reply else 1)
"""
# Gemini CLI lets a call go on if its hook fails, unless the hook prints something and exits with 2.
_ON_FAILURE = "{ echo 'Tasuki could not be asked.'; exit 2; }"


class Events:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._client = folder / "hook.py"
        self._client.write_text(_CLIENT, "utf-8")
        self._listener = sockets.listen(folder / "socket")

    def add_to(self, hooks: dict[str, list[JsonObject]], events: Iterable[str]) -> None:
        """Add the hook for some events to the value of Gemini CLI's setting `hooks`."""
        hook = {
            "type": "command",
            "name": "tasuki",
            "command": f"{shlex.join([*BARE_PYTHON, str(self._client)])} || {_ON_FAILURE}",
            "timeout": LONGEST_TIMEOUT_MS,  # A hook that times out lets the call go on too.
        }
        for event in events:
            hooks.setdefault(event, []).append({"hooks": [hook]})

    def answer(self, reply_to: Callable[[JsonObject], JsonObject]) -> None:
        """Reply to each event that waits. Gemini CLI may end a hook at any moment."""
        while select.select([self._listener], [], [], 0)[0]:
            connection, _ = self._listener.accept()
            with connection, connection.makefile("rb") as stream:
                try:
                    event = json.load(stream)
                except (OSError, ValueError):
                    continue
                reply = json.dumps(reply_to(event)).encode()
                with suppress(OSError):
                    connection.sendall(reply)

    def close(self) -> None:
        self._listener.close()
