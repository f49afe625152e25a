"""Codex, through its app server. `codex exec` cannot ask for a right, and tells what it spent only at the end."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.host.environment import Env, names
from tasuki.runners import codex_settings, prices
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import Gone, Message, Peer, Refusal, action, text_in
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.restrictions import PathRule
from tasuki.runners.rights import Wish

PROGRAM = "codex"
INSTALL = "Install Codex with `npm install -g @openai/codex`, and run `codex login`."
# Not CODEX_*, most of which describe the session that called Tasuki.
VARIABLES = names("""
    OPENAI_* OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT
    CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_HOME CODEX_CA_CERTIFICATE CODEX_OSS_BASE_URL CODEX_OSS_PORT
""")
LOADS: tuple[str, ...] = ()

_VENDOR = Vendor("Codex", "Run `codex login` to log in, or correct OPENAI_API_KEY")
# What would act outside the run's rights, spend unseen, or wait without end.
_FEATURES_OFF = """apps browser_use computer_use goals hooks image_generation memories multi_agent multi_agent_v2
    plugins sleep_tool unbounded_connection_retries"""
_STATUSES = {
    "unauthorized": 401,
    **dict.fromkeys(
        ("apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded"),
        402,
    ),
    "modelNotFound": 404,
    **dict.fromkeys(("usageLimitExceeded", "rateLimitExceeded"), 429),
    **dict.fromkeys(("internalServerError", "serverOverloaded", "flexUnavailable"), 503),
}
_SANDBOX_SAID = re.compile(r"""[^"\n]{0,200}(Read-only file system|Operation not permitted)""")


def login(env: Env) -> str:
    if env.get("CODEX_API_KEY"):
        return "CODEX_API_KEY"
    return "the one that it has stored" + ", or else OPENAI_API_KEY" * bool(
        env.get("OPENAI_API_KEY")
    )


def used_variables(env: Env, _model: str | None, _checkout: Path | None) -> list[str]:
    return [*VARIABLES, *codex_settings.provider_variables(env)]


def possible_variables(env: Env) -> list[str]:
    return codex_settings.provider_variables(env)


def run(turn: Turn, observer: Observer, key: str | None = None) -> Ending:
    """The server takes no key from the environment. It is handed one, and told to keep it in memory only."""
    key = key or turn.env.get("CODEX_API_KEY")
    argv = [PROGRAM, "app-server", *["-c", 'cli_auth_credentials_store="ephemeral"'] * bool(key)]
    (temporary := turn.folder / "tmp").mkdir(exist_ok=True)
    thread = _Thread(turn, observer, codex_settings.address(turn.env, handed_key=bool(key)))
    with turn.sandbox.converse(
        argv, turn.workspace, {**turn.env, "TMPDIR": str(temporary)}, turn.stderr
    ) as child:
        peer = Peer(child, observer, thread.handle)
        try:
            client = {"name": "tasuki", "version": "1"}
            peer.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            peer.notify("initialized")
            if key:
                peer.call("account/login/start", type="apiKey", apiKey=key)
            account = peer.call("account/read")
            if account.get("account") or not account.get("requiresOpenaiAuth"):
                return thread.work(peer)
        except Gone:
            return _VENDOR.vanished(child.wait(), turn.complaint(), thread.last_message)
        except Refusal as refusal:
            return _VENDOR.failure(None, str(refusal))
    if not key and (spare := turn.env.get("OPENAI_API_KEY")):
        return run(turn, observer, spare)
    return _VENDOR.failure(401, "It has no login.")


def _settings(turn: Turn, own: Message, address: str | None, limits: dict[str, str]) -> Message:
    """No `cwd`: given one, Codex would mark the folder as trusted, and start the programs that its settings name."""
    rights = turn.rights
    program, *arguments = turn.board_server
    server = {
        "command": program,
        "args": arguments,
        "env": dict(turn.board_env),
        "enabled": True,
        "required": True,
    }
    server |= {
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
        "startup_timeout_sec": 120,
    }
    config: Message = {
        "mcp_servers": {name: {"enabled": False} for name in own.get("mcp_servers") or {}}
        | {"tasuki": server},
        "features": dict.fromkeys(_FEATURES_OFF.split(), False),
        "agents": {"enabled": False},
        "web_search": "live" if rights.web else "disabled",
        "allow_login_shell": False,  # it would lose the run's PATH
        "sandbox_workspace_write": {"exclude_slash_tmp": True},
    }
    if Tool.READ not in rights.tools and not rights.shell:  # the shell is how it reads
        config["features"] |= {"shell_tool": False, "view_image": False}
    if address:
        config["openai_base_url"] = address
    settings = {
        "config": config,
        "model": turn.model,
        "approvalPolicy": "on-request",
        "approvalsReviewer": "user",
    }
    edits_freely = {Tool.EDIT, Tool.SHELL} <= rights.tools
    if edits_freely and rights.denied:  # a command can be denied only if Codex asks about each
        settings["approvalPolicy"] = "untrusted"
    if rights.writes and not limits:
        return settings | {"sandbox": "workspace-write" if edits_freely else "read-only"}
    # A command that the user's own rules allow leaves the sandbox, unless some path is denied to it.
    filesystem = {":root": "read", str(turn.stderr): "deny"}
    profile: Message = {"filesystem": filesystem}
    if edits_freely:
        profile["extends"] = ":workspace"
        filesystem |= {":slash_tmp": "read"} | limits
    else:
        filesystem |= {
            path: "read" if access == "write" else access for path, access in limits.items()
        }
    config["permissions"] = {"tasuki": profile}
    config["default_permissions"] = "tasuki"
    return settings


@dataclass
class _Thread:
    turn: Turn
    observer: Observer
    address: str | None  # in place of OpenAI's own
    restricted: tuple[PathRule, ...] = ()
    model: str = ""
    last_message: str = ""
    spent: Usage = field(default_factory=Usage)
    total: int | None = None  # the thread's tokens, once its turn has begun
    earlier: int = 0
    reset_at: int | None = None
    changes: dict[str, list[str]] = field(default_factory=dict)
    announced: bool = False  # the latest tool call had an item of its own

    def work(self, peer: Peer) -> Ending:
        workspace, checkout = self.turn.workspace, self.turn.checkout
        own = peer.call("config/read", cwd=str(workspace))["config"]
        limits = codex_settings.path_limits(own, self.turn)
        if checkout:  # it may have settings that are not committed
            limits |= codex_settings.path_limits(
                peer.call("config/read", cwd=str(checkout))["config"], self.turn
            )
        self.restricted = codex_settings.as_rules(limits)
        settings = _settings(self.turn, own, self.address, limits)
        if not self.turn.conversation:
            opened = peer.call("thread/start", experimentalRawEvents=True, **settings)
        else:
            try:
                opened = peer.call(
                    "thread/resume", threadId=self.turn.conversation, excludeTurns=True, **settings
                )
            except Refusal as refusal:
                raise Forgotten(refusal) from None
        self.model, thread = opened["model"], opened["thread"]["id"]
        self.observer.conversation(thread)
        peer.call(
            "turn/start",
            threadId=thread,
            input=[{"type": "text", "text": self.turn.prompt.read_text("utf-8")}],
        )
        self.total = self.earlier
        ended = peer.until(lambda message: message.get("method") == "turn/completed")["params"][
            "turn"
        ]
        if ended["status"] == "interrupted":
            return _VENDOR.killed(self.last_message)
        if error := ended.get("error"):
            said = error["message"]
            return _VENDOR.failure(
                _status(error.get("codexErrorInfo")), said, self.reset_at or _reset_in(said)
            )
        return Ending(Outcome.UNREPORTED, self.last_message)

    def handle(self, method: str, params: Message) -> Message | None:
        match method, params:
            case "item/commandExecution/requestApproval", {
                "networkApprovalContext": {"host": host}
            }:
                return self._decide([Wish(Tool.WEB, f"https://{host}")])
            case "item/commandExecution/requestApproval", _:
                command = self.turn.rights.command_in(
                    params.get("cwd"), _command(params.get("command") or "")
                )
                by_rule = "` requires approval" in (
                    params.get("reason") or ""
                )  # it has no code for that
                return self._decide([Wish(Tool.SHELL, command, by_rule)])
            case "item/fileChange/requestApproval", _:
                return self._decide(
                    [Wish(Tool.EDIT, path) for path in self.changes.get(params["itemId"], ["/"])]
                )
            case "item/started", {"item": item}:
                self._begin(item)
            case "item/completed", {"item": item}:
                self._finish(item)
            case "rawResponseItem/completed", {"item": item}:
                self._notice_refusal(item)
            case "thread/tokenUsage/updated", {"tokenUsage": usage}:
                self._count(usage["total"]["totalTokens"], usage["last"])
            case "account/rateLimits/updated", {"rateLimits": limits}:
                windows = filter(None, [limits.get("primary"), limits.get("secondary")])
                resets = [
                    window.get("resetsAt") or 0
                    for window in windows
                    if window["usedPercent"] >= 100
                ]
                self.reset_at = max(resets, default=0) * 1000 or None
            case "error", {"willRetry": True, "error": {"message": said}}:
                self.observer.entry(Speaker.TASUKI, f"Codex is retrying: {said}")
        return None

    def _decide(self, wishes: list[Wish]) -> Message:
        for wish in wishes:
            by_rule = wish.by_rule or self.turn.rights.touches(wish, self.restricted)
            if not self.turn.permit(replace(wish, by_rule=by_rule)):
                return {"decision": "decline"}
        return {"decision": "accept"}

    def _begin(self, item: Message) -> None:
        match item:
            case {"type": "commandExecution", "command": command}:
                line = f"shell {_command(command)}"
            case {"type": "fileChange", "changes": changes}:
                named = (
                    path
                    for change in changes
                    for path in (change["path"], change["kind"].get("move_path"))
                )
                self.changes[item["id"]] = list(filter(None, named))
                line = f"edit {', '.join(self.changes[item['id']])}"
            case {"type": "mcpToolCall", "tool": tool}:
                line = action(tool, item.get("arguments"))
            case {"type": "webSearch"}:
                line = action("search", item)
            case _:
                return
        self.announced = True
        self.observer.entry(Speaker.TOOL, line)

    def _finish(self, item: Message) -> None:
        match item:
            case {"type": "agentMessage", "text": text} if text.strip():
                self.last_message = self.observer.entry(Speaker.AGENT, text)
            case {"type": "commandExecution" | "fileChange" | "mcpToolCall"}:
                said = item.get("aggregatedOutput") or text_in(item.get("result"))
                self.observer.entry(
                    Speaker.RESULT,
                    said or (item.get("error") or {}).get("message") or item["status"],
                )

    def _notice_refusal(self, item: Message) -> None:
        """A command that the sandbox stops at once gets no item. It shows only in what the model is told."""
        if item["type"] in ("custom_tool_call", "function_call"):
            self.announced = False
        elif not self.announced and (found := _SANDBOX_SAID.search(text_in(item.get("output")))):
            self.observer.denied(found[0].split("\\n")[-1])

    def _count(self, total: int, last: dict[str, int]) -> None:
        """Codex repeats its last figures on resuming, and after a failed call."""
        if self.total is None:
            self.earlier = total
        elif total != self.total:
            read, written = last["cachedInputTokens"], last.get("cacheWriteInputTokens", 0)
            fresh = max(last["inputTokens"] - read - written, 0)
            self.total = total
            self.spent += prices.estimate(
                self.model,
                fresh=fresh,
                cache_read=read,
                cache_write=written,
                output=last["outputTokens"],
            )
            self.observer.usage(self.spent)


def _command(line: str) -> str:
    """Without the shell that Codex wraps around it."""
    with suppress(ValueError):
        match shlex.split(line):
            case [shell, "-c" | "-lc", script] if re.fullmatch(
                r"(/usr(/local)?|/opt/homebrew)?/bin/(ba|z|da)?sh", shell
            ):
                return script
    return line


def _status(info: Any) -> int | None:
    if isinstance(info, dict):  # a failed connection, with its status if it got one
        return int(next(iter(info.values())).get("httpStatusCode") or 503)
    return _STATUSES.get(info)


def _reset_in(said: str) -> int | None:
    """A plan's reset may be given only in the error's words: in local time, with the day if that is not today."""
    if not (found := re.search(r"again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)", said)):
        return None
    day = found[1] + found[2] if found[1] else datetime.now().astimezone().strftime("%b %d, %Y")
    moment = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p").astimezone()
    return int((moment + timedelta(minutes=1)).timestamp() * 1000)
