"""Claude Code, in print mode with its JSON event stream."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Cap, Outcome
from tasuki.domain.text import some, tail
from tasuki.host import processes
from tasuki.runners import prices
from tasuki.runners.protocol import Observer, Turn

PROGRAM = "claude"
INSTALL = "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, and run `claude` once to log in."
_LOGINS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
# Named one by one: other CLAUDE_CODE_ variables describe the session that called Tasuki, and must not reach a run.
VARIABLES = (
    "ANTHROPIC_*",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_MAX_RETRIES",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
)

# A read-only run gets no shell at all, so no rule in the user's own Claude Code settings can let it write.
_READING = "Read,Grep,Glob"
_EDITING = f"{_READING},Edit,Write,NotebookEdit,Bash,WebFetch,WebSearch"
_NEVER = ("git commit", "git push", "git stash", "gh pr")  # Tasuki's to do; and all worktrees share one stash
_REMEDIES = {
    "authentication_failed": "Run `claude` to log in, or correct ANTHROPIC_API_KEY, then retry.",
    "billing_error": "Add credit to the account, then retry.",
    "model_not_found": "Name another model with `tasuki edit ID --model`, then retry.",
}


def login(env: processes.Env) -> str:
    return next((name for name in (*_LOGINS, "CLAUDE_CODE_OAUTH_TOKEN") if env.get(name)), "the one that it has stored")


def run(turn: Turn, observer: Observer) -> Ending:
    stream = _Stream(observer, resumed=bool(turn.conversation))
    errors = turn.folder / "stderr"
    status = processes.stream(_argv(turn), turn.workspace, turn.env, stream.read, stdin=turn.prompt, stderr=errors)
    complaint = tail(errors.read_text("utf-8", errors="replace").strip(), 2000)
    if turn.conversation and not stream.started and not processes.was_killed(status):
        observer.entry(Speaker.TASUKI, f"The earlier conversation cannot be resumed, so a new one starts. {complaint}")
        return run(replace(turn, conversation=None), observer)
    return stream.ending(status, complaint)


def _argv(turn: Turn) -> list[str]:
    program, *arguments = turn.board_server
    server = {"command": program, "args": arguments, "alwaysLoad": True}
    # Claude Code judges each part of a compound command by itself.
    parts = [part.strip() for command in turn.allowed for part in re.split(r"&&|\|\||[;|\n]", command) if part.strip()]
    permissions = {"allow": ["mcp__tasuki", *_shell_rules(parts)], "deny": _shell_rules(list(_NEVER))}
    options = {
        "--output-format": "stream-json",
        "--setting-sources": "user",  # a repository's own hooks would run unasked
        "--settings": json.dumps({"permissions": permissions}),
        "--mcp-config": json.dumps({"mcpServers": {"tasuki": server}}),
        "--tools": _EDITING if turn.edits else _READING,
        "--permission-mode": "acceptEdits" if turn.edits else "dontAsk",
        "--add-dir": str(turn.attachments),
        "--max-budget-usd": f"{max(turn.budget, 1e-6):.6f}",
        "--model": turn.model,
        "--resume": turn.conversation,
    }
    flags = ["--print", "--verbose", "--include-partial-messages", "--strict-mcp-config"]
    return [PROGRAM, *flags, *(f"{name}={value}" for name, value in options.items() if value)]


def _shell_rules(commands: list[str]) -> list[str]:
    return [rule for command in commands for rule in (f"Bash({command})", f"Bash({command} *)")]


@dataclass
class _Stream:
    observer: Observer
    resumed: bool
    started: bool = False
    folder: str = ""
    last_message: str = ""
    error: str | None = None
    reset_at: int | None = None
    result: dict[str, Any] | None = None
    spent: Usage = field(default_factory=Usage)
    message: dict[str, Any] = field(default_factory=dict)  # the one that is being streamed

    def read(self, line: str) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            event = None
        match event:
            case {"type": "system", "subtype": "init"}:
                self._begin(event)
            case {"type": "system", "subtype": "api_retry"}:
                self.observer.entry(Speaker.TASUKI, f"Claude Code is retrying: {event.get('error')}")
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self.message = message
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                self._count(self.message.get("usage", {}) | {key: value for key, value in usage.items() if value})
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                self.error = event.get("error")
                self._transcribe(blocks)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._transcribe([block for block in blocks if block.get("type") == "tool_result"])
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int(seconds)}}:
                self.reset_at = seconds * 1000
            case {"type": "result"}:
                self._settle(event)
            case None:
                self.observer.entry(Speaker.OUTPUT, line)
        self.observer.alive()

    def ending(self, status: int, complaint: str) -> Ending:
        result = self.result or {}
        if self.result and not result.get("is_error"):
            denied = [_action(use["tool_name"], use["tool_input"]) for use in result.get("permission_denials", [])]
            return Ending(
                Outcome.UNREPORTED, self.last_message, error=f"It was denied: {some(denied)}." if denied else None
            )
        if processes.was_killed(status) or result.get("terminal_reason", "").startswith("aborted"):
            return Ending(Outcome.CRASHED, self.last_message, error="Claude Code was killed.")
        if result.get("subtype") == "error_max_budget_usd":
            return Ending(Outcome.CAPPED, self.last_message, cap=Cap.SPEND)
        said = result.get("result") or "\n".join(result.get("errors", [])) or complaint or f"exit status {status}"
        code = result.get("api_error_status") or 0
        if self.error == "rate_limit" or code == 429:
            return Ending(Outcome.RATE_LIMITED, error=said, reset_at=self.reset_at)
        if self.error in ("server_error", "overloaded") or code >= 500 or code == 408:
            return Ending(Outcome.TRANSIENT, error=f"Claude Code failed: {said}")
        remedy = _REMEDIES.get(
            self.error or "", "Check that `claude` is up to date and works in a terminal, then retry."
        )
        return Ending(Outcome.FAILED, error=f"Claude Code failed: {said}\n{remedy}")

    def _begin(self, event: dict[str, Any]) -> None:
        self.started, self.folder = True, event.get("cwd", "")
        self.observer.conversation(event["session_id"])
        if any(server.get("status") == "failed" for server in event.get("mcp_servers", [])):
            raise ProgramFailed("Claude Code could not start Tasuki's board tools. `tasuki doctor` may show why.")

    def _transcribe(self, blocks: list[dict[str, Any]]) -> None:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)} if text.strip():
                    self.last_message = self.observer.entry(Speaker.AGENT, text)
                case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                    self.observer.entry(Speaker.TOOL, _action(name, arguments).replace(f"{self.folder}/", ""))
                case {"type": "tool_result", "content": str(text)}:
                    self.observer.entry(Speaker.RESULT, text)
                case {"type": "tool_result", "content": list(parts)}:
                    self.observer.entry(Speaker.RESULT, "\n".join(part.get("text", "") for part in parts))

    def _count(self, usage: dict[str, Any]) -> None:
        self.spent += prices.estimate(
            self.message.get("model") or "",
            fresh=usage.get("input_tokens") or 0,
            cache_read=usage.get("cache_read_input_tokens") or 0,
            cache_write=usage.get("cache_creation_input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
        )
        self.observer.usage(self.spent)

    def _settle(self, result: dict[str, Any]) -> None:
        """`modelUsage` and `total_cost_usd` also hold the earlier turns of a resumed conversation."""
        self.result = result
        if models := result.get("model_usage_since_last_result", None if self.resumed else result.get("modelUsage")):
            kinds = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            tokens = sum(model.get(kind, 0) for model in models.values() for kind in kinds)
            self.observer.usage(Usage(tokens, sum(model.get("costUSD", 0) for model in models.values())))


def _action(tool: str, arguments: dict[str, Any]) -> str:
    telling = ("command", "file_path", "pattern", "url", "query", "summary", "question", "text", "reason", "title")
    detail = next((arguments[key] for key in telling if key in arguments), "")
    return f"{tool.removeprefix('mcp__tasuki__')} {detail}".strip()
