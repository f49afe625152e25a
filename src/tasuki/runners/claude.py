"""Claude Code, in print mode with its JSON event stream."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid, ProgramFailed
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Cap, Outcome
from tasuki.host import processes
from tasuki.host.environment import Env, only
from tasuki.runners import claude_settings, clouds, prices
from tasuki.runners.claude_settings import Rules
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import action, messages, send, text_in
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.rights import NEVER, Wish

PROGRAM = "claude"
INSTALL = "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, and run `claude` once to log in."
_LOGINS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
VARIABLES = claude_settings.VARIABLES
LOADS: tuple[str, ...] = ()

# A read-only run gets no shell at all, so no rule in the user's own Claude Code settings can let it write.
_TOOLS = {
    Tool.READ: ("Read", "Grep", "Glob"),
    Tool.EDIT: ("Edit", "Write", "NotebookEdit"),
    Tool.SHELL: ("Bash",),
    Tool.WEB: ("WebFetch", "WebSearch"),
}
_VENDOR = Vendor("Claude Code", "Run `claude` to log in, or correct ANTHROPIC_API_KEY")
_STATUSES = {
    "authentication_failed": 401,
    "billing_error": 402,
    "model_not_found": 404,
    "rate_limit": 429,
    "server_error": 500,
    "overloaded": 529,
}


def login(env: Env) -> str:
    variables = claude_settings.in_force(env, None)
    for switch in claude_settings.switched_on(variables):
        cloud = claude_settings.PROVIDERS[switch]
        region = variables.get("AWS_REGION" if cloud is clouds.AWS else "CLOUD_ML_REGION")
        return (
            f"{switch}, in {region}" if region and cloud in (clouds.AWS, clouds.GOOGLE) else switch
        )
    return next((name for name in _LOGINS if variables.get(name)), "the one that it has stored")


def used_variables(env: Env, _model: str | None, checkout: Path | None) -> list[str]:
    """Name Claude Code's own variables, and a cloud's only if Claude Code is set to use that cloud."""
    withheld = only(env, claude_settings.NOT_FOR_A_RUN)
    found = [name for name in only(env, VARIABLES) if name not in withheld]
    for switch in claude_settings.switched_on(claude_settings.in_force(env, checkout)):
        found += claude_settings.PROVIDERS[switch]
    return found


def possible_variables(_env: Env) -> tuple[str, ...]:
    return claude_settings.CLOUD_VARIABLES


def provider_files(checkout: Path) -> list[Path]:
    try:
        return claude_settings.provider_files(checkout)
    except Invalid:  # a run reports that, and it must not keep the user from trusting other files
        return []


def run(turn: Turn, observer: Observer) -> Ending:
    rules = claude_settings.rules(turn.env, turn.workspace, turn.checkout, turn.subfolder)
    # Otherwise a `cd` would last, and a later command would run in another folder than it was judged in.
    env = {**turn.env, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"}
    with turn.sandbox.converse(
        _argv(turn, rules), turn.workspace, env, turn.stderr, grace=5
    ) as child:
        stream = _Stream(turn, observer, child, rules)
        # In the last block, Claude Code would take `@path` for an order to read that file, wherever it is.
        content = [
            {"type": "text", "text": text} for text in (turn.prompt.read_text("utf-8"), "Go ahead.")
        ]
        send(child, {"type": "user", "message": {"role": "user", "content": content}})
        for event in filter(None, messages(child, observer)):
            stream.read(event)
            if stream.result:
                break
    if turn.conversation and not stream.started and not processes.was_killed(child.wait()):
        raise Forgotten(turn.complaint())
    return stream.ending(child.wait())


def _argv(turn: Turn, rules: Rules) -> list[str]:
    rights = turn.rights
    program, *arguments = turn.board_server
    server = {"command": program, "args": arguments, "alwaysLoad": True}
    settings = (
        turn.folder / "claude-settings.json"
    )  # a repository's rules may not fit on a command line
    settings.write_text(json.dumps(_settings(turn, rules)), "utf-8")
    options = {
        "--input-format": "stream-json",
        "--output-format": "stream-json",
        "--permission-prompt-tool": "stdio",
        "--setting-sources": "user",  # a repository's own hooks would run unasked
        "--settings": settings,
        "--mcp-config": json.dumps({"mcpServers": {"tasuki": server}}),
        "--tools": ",".join(name for tool in rights.offered for name in _TOOLS[tool]),
        "--permission-mode": "default",  # `acceptEdits` would also pass `rm -r`, and edits to other agents' settings
        "--max-budget-usd": f"{max(turn.budget, 1e-6):.6f}",
        "--model": turn.model,
        "--resume": turn.conversation,
    }
    flags = ["--print", "--verbose", "--include-partial-messages", "--strict-mcp-config"]
    return [
        PROGRAM,
        *flags,
        *(f"{name}={value}" for name, value in options.items() if value is not None),
    ]


def _settings(turn: Turn, rules: Rules) -> dict[str, Any]:
    rights = turn.rights
    # Claude Code judges each part of a compound command by itself.
    parts = [
        part.strip()
        for command in rights.allowed
        for part in re.split(r"&&|\|\||[;|\n]", command)
        if part.strip()
    ]
    allow = ["mcp__tasuki", *_shell_rules(parts)]
    if rights.web:
        allow += _TOOLS[Tool.WEB]
    ask = list(rules.ask)
    if rights.narrowed:  # or it would pass what it holds to be harmless
        ask.append("Bash")
    deny = [*_shell_rules([*NEVER, *rights.denied]), *rules.deny]
    return {
        "permissions": {"allow": allow, "ask": ask, "deny": deny},
        "env": claude_settings.provider_variables(turn.checkout),
    }


def _shell_rules(commands: list[str]) -> list[str]:
    return [rule for command in commands for rule in (f"Bash({command})", f"Bash({command} *)")]


@dataclass
class _Stream:
    turn: Turn
    observer: Observer
    child: processes.Child
    rules: Rules
    started: bool = False
    last_message: str = ""
    error: str | None = None
    reset_at: int | None = None
    result: dict[str, Any] | None = None
    spent: Usage = field(default_factory=Usage)
    message: dict[str, Any] = field(default_factory=dict)  # the one that is being streamed
    uses: dict[str, Wish] = field(default_factory=dict)  # of tools, until their results are in

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "system", "subtype": "init"}:
                self._begin(event)
            case {
                "type": "control_request",
                "request": {"subtype": "can_use_tool", "tool_name": _, "input": _},
            }:
                self._answer(event["request_id"], event["request"])
            case {"type": "system", "subtype": "permission_denied", "tool_use_id": use} if (
                use in self.uses
            ):
                self.observer.denied(str(self.uses[use]))
            case {"type": "system", "subtype": "api_retry"}:
                self.observer.entry(
                    Speaker.TASUKI, f"Claude Code is retrying: {event.get('error')}"
                )
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self.message = message
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                self._count(
                    self.message.get("usage", {})
                    | {key: value for key, value in usage.items() if value}
                )
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                self.error = event.get("error")
                self._transcribe(blocks)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._transcribe([block for block in blocks if block.get("type") == "tool_result"])
            case {
                "type": "rate_limit_event",
                "rate_limit_info": {"status": "rejected", "resetsAt": int(seconds)},
            }:
                self.reset_at = seconds * 1000
            case {"type": "result"}:
                self._settle(event)

    def ending(self, status: int) -> Ending:
        if not (result := self.result):
            return _VENDOR.vanished(status, self.turn.complaint(), self.last_message)
        if not result.get("is_error"):
            return Ending(Outcome.UNREPORTED, self.last_message)
        if result.get("terminal_reason", "").startswith("aborted"):
            return _VENDOR.killed(self.last_message)
        if result.get("subtype") == "error_max_budget_usd":
            return Ending(Outcome.CAPPED, self.last_message, cap=Cap.SPEND)
        said = result.get("result") or "\n".join(result.get("errors", [])) or self.turn.complaint()
        return _VENDOR.failure(
            _STATUSES.get(self.error or "") or result.get("api_error_status"), said, self.reset_at
        )

    def _answer(self, request_id: str, request: dict[str, Any]) -> None:
        given = request["input"]
        wish = _wish(request["tool_name"], given)
        if self.turn.permit(replace(wish, by_rule=self._is_by_rule(wish, request))):
            answer = {"behavior": "allow", "updatedInput": given}
        else:
            answer = {
                "behavior": "deny",
                "message": "That is not allowed. Do not look for a way around it.",
            }
        reply = {"subtype": "success", "request_id": request_id, "response": answer}
        send(self.child, {"type": "control_response", "response": reply})

    def _is_by_rule(self, wish: Wish, request: dict[str, Any]) -> bool:
        by_rule = request.get("decision_reason_type") == "rule"
        if wish.tool is not Tool.SHELL:
            return by_rule
        # The settings that Tasuki passes may hold its own rule to be asked about every command.
        if by_rule and request.get("decision_reason_rule_source") not in ("flagSettings", None):
            return True
        return self.rules.ask_about(wish.target) or self.turn.rights.touches(wish, self.rules.paths)

    def _begin(self, event: dict[str, Any]) -> None:
        self.started = True
        self.observer.conversation(event["session_id"])
        if any(server.get("status") == "failed" for server in event.get("mcp_servers", [])):
            raise ProgramFailed(
                "Claude Code could not start Tasuki's board tools. `tasuki doctor` may show why."
            )

    def _transcribe(self, blocks: list[dict[str, Any]]) -> None:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)} if text.strip():
                    self.last_message = self.observer.entry(Speaker.AGENT, text)
                case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                    self.uses[block["id"]] = wish = _wish(name, arguments)
                    self.observer.entry(
                        Speaker.TOOL, action(name.removeprefix("mcp__tasuki__"), arguments)
                    )
                    if wish.tool and wish.tool not in self.turn.rights.offered:
                        self.observer.denied(str(wish))
                case {"type": "tool_result", "content": content}:
                    self.uses.pop(block["tool_use_id"], None)
                    self.observer.entry(Speaker.RESULT, text_in(content))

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
        whole = None if self.turn.conversation else result.get("modelUsage")
        if models := result.get("model_usage_since_last_result", whole):
            kinds = (
                "inputTokens",
                "outputTokens",
                "cacheReadInputTokens",
                "cacheCreationInputTokens",
            )
            tokens = sum(model.get(kind, 0) for model in models.values() for kind in kinds)
            self.observer.usage(
                Usage(tokens, sum(model.get("costUSD", 0) for model in models.values()))
            )


def _wish(name: str, given: dict[str, Any]) -> Wish:
    tool = next((tool for tool, names in _TOOLS.items() if name in names), None)
    keys = ("command", "file_path", "notebook_path", "path", "url", "query", "pattern")
    target = next((str(given[key]) for key in keys if key in given), "")
    return Wish(tool, target if tool else f"{name} {target}")
