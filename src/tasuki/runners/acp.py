"""Any agent that speaks the Agent Client Protocol, by its command. `gemini` and `opencode` are presets of this."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.host.environment import Env
from tasuki.runners import prices
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import Gone, Message, Peer, Refusal, action, text_in
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.rights import Wish

PROGRAM = "sh"
INSTALL = "Put a POSIX shell on PATH."
VARIABLES: tuple[str, ...] = ()
LOADS: tuple[str, ...] = ()

_NEEDS_LOGIN = -32000
_KINDS = {
    "read": Tool.READ,
    "search": Tool.READ,
    "edit": Tool.EDIT,
    "delete": Tool.EDIT,
    "move": Tool.EDIT,
}


def login(_: Env) -> str:
    return "its own"


def run(turn: Turn, observer: Observer) -> Ending:
    """The protocol lets an agent act without asking, so the kernel holds an unknown one to read-only."""
    from tasuki.sandbox import read_only

    argv = ["/bin/sh", "-c", turn.command or ""]
    if not turn.rights.writes:
        if not read_only.is_possible():
            raise ProgramFailed(
                "This system cannot hold an unknown ACP agent to read-only: that needs Linux with Landlock. "
                "Assign the task to a profile with another runner."
            )
        folders = (turn.workspace, *turn.rights.readable)
        turn = replace(turn, sandbox=replace(turn.sandbox, read_only_folders=folders))
    return Session(turn, observer).run(argv, turn.env)


class Session:
    """One prompt to an agent. A preset overrides what its agent does in a way of its own."""

    vendor = Vendor(
        "The agent", "Log in to it in a terminal, or pass its key on with `env` in the profile"
    )

    def __init__(self, turn: Turn, observer: Observer) -> None:
        self.turn, self.observer = turn, observer
        self.id = ""
        self.model = turn.model or ""
        self.spent = Usage()
        self._prompted = False  # until then, what it says is the replay of an earlier conversation
        self._saying: list[str] = []
        self._last_message = ""
        self._calls: dict[str, Message] = {}
        self._reported: float | None = None

    def run(self, argv: Sequence[str], env: Env) -> Ending:
        with self.turn.sandbox.converse(argv, self.turn.workspace, env, self.turn.stderr) as child:
            try:
                return self._work(Peer(child, self.observer, self._handle, self.meanwhile))
            except Gone:
                return self.vendor.vanished(child.wait(), self.turn.complaint(), self._said())
            except Refusal as refusal:
                self._said()
                return self.failure(refusal)

    def opened(self, peer: Peer, session: Message) -> None:
        """Choose the model."""
        option = next(
            (
                item
                for item in session.get("configOptions") or []
                if item.get("category") == "model"
            ),
            None,
        )
        current = (
            option["currentValue"]
            if option
            else (session.get("models") or {}).get("currentModelId")
        )
        if self.model and self.model != current:
            if option:
                peer.call(
                    "session/set_config_option",
                    sessionId=self.id,
                    configId=option["id"],
                    value=self.model,
                )
            else:
                peer.call("session/set_model", sessionId=self.id, modelId=self.model)
        self.model = self.model or current or ""

    def meanwhile(self) -> None:
        pass

    def failure(self, refusal: Refusal) -> Ending:
        """The protocol has a code for a missing login. For the rest, some agents give the provider's status."""
        status = (
            401
            if refusal.code == _NEEDS_LOGIN
            else refusal.code
            if refusal.code in range(400, 600)
            else None
        )
        return self.vendor.failure(status, str(refusal))

    def permits(self, call: Message, announced: Message) -> bool:
        """`announced` is what the agent told of the call before it asked."""
        wishes = [replace(wish, by_rule=self.is_by_rule(wish, call)) for wish in self.wishes(call)]
        return all(map(self.turn.permit, wishes))

    def is_by_rule(self, wish: Wish, call: Message) -> bool:
        """Say whether the agent asks because a rule in its own settings wants that. The protocol does not tell."""
        return False

    def wishes(self, call: Message) -> list[Wish]:
        kind, title, given = call.get("kind") or "", call.get("title") or "", call.get("rawInput")
        given = given if isinstance(given, dict) else {}
        paths = [
            place["path"]
            for place in [*(call.get("locations") or []), *(call.get("content") or [])]
            if "path" in place
        ]
        if kind == "execute":
            return [
                Wish(
                    Tool.SHELL,
                    command if isinstance(command := given.get("command"), str) else title,
                )
            ]
        if kind == "fetch":
            return [Wish(Tool.WEB, str(given.get("url") or title))]
        if kind in _KINDS and paths:
            return [Wish(_KINDS[kind], path) for path in dict.fromkeys(paths)]
        return [Wish(None, action(title, given))]

    def refused(self, call: Message) -> str | None:
        """What a failed call was for, if the agent itself did not let it through."""
        unoffered = [
            wish
            for wish in self.wishes(call)
            if wish.tool and wish.tool not in self.turn.rights.offered
        ]
        return str(unoffered[0]) if unoffered else None

    def meter(self, update: Message) -> None:
        """Most agents tell only how full the context is. Until the end, none of it is taken as cached."""
        if used := update.get("used"):
            self.spent += prices.estimate(self.model, fresh=used)
        if (cost := update.get("cost") or {}).get("currency") == "USD":
            self._reported = max(cost["amount"] - self.turn.paid, 0)
        self._report()

    def settle(self, result: Message) -> None:
        if usage := result.get("usage"):
            read, written = usage.get("cachedReadTokens") or 0, usage.get("cachedWriteTokens") or 0
            output = usage["outputTokens"] + (usage.get("thoughtTokens") or 0)
            fresh = max(usage["totalTokens"] - output - read - written, 0)
            self.spent = prices.estimate(
                self.model, fresh=fresh, cache_read=read, cache_write=written, output=output
            )
            self._report()

    def _report(self) -> None:
        known = self._reported is not None
        self.observer.usage(
            replace(self.spent, cost_usd=self._reported, estimated=False) if known else self.spent
        )

    def _work(self, peer: Peer) -> Ending:
        turn = self.turn
        agent = peer.call("initialize", protocolVersion=1, clientCapabilities={})
        program, *arguments = turn.board_server
        env = [{"name": name, "value": value} for name, value in turn.board_env.items()]
        server = {"name": "tasuki", "command": program, "args": arguments, "env": env}
        place = {"cwd": str(turn.workspace), "mcpServers": [server]}
        if not turn.conversation:
            session = peer.call("session/new", **place)
        elif not (agent.get("agentCapabilities") or {}).get("loadSession"):
            raise Forgotten("The agent keeps no conversations.")
        else:
            try:
                session = peer.call("session/load", sessionId=turn.conversation, **place)
            except Refusal as refusal:
                raise Forgotten(refusal) from None
        self.id = turn.conversation or session["sessionId"]
        self.observer.conversation(self.id)
        self.opened(peer, session)
        self._prompted = True
        prompt = [{"type": "text", "text": turn.prompt.read_text("utf-8")}]
        result = peer.call("session/prompt", sessionId=self.id, prompt=prompt)
        self.settle(result)
        reason = result.get("stopReason")
        return Ending(
            Outcome.UNREPORTED,
            self._said(),
            error=None if reason == "end_turn" else f"It stopped: {reason}.",
        )

    def _handle(self, method: str, params: Message) -> Message | None:
        match method, params.get("update"):
            case "session/request_permission", _:
                return {"outcome": self._decide(params["toolCall"], params["options"])}
            case _ if not self._prompted:
                pass
            case "session/update", {"sessionUpdate": "agent_message_chunk", "content": content}:
                self._saying.append(text_in(content))
            case "session/update", {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._follow(params["update"])
            case "session/update", {"sessionUpdate": "usage_update"}:
                self.meter(params["update"])
        return None

    def _decide(self, call: Message, options: list[Message]) -> Message:
        """Never the agent's own "always": it would keep that for the user's own sessions too."""
        announced = dict(self._calls.get(call["toolCallId"], {}))
        news = {
            name: value for name, value in call.items() if name != "kind" or "kind" not in announced
        }
        known = self._follow(news | {"status": "asking"})
        allowed = _is_board_tool(known) or self.permits(
            call if "kind" in call else known | call, announced
        )
        wanted = "allow_once" if allowed else "reject_once"
        chosen = next((option["optionId"] for option in options if option["kind"] == wanted), None)
        return {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}

    def _follow(self, update: Message) -> Message:
        """A call is written down once its arguments are there."""
        self._said()
        call = self._calls.setdefault(update["toolCallId"], {})
        call |= {
            name: value
            for name, value in update.items()
            if value and not (name == "title" and "told" in call)
        }
        if "told" not in call and call.get("status", "pending") != "pending":
            call["told"] = self.observer.entry(Speaker.TOOL, _line(call))
        if call.get("status") in ("completed", "failed"):
            self.observer.entry(Speaker.RESULT, text_in(update.get("content")) or call["status"])
            if call["status"] == "failed" and (what := self.refused(call)):
                self.observer.denied(what)
            del self._calls[update["toolCallId"]]
        return call

    def _said(self) -> str:
        if text := "".join(self._saying).strip():
            self._last_message = self.observer.entry(Speaker.AGENT, text)
        self._saying.clear()
        return self._last_message


def _line(call: Message) -> str:
    title, given = call.get("title") or call.get("kind") or "tool", call.get("rawInput")
    if call.get("kind") == "execute":
        return action(
            "shell", {"command": call.get("title", "")} | (given if isinstance(given, dict) else {})
        )
    if call.get("kind") in ("read", "edit", "delete", "move") and (places := call.get("locations")):
        return f"{call['kind']} {', '.join(place['path'] for place in places)}"
    return action(title.removeprefix("tasuki_"), given)


def _is_board_tool(call: Message) -> bool:
    """The protocol does not say whose tool it is. Agents name the server in the title, each in its own way."""
    title = call.get("title") or ""
    named = re.fullmatch(
        r"(mcp[_.]+)?tasuki[_./:]+\w+|\w+ \(tasuki MCP Server\)(: .*)?", title, re.DOTALL
    )
    return bool(named) and call.get("kind") in (None, "other", "think")
