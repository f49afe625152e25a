"""Follows one turn of OpenCode.

OpenCode does not say over ACP what it spends or why it waits. It tells that only on the HTTP port
that it opens as well.
"""

import json
import os
import socket
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tasuki.domain.messages import Message, some_of
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.runners import opencode_settings, prices, shell_commands
from tasuki.runners.acp_session import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table
from tasuki.runners.rights import Wish

_POLL_SECONDS = 1
_HTTP_TIMEOUT_SECONDS = 10
# OpenCode's own back-off is shorter than this, so a longer wait is one that the provider named.
_LONGEST_BACKOFF_MS = 60_000


class OpenCodeSession(Session):
    """An ACP session that also writes each command that it approves into `approved_folder`."""

    vendor = Vendor("OpenCode", Message("agent_errors.log_in_to_opencode"))

    def __init__(self, turn: Turn, observer: Observer, approved_folder: Path) -> None:
        super().__init__(turn, observer)
        self.rules = opencode_settings.rules(turn.env, turn.workspace, turn.checkout)
        self.password = os.urandom(16).hex()
        self.port = _free_port()
        self.until_open = ExitStack()  # This is closed as soon as the session is open.
        self._approved_folder = approved_folder
        self._before_turn: JsonObject | None = None  # This is the session without this turn.
        self._polled_at = 0.0
        self._outside_folders: dict[str, list[str]] = {}  # The key is the id of a tool call.
        self._reset_at: int | None = None

    def on_open(self, peer: Peer, session: JsonObject) -> None:
        self.until_open.close()
        super().on_open(peer, session)
        self._before_turn = self._get(f"/session/{self.id}")

    def poll(self) -> None:
        """Report the cost, and end the turn if OpenCode has begun a long wait for its quota."""
        if self._before_turn is None or time.monotonic() < self._polled_at + _POLL_SECONDS:
            return
        self._polled_at = time.monotonic()
        self._report_cost()

        status = self._get("/session/status").get(self.id, {})
        latest_own_retry = time.time() * 1000 + _LONGEST_BACKOFF_MS
        if status.get("type") == "retry" and status["next"] > latest_own_retry:
            self._reset_at = int(status["next"])
            raise RpcError({"code": HTTPStatus.TOO_MANY_REQUESTS, "message": status["message"]})

    def failure(self, error: RpcError) -> Ending:
        self._report_cost()
        if self._reset_at:
            return self.vendor.failure(HTTPStatus.TOO_MANY_REQUESTS, str(error), self._reset_at)

        match table(self._latest_message(), "info", "error"):
            case {"name": "ProviderAuthError"}:
                error.code = HTTPStatus.UNAUTHORIZED
            case {"data": {"statusCode": int(status)}}:
                error.code = status
            case {"data": {"isRetryable": True}}:
                error.code = HTTPStatus.SERVICE_UNAVAILABLE
        return super().failure(error)

    def permits(self, call: JsonObject, announced: JsonObject) -> bool:
        match call:
            case {"kind": "other"} if announced.get("kind") in ("edit", "execute"):
                # It first asks to leave its folder at all, and then for the edit or the command.
                folders = call["rawInput"].get("directories") or ["another folder"]
                self._outside_folders[call["toolCallId"]] = folders
                return True
            case {"kind": "other", "rawInput": {"parentDir": _, "filepath": path}}:
                return self.turn.permit(Wish(Tool.READ, path))
            case {"kind": "execute", "rawInput": {"command": command}}:
                return self._permits_command(call, command)
            case {"kind": "read" | "search"}:
                arguments = self._arguments_of(call)
                path = arguments.get("filePath") or arguments.get("path") or "."
                call = call | {"locations": [{"path": path}]}
        return super().permits(call, announced)

    def is_by_rule(self, request: Wish, call: JsonObject) -> bool:
        if request.tool is Tool.SHELL:
            commands = shell_commands.possible_commands(request.target)
            return any(opencode_settings.restricts(self.rules, "bash", words) for words in commands)
        if request.tool is Tool.EDIT:
            workspace = self.turn.workspace
            path = os.path.relpath(workspace / request.target, _start_of_paths(workspace))
            return opencode_settings.restricts(self.rules, "edit", [path])

        # If Tasuki's own rules would not have asked, one of OpenCode's did.
        return request.tool is not None and self.turn.rights.always_allows(request.tool)

    def on_usage(self, update: JsonObject) -> None:
        """Ignore the update, because `poll` reads the full figures."""

    def on_result(self, result: JsonObject) -> None:
        self._report_cost()

    def _permits_command(self, call: JsonObject, command: str) -> bool:
        by_rule = self.is_by_rule(Wish(Tool.SHELL, command), call)
        outside_folders = self._outside_folders.pop(call["toolCallId"], None)
        if outside_folders:
            # A command with a comment needs a question, and the comment shows the person why.
            judged_command = f"{command}  # in {some_of(outside_folders)}"
        else:
            folder = self._arguments_of(call).get("workdir")
            judged_command = self.turn.rights.command_in(folder, command)

        allowed = self.turn.permit(Wish(Tool.SHELL, judged_command, by_rule))
        if allowed:
            (self._approved_folder / os.urandom(6).hex()).write_text(command, "utf-8")
        return allowed

    def _arguments_of(self, call: JsonObject) -> JsonObject:
        """Return the arguments of a call, of which a request for permission holds only a part."""
        for part in self._latest_message().get("parts") or []:
            if part.get("callID") == call["toolCallId"]:
                return table(part, "state", "input")
        return {}

    def _report_cost(self) -> None:
        """Report what the session has used since this turn began."""
        if self._before_turn is None:
            return
        session = self._get(f"/session/{self.id}")
        if "tokens" not in session:
            return

        earlier = _token_counts(self._before_turn)
        tokens = {kind: amount - earlier[kind] for kind, amount in _token_counts(session).items()}
        spent = Usage()
        if any(tokens.values()):
            model_without_provider = self.model.partition("/")[2]
            spent = prices.estimate(model_without_provider, **tokens)
        cost = session["cost"] - self._before_turn.get("cost", 0)
        if cost > 0:
            spent = replace(spent, cost_usd=cost, estimated=False)

        if spent != self.spent:
            self.spent = spent
            self.observer.usage(spent)

    def _latest_message(self) -> JsonObject:
        match self._get(f"/session/{self.id}/message?limit=1"):
            case [dict(message)]:
                return message
        return {}

    def _get(self, path: str) -> Any:
        """Fetch JSON from OpenCode's port. Any failure gives an empty object."""
        from base64 import b64encode
        from http.client import HTTPConnection, HTTPException

        credentials = b64encode(f"opencode:{self.password}".encode()).decode()
        connection = HTTPConnection("127.0.0.1", self.port, _HTTP_TIMEOUT_SECONDS)
        with suppress(OSError, HTTPException, ValueError), closing(connection):
            connection.request("GET", path, headers={"Authorization": f"Basic {credentials}"})
            return json.load(connection.getresponse())
        return {}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _start_of_paths(workspace: Path) -> Path:
    """Return where OpenCode's paths start: the top of the repository, or else the root."""
    folders = [workspace, *workspace.parents]
    for folder in folders:
        if (folder / ".git").exists():
            return folder
    return folders[-1]


def _token_counts(session: JsonObject) -> dict[str, int]:
    """Return a session's tokens under the names that `prices.estimate` takes."""
    tokens = session.get("tokens", {})
    cache = tokens.get("cache", {})
    return {
        "fresh": tokens.get("input", 0),
        "cache_read": cache.get("read", 0),
        "cache_write": cache.get("write", 0),
        "output": tokens.get("output", 0) + tokens.get("reasoning", 0),
    }
