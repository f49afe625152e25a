"""OpenCode, over ACP. What it spends and why it waits it tells only on the HTTP port that it opens beside that."""

import json
import os
import socket
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.text import some
from tasuki.host import locks
from tasuki.host.environment import Env, names, only
from tasuki.runners import opencode_settings, prices
from tasuki.runners.acp import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import Message, Peer, Refusal
from tasuki.runners.opencode_settings import Rule
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import matches_command, table
from tasuki.runners.rights import Wish, parts_of

PROGRAM = "opencode"
INSTALL = "Install OpenCode with `npm install -g opencode-ai`, and run `opencode auth login`."
VARIABLES = names("""
    OPENCODE_API_KEY OPENCODE_AUTH_CONTENT OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_CONFIG_CONTENT
    OPENCODE_PERMISSION OPENCODE_MODELS_PATH OPENCODE_MODELS_URL OPENCODE_DISABLE_*
""")
# It runs these also when told to leave the project's settings alone.
LOADS = (
    "opencode.json*",
    ".opencode/opencode.json*",
    ".opencode/plugin*/**/*",
    ".opencode/tool*/**/*",
)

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
    keys = only(
        env, ["*_API_KEY", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "GOOGLE_APPLICATION_CREDENTIALS"]
    )
    return ", ".join(["those that it has stored", *sorted(name for name in keys if env[name])])


def used_variables(env: Env, model: str | None, checkout: Path | None) -> list[str]:
    return [*VARIABLES, *opencode_settings.used_variables(env, model, checkout)]


def possible_variables(env: Env) -> list[str]:
    return opencode_settings.possible_variables(env)


def provider_files(checkout: Path) -> list[Path]:
    return opencode_settings.project_files(checkout)


def run(turn: Turn, observer: Observer) -> Ending:
    session = _OpenCode(turn, observer)
    env = {
        **turn.env,
        "OPENCODE_CONFIG_CONTENT": json.dumps(_settings(turn, session.rules)),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_SERVER_PASSWORD": session.password,  # the port would give a shell to whoever asks
    }
    (turn.folder / "allowed").mkdir(exist_ok=True)
    (turn.folder / "bash").write_text(_GATE)
    (turn.folder / "bash").chmod(0o700)
    with (
        session.starting
    ):  # two that start at once can both set up its database, and one then fails
        session.starting.enter_context(locks.holding(turn.folder.with_name("opencode.lock")))
        return session.run([PROGRAM, "acp", "--hostname=127.0.0.1", f"--port={session.port}"], env)


def _settings(turn: Turn, rules: list[Rule]) -> Message:
    """An agent of our own, because an agent's permissions outrank the user's general ones."""
    rights = turn.rights
    usual = {"external_directory": "ask"}
    for tool in rights.offered:
        usual |= dict.fromkeys(_TOOLS[tool], "allow" if rights.unasked(tool) else "ask")
    permission: Message = {"*": "deny", "tasuki_*": "allow"}
    for name, action in usual.items():
        permission[name] = _restricted(action, opencode_settings.for_tool(rules, name))
    own = opencode_settings.given_settings(turn.env)
    own |= opencode_settings.provider_settings(turn.env, turn.checkout or turn.workspace)
    return own | {
        "default_agent": "tasuki",
        "agent": {"tasuki": {"mode": "primary", "permission": permission}},
        "experimental": {"continue_loop_on_deny": True},
        "instructions": [str(turn.workspace / "AGENTS.md")],
        "shell": str(turn.folder / "bash"),
        "share": "disabled",
        "snapshot": False,
    }


def _restricted(usual: str, rules: list[Rule]) -> dict[str, str] | str:
    """Return a tool's permission. A rule that allows something only lifts the restrictions before it."""
    actions = {"*": usual}
    for rule in rules:
        if rule.pattern == "*":
            actions.clear()
        actions.pop(rule.pattern, None)  # so that it moves to the end
        actions[rule.pattern] = rule.action if rule.action in ("ask", "deny") else usual
    return actions if len(actions) > 1 else actions["*"]  # some tools take no patterns


class _OpenCode(Session):
    vendor = Vendor(
        "OpenCode", "Run `opencode auth login` to log in, or correct the provider's key"
    )

    def __init__(self, turn: Turn, observer: Observer) -> None:
        super().__init__(turn, observer)
        self.rules = opencode_settings.rules(turn.env, turn.workspace, turn.checkout)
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

    def permits(self, call: Message, announced: Message) -> bool:
        """It first asks to go outside its folder at all, and then again for the edit or the command."""
        match call, announced.get("kind"):
            case {"kind": "other"}, "edit" | "execute":
                self._outside[call["toolCallId"]] = call["rawInput"].get("directories") or [
                    "another folder"
                ]
                return True
            case {"kind": "other", "rawInput": {"parentDir": _, "filepath": path}}, _:
                return self.turn.permit(Wish(Tool.READ, path))
            case {"kind": "execute", "rawInput": {"command": command}}, _:
                return self._permits_command(call, command)
            case {"kind": "read" | "search"}, _:
                given = self._arguments(call)
                call = call | {
                    "locations": [{"path": given.get("filePath") or given.get("path") or "."}]
                }
        return super().permits(call, announced)

    def is_by_rule(self, wish: Wish, call: Message) -> bool:
        if wish.tool is Tool.SHELL:
            name, targets = "bash", parts_of(wish.target)
        elif wish.tool is Tool.EDIT:
            # OpenCode's paths start at the top of the repository, and outside one at the root.
            path = self.turn.workspace / wish.target
            name, targets = "edit", [[os.path.relpath(path, self._top)]]
        else:  # Tasuki's own rules would not have asked
            return bool(wish.tool and self.turn.rights.unasked(wish.tool))
        strongest_first = opencode_settings.for_tool(self.rules, name)[::-1]
        actions = [
            next(
                (rule.action for rule in strongest_first if matches_command(rule.pattern, words)),
                "allow",
            )
            for words in targets
        ]
        return any(action != "allow" for action in actions)

    def _permits_command(self, call: Message, command: str) -> bool:
        by_rule = self.is_by_rule(Wish(Tool.SHELL, command), call)
        if outside := self._outside.pop(call["toolCallId"], None):
            judged = f"{command}  # in {some(outside)}"
        else:
            judged = self.turn.rights.command_in(self._arguments(call).get("workdir"), command)
        allowed = self.turn.permit(Wish(Tool.SHELL, judged, by_rule))
        if allowed:
            (self.turn.folder / "allowed" / os.urandom(6).hex()).write_text(command, "utf-8")
        return allowed

    def _arguments(self, call: Message) -> Message:
        """Return the arguments of a call, of which a request for permission holds only a part."""
        match self._get(f"/session/{self.id}/message?limit=1"):
            case [{"parts": list(parts)}]:
                for part in parts:
                    if part.get("callID") == call["toolCallId"]:
                        return table(part, "state", "input")
        return {}

    @property
    def _top(self) -> Path:
        folders = [self.turn.workspace, *self.turn.workspace.parents]
        return next((folder for folder in folders if (folder / ".git").exists()), folders[-1])

    def meter(self, update: Message) -> None:
        pass

    def settle(self, result: Message) -> None:
        if self._before is None or "tokens" not in (now := self._get(f"/session/{self.id}")):
            return
        used = {name: amount - _tokens(self._before)[name] for name, amount in _tokens(now).items()}
        spent = (
            prices.estimate(self.model.partition("/")[2], **used) if any(used.values()) else Usage()
        )
        if (cost := now["cost"] - self._before.get("cost", 0)) > 0:
            spent = replace(spent, cost_usd=cost, estimated=False)
        if spent != self.spent:
            self.spent = spent
            self.observer.usage(spent)

    def _get(self, path: str) -> Any:
        from base64 import b64encode
        from http.client import HTTPConnection, HTTPException

        key = b64encode(f"opencode:{self.password}".encode()).decode()
        with (
            suppress(OSError, HTTPException, ValueError),
            closing(HTTPConnection("127.0.0.1", self.port, 10)) as link,
        ):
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
