"""Agents speak JSON, one object a line, on their standard streams. Codex and ACP agents make JSON-RPC of that."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from tasuki.domain.runs import Speaker
from tasuki.host.processes import Child
from tasuki.runners.protocol import Observer

Message = dict[str, Any]
_NO_SUCH_METHOD = {"code": -32601, "message": "Tasuki does not offer that."}


class Gone(Exception):
    """The program's output ended."""


class Refusal(Exception):
    """The program answered a call with an error."""

    def __init__(self, error: Message) -> None:
        details = error["data"].get("details") if isinstance(error.get("data"), dict) else None
        super().__init__(": ".join(map(str, filter(None, [error.get("message"), details]))))
        self.code = error.get("code")


def send(child: Child, message: Message) -> None:
    child.send(json.dumps(message, ensure_ascii=False))


def messages(child: Child, observer: Observer) -> Iterator[Message]:
    """An empty one is a moment of silence. Whatever is no message goes into the transcript."""
    for line in child.lines():
        message = None
        if line:
            observer.alive()
            try:
                message = json.loads(line)
            except ValueError:
                observer.entry(Speaker.OUTPUT, line)
        yield message if isinstance(message, dict) else {}


class Peer:
    """`handle` gets each request and notification, and returns a request's result; None if there is no such method."""

    def __init__(
        self,
        child: Child,
        observer: Observer,
        handle: Callable[[str, Message], Message | None],
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        self._child, self._handle, self._meanwhile = child, handle, meanwhile
        self._incoming = messages(child, observer)
        self._ids = count(1)

    def notify(self, method: str, **params: Any) -> None:
        self._send(method=method, params=params)

    def call(self, method: str, **params: Any) -> Any:
        self._send(id=(own := next(self._ids)), method=method, params=params)
        reply = self.until(lambda message: message.get("id") == own and "method" not in message)
        if "error" in reply:
            raise Refusal(reply["error"])
        return reply.get("result") or {}

    def until(self, wanted: Callable[[Message], bool]) -> Message:
        for message in self._incoming:
            if "method" in message:
                result = self._handle(message["method"], message.get("params") or {})
                if "id" in message:
                    self._send(
                        id=message["id"],
                        **{"error": _NO_SUCH_METHOD} if result is None else {"result": result},
                    )
            if wanted(message):
                return message
            self._meanwhile()
        raise Gone

    def _send(self, **message: Any) -> None:
        send(self._child, {"jsonrpc": "2.0", **message})


def action(tool: str, arguments: Any) -> str:
    """A tool call as a line of the transcript."""
    telling = (
        "command",
        "file_path",
        "filePath",
        "pattern",
        "url",
        "query",
        "summary",
        "question",
        "text",
        "reason",
    )
    given = arguments if isinstance(arguments, dict) else {}
    return f"{tool} {next((given[key] for key in (*telling, 'title') if key in given), '')}".strip()


def text_in(content: Any) -> str:
    """Of content blocks, however they are nested."""
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case {"content": inner}:
            return text_in(inner)
        case list():
            return "\n".join(filter(None, map(text_in, content)))
    return ""
