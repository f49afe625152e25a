"""The two things that the tests do not have for real: a model, and GitHub's server. Both listen on loopback."""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1


@contextmanager
def loopback_only():
    """This thread and all that it starts get a network with nothing but loopback, where the system allows that."""
    if sys.platform != "linux":
        yield
        return
    libc = ctypes.CDLL(None)
    outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    isolated = libc.unshare(_CLONE_NEWNET) == 0
    try:
        if isolated:
            with socket.socket() as probe:
                fcntl.ioctl(probe, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        yield
    finally:
        assert not isolated or libc.setns(outside, _CLONE_NEWNET) == 0
        os.close(outside)


class Server:
    def __enter__(self):
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, headers, text = respond(self.path, request)
                self.send_response(status)
                for name, value in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: (
            None if isinstance(sys.exception(), OSError) else sys.excepthook(*sys.exc_info())
        )
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


@dataclass
class Move:
    """What the model does next: calls a tool, says something, fails, or never answers."""

    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    text: str = "Done."
    status: int = 200
    headers: dict = field(default_factory=dict)
    tokens: int = 1000
    hangs: bool = False


def use(tool, **arguments):
    return Move(tool, arguments)


def board(tool, **arguments):
    return Move(f"mcp__tasuki__{tool}", arguments)


@dataclass
class Asked:
    body: dict

    @property
    def tools(self):
        return {tool["name"] for tool in self.body.get("tools", [])} - {"DeferredToolPlaceholder"}

    @property
    def text(self):
        return "\n".join(_strings(self.body["messages"]))

    @property
    def results(self):
        blocks = [block for message in self.body["messages"] for block in message["content"]]
        return [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Model(Server):
    """Speaks the Anthropic Messages API. Each role plays its script, one move a request, and then says "Done."."""

    def __init__(self):
        self.scripts = {}
        self.asked = {}

    def script(self, role, *moves):
        self.scripts.setdefault(role, []).extend(moves)

    def respond(self, path, body):
        if "count_tokens" in path:
            return 200, {}, '{"input_tokens": 1}'
        asked, move = Asked(body), Move()
        if asked.tools:
            role = asked.text.partition("## Your role: ")[2].split()[0]
            self.asked.setdefault(role, []).append(asked)
            move = self.scripts[role].pop(0) if self.scripts.get(role) else move
            move = move(asked) if callable(move) else move
        if move.hangs:
            self.closing.wait()
        if move.status != 200:
            kind = {401: "authentication_error", 429: "rate_limit_error"}.get(move.status, "api_error")
            return (
                move.status,
                move.headers,
                json.dumps({"type": "error", "error": {"type": kind, "message": move.text}}),
            )
        stream = "".join(
            f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in _events(move, body)
        )
        return 200, {"Content-Type": "text/event-stream"}, stream


def _events(move, body):
    name = os.urandom(8).hex()
    usage = {"input_tokens": move.tokens, "output_tokens": 1}
    opening = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield "message_start", {"message": opening | {"usage": usage}}
    if move.tool:
        start = {"type": "tool_use", "id": f"toolu_{name}", "name": move.tool, "input": {}}
        piece = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        start, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}
    yield "content_block_start", {"index": 0, "content_block": start}
    yield "content_block_delta", {"index": 0, "delta": piece}
    yield "content_block_stop", {"index": 0}
    yield (
        "message_delta",
        {"delta": {"stop_reason": "tool_use" if move.tool else "end_turn"}, "usage": {"output_tokens": 50}},
    )
    yield "message_stop", {}


class GitHub(Server):
    """The GraphQL calls that `gh pr list` and `gh pr create` make. gh reaches it as its HTTP proxy."""

    def __init__(self):
        self.pulls = []
        self.after_creating = lambda: None

    def respond(self, _path, body):
        query, variables = body["query"], body.get("variables", {})
        if "createPullRequest" in query:
            url = f"http://github.localhost/acme/project/pull/{len(self.pulls) + 1}"
            self.pulls.append(variables["input"] | {"url": url, "state": "OPEN"})
            self.after_creating()
            data = {"createPullRequest": {"pullRequest": {"id": "PR", "url": url}}}
        elif "pullRequests(" in query:
            head = variables.get("headBranch") or variables.get("headRefName")
            nodes = [pull for pull in self.pulls if pull["headRefName"] == head]
            data = {"repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes}}}
        else:
            about = {"id": "R", "name": "project", "owner": {"login": "acme"}, "viewerPermission": "WRITE"}
            about["defaultBranchRef"] = {"name": "main"}
            data = {"repository": about, "repo_000": about, "viewer": {"login": "acme"}}
        return 200, {}, json.dumps({"data": data})
