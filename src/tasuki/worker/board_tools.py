"""Answers the calls that a run's agent or command makes to the board, over a socket or MCP."""

import threading
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tasuki.agent_tools import socket
from tasuki.board.runs.verdicts import record_verdict
from tasuki.domain.errors import TasukiError
from tasuki.domain.mcp_rules import BOARD_SERVER
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile, key
from tasuki.domain.runs import Ending
from tasuki.domain.text import clip, one_line
from tasuki.mcp_servers.session import JsonObject, Request, no_such_method, text_result
from tasuki.worker.context import RunContext

if TYPE_CHECKING:
    from tasuki.agent_tools.handlers import ToolHandlers

_LARGEST_ROSTER = 12_000  # The unit is bytes.
_LONGEST_DESCRIPTION = 160


def serve(ctx: RunContext) -> None:
    """Answer in the background until the worker exits."""
    tools = _Tools(ctx)
    if ctx.task.by_agent:
        ctx.switchboard.servers[BOARD_SERVER] = _McpServer(ctx, tools)
        ctx.switchboard.listen()
    socket.serve(ctx.folder / "socket", tools.handle)


def answer(ctx: RunContext, method: str, params: JsonObject) -> JsonObject:
    """Answer a request of MCP for the built-in agent, whose tools the worker carries out itself."""
    server = ctx.switchboard.servers[BOARD_SERVER]
    assert isinstance(server, _McpServer)
    return server.result_of(method, params)


def roster(ctx: RunContext) -> str:
    """List the profiles that the run may hand work to, for its agent to choose from."""
    profiles = ctx.catalog.profiles
    names = [key(name) for name in ctx.task.config.fan_out] or list(profiles)

    lines = []
    for name in names:
        if name not in profiles:
            continue
        profile = profiles[name].item
        if isinstance(profile, Profile):
            description = one_line(profile.description, _LONGEST_DESCRIPTION)
            lines.append(f"- {name} ({profile.access}): {description}")
    return clip("\n".join(lines), _LARGEST_ROSTER, "`tasuki profiles` lists them all")


class _Tools:
    """Loads the handlers at the first call, because most commands never make one."""

    def __init__(self, ctx: RunContext) -> None:
        self._ctx = ctx
        self._one_at_a_time = threading.Lock()

    def handle(self, name: str, arguments: Any) -> Any:
        self._ctx.transcript.alive()
        with self._one_at_a_time:
            return self._handle(name, arguments)

    def _handle(self, name: str, arguments: Any) -> Any:
        try:
            if name == socket.DESCRIBE:
                return self._handlers.describe(with_roster=arguments.get("with_roster", True))
            return self._handlers.call(name, arguments)
        except ImportError as error:
            # The agent cannot hand off its work here, and must not be blamed for that.
            self._ctx.supervisor.abandon(error)
            raise

    @cached_property
    def _handlers(self) -> "ToolHandlers":
        from tasuki.agent_tools.handlers import ToolHandlers

        ctx = self._ctx
        return ToolHandlers(
            ctx.board,
            ctx.resolved,
            ctx.run.id,
            self._read_file,
            ctx.mask,
            self._find_profile,
            partial(roster, ctx),
            ctx.transcript.progress,
            self._hand_off,
        )

    def _read_file(self, name: str) -> bytes:
        from tasuki.worker.attaching import read_for_run

        return read_for_run(self._ctx, name)

    def _hand_off(self, verdict: Ending) -> None:
        ctx = self._ctx
        if ctx.task.by_agent:
            ctx.inbox.hand_off(verdict)
        else:  # A script could not act on a comment.
            record_verdict(ctx.board, ctx.run.id, verdict)

    def _find_profile(self, name: str) -> Profile:
        return self._ctx.catalog.profile(name)


class _McpServer:
    """The board's tools as the agent's program sees them."""

    takes_turns = True

    def __init__(self, ctx: RunContext, tools: _Tools) -> None:
        self._ctx = ctx
        self._tools = tools

    def introduction(self) -> JsonObject:
        return {"serverInfo": {"name": BOARD_SERVER, "version": "1"}, "capabilities": {"tools": {}}}

    def answer(self, request: Request) -> JsonObject:
        return self.result_of(request.method, request.params)

    def result_of(self, method: str, params: JsonObject) -> JsonObject:
        if method == "tools/list":
            return {"tools": self._tools.handle(socket.DESCRIBE, params)}
        if method != "tools/call":
            raise no_such_method()

        name = str(params.get("name"))
        arguments = params.get("arguments") or {}
        try:
            reply = socket.reply_for_model(self._tools.handle, name, arguments)
            return text_result(self._ctx.inbox.with_news(reply))
        except TasukiError as error:
            failure = error
        except Exception as error:
            cause = Message("processes.unexpected", exception=type(error).__name__, cause=error)
            failure = TasukiError(cause)
        return text_result(socket.error_for_model(failure), is_error=True)
