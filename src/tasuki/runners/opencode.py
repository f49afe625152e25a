"""OpenCode, over ACP. What it spends and why it waits it tells only on the HTTP port that it opens beside that."""

import json
import os
import socket
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.text import some
from tasuki.host import locks
from tasuki.host.environment import Env
from tasuki.runners import prices
from tasuki.runners.acp import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.rights import Wish
from tasuki.runners.wire import Message, Peer, Refusal

PROGRAM = "opencode"
INSTALL = "Install OpenCode with `npm install -g opencode-ai`, and run `opencode auth login`."
_LOGINS = tuple(f"{name}_API_KEY" for name in ("OPENCODE", "ANTHROPIC", "OPENAI", "GEMINI", "OPENROUTER"))
VARIABLES = (*_LOGINS, "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_DISABLE_*")
# It runs these also when told to leave the project's settings alone.
LOADS = ("opencode.json*", ".opencode/opencode.json*", ".opencode/plugin*/**/*", ".opencode/tool*/**/*")

_TOOLS = {
    Tool.READ: ("read", "glob", "grep", "list"),
    Tool.EDIT: ("edit",),
    Tool.SHELL: ("bash",),
    Tool.WEB: ("webfetch", "websearch"),
}
# Its shell. OpenCode does not ask about a line that names no program, such as `> file`.
_GATE = """#!/bin/sh
for allowed in "${0%/*}"/allowed/*; do
    [ -f "$allowed" ] && [ "$(cat "$allowed")" = "$(printf %s "$2")" ] && exec bash "$@"
done
echo "That is not allowed." >&2
exit 126
"""
_LONGEST_RETRY = 60_000  # milliseconds; past its own back-off, so the provider has named a time


def login(env: Env) -> str:
    return ", ".join(["those that it has stored", *(name for name in _LOGINS if env.get(name))])


def run(turn: Turn, observer: Observer) -> Ending:
    session = _OpenCode(turn, observer)
    env = {
        **turn.env,
        "OPENCODE_CONFIG_CONTENT": json.dumps(_settings(turn)),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_SERVER_PASSWORD": session.password,  # the port would give a shell to whoever asks
    }
    (turn.folder / "allowed").mkdir(exist_ok=True)
    (turn.folder / "bash").write_text(_GATE)
    (turn.folder / "bash").chmod(0o700)
    with session.starting:  # two that start at once can both set up its database, and one then fails
        session.starting.enter_context(locks.holding(turn.folder.with_name("opencode.lock")))
        return session.run([PROGRAM, "acp", "--hostname=127.0.0.1", f"--port={session.port}"], env)


def _settings(turn: Turn) -> Message:
    """An agent of our own, because an agent's permissions outrank the user's general ones."""
    rights = turn.rights
    permission = {"*": "deny", "tasuki_*": "allow", "external_directory": "ask"}
    for tool in rights.offered:
        permission |= dict.fromkeys(_TOOLS[tool], "allow" if rights.unasked(tool) else "ask")
    own: Message = json.loads(turn.env.get("OPENCODE_CONFIG_CONTENT") or "{}")
    return own | {
        "default_agent": "tasuki",
        "agent": {"tasuki": {"mode": "primary", "permission": permission}},
        "experimental": {"continue_loop_on_deny": True},
        "instructions": [str(turn.workspace / "AGENTS.md")],
        "shell": str(turn.folder / "bash"),
        "share": "disabled",
        "snapshot": False,
    }


class _OpenCode(Session):
    vendor = Vendor("OpenCode", "Run `opencode auth login` to log in, or correct the provider's key")

    def __init__(self, turn: Turn, observer: Observer) -> None:
        super().__init__(turn, observer)
        self.password = os.urandom(16).hex()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._before: Message | None = None  # the session, without this turn
        self._looked = 0.0
        self._outside: dict[str, list[str]] = {}
        self.starting = ExitStack()
        self._reset_at: int | None = None

    def opened(self, peer: Peer, session: Message) -> None:
        self.starting.close()
        super().opened(peer, session)
        self._before = self._get(f"/session/{self.id}")

    def meanwhile(self) -> None:
        if self._before is None or time.monotonic() < self._looked + 1:
            return
        self._looked = time.monotonic()
        self.settle({})
        status = self._get("/session/status").get(self.id, {})
        if status.get("type") == "retry" and status["next"] > time.time() * 1000 + _LONGEST_RETRY:
            self._reset_at = int(status["next"])
            raise Refusal({"code": 429, "message": status["message"]})

    def failure(self, refusal: Refusal) -> Ending:
        self.settle({})
        if self._reset_at:
            return self.vendor.failure(429, str(refusal), self._reset_at)
        match self._get(f"/session/{self.id}/message?limit=1"):
            case [{"info": {"error": {"name": "ProviderAuthError"}}}]:
                refusal.code = 401
            case [{"info": {"error": {"data": {"statusCode": int(status)}}}}]:
                refusal.code = status
            case [{"info": {"error": {"data": {"isRetryable": True}}}}]:
                refusal.code = 503
        return super().failure(refusal)

    def permits(self, call: Message, announced: str | None) -> bool:
        """It first asks to go outside its folder at all, and then again for the edit or the command."""
        match call, announced:
            case {"kind": "other"}, "edit" | "execute":
                self._outside[call["toolCallId"]] = call["rawInput"].get("directories") or ["another folder"]
                return True
            case {"kind": "other", "rawInput": {"parentDir": _, "filepath": path}}, _:
                return self.turn.permit(Wish(Tool.READ, path))
            case {"kind": "execute", "rawInput": {"command": command}}, _:
                outside = self._outside.pop(call["toolCallId"], None)
                if allowed := self.turn.permit(
                    Wish(Tool.SHELL, command + f"  # in {some(outside or [])}" * bool(outside))
                ):
                    (self.turn.folder / "allowed" / os.urandom(6).hex()).write_text(command, "utf-8")
                return allowed
        return super().permits(call, announced)

    def meter(self, update: Message) -> None:
        pass

    def settle(self, result: Message) -> None:
        if self._before is None or "tokens" not in (now := self._get(f"/session/{self.id}")):
            return
        used = {name: amount - _tokens(self._before)[name] for name, amount in _tokens(now).items()}
        spent = prices.estimate(self.model.partition("/")[2], **used) if any(used.values()) else Usage()
        if (cost := now["cost"] - self._before.get("cost", 0)) > 0:
            spent = replace(spent, cost_usd=cost, estimated=False)
        if spent != self.spent:
            self.spent = spent
            self.observer.usage(spent)

    def _get(self, path: str) -> Any:
        from base64 import b64encode
        from http.client import HTTPConnection, HTTPException

        key = b64encode(f"opencode:{self.password}".encode()).decode()
        with suppress(OSError, HTTPException, ValueError), closing(HTTPConnection("127.0.0.1", self.port, 10)) as link:
            link.request("GET", path, headers={"Authorization": f"Basic {key}"})
            return json.load(link.getresponse())
        return {}


def _tokens(session: Message) -> dict[str, int]:
    used = session.get("tokens", {})
    return {
        "fresh": used.get("input", 0),
        "cache_read": used.get("cache", {}).get("read", 0),
        "cache_write": used.get("cache", {}).get("write", 0),
        "output": used.get("output", 0) + used.get("reasoning", 0),
    }
