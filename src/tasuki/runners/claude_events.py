"""Follows Claude Code's event stream: its transcript, its cost and its requests for permission."""

from http import HTTPStatus

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Cap, Outcome
from tasuki.host.processes import Child
from tasuki.runners import claude_sandbox, jsonrpc, prices
from tasuki.runners.claude_permissions import Gate
from tasuki.runners.claude_rules import Rules
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table
from tasuki.runners.rights import Wish
from tasuki.runners.sandbox_shell import SandboxShell
from tasuki.runners.transcript_lines import describe_call, text_in

_VENDOR = Vendor("Claude Code", Message("agent_errors.log_in_to_claude"))
_ERROR_STATUSES = {
    "authentication_failed": HTTPStatus.UNAUTHORIZED,
    "billing_error": HTTPStatus.PAYMENT_REQUIRED,
    "model_not_found": HTTPStatus.NOT_FOUND,
    "rate_limit": HTTPStatus.TOO_MANY_REQUESTS,
    "server_error": HTTPStatus.INTERNAL_SERVER_ERROR,
    "overloaded": HTTPStatus.SERVICE_UNAVAILABLE,
}
_TOKEN_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class EventStream:
    """The events of one turn. The turn is over once there is a `result`."""

    def __init__(
        self, turn: Turn, observer: Observer, child: Child, rules: Rules, shell: SandboxShell | None
    ) -> None:
        self.started = False
        self.result: JsonObject | None = None
        self._turn = turn
        self._observer = observer
        self._child = child
        self._shell = shell
        self._gate = Gate(turn, rules, shell)
        self._last_message = ""
        self._error_code: str | None = None
        self._reset_at: int | None = None
        self._spent = Usage()
        self._streamed_message: JsonObject = {}
        self._open_calls: dict[str, Wish] = {}  # These tool calls have no result yet.

    def handle(self, event: JsonObject) -> None:
        match event:
            case {"type": "system"}:
                self._on_system_event(event)
            case {
                "type": "control_request",
                "request": {"subtype": "can_use_tool", "tool_name": _, "input": _},
            }:
                self._answer(event["request_id"], self._gate.decide(event["request"]))
            case {
                "type": "control_request",
                "request": {"subtype": "hook_callback", "input": call},
            }:
                self._answer(event["request_id"], self._gate.screen(call))
            case {"type": "control_response", "response": dict(response)}:
                self._on_response(response)
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self._streamed_message = message
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                self._estimate_cost(usage)
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                self._error_code = event.get("error")
                self._transcribe(blocks)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._transcribe([block for block in blocks if block.get("type") == "tool_result"])
            case {
                "type": "rate_limit_event",
                "rate_limit_info": {"status": "rejected", "resetsAt": int(seconds)},
            }:
                self._reset_at = seconds * 1000
            case {"type": "result"}:
                self.result = event
                self._report_cost(event)

    def ending(self, exit_status: int) -> Ending:
        """Say how the turn ended, once the program has exited."""
        result = self.result
        if not result:
            return _VENDOR.vanished(exit_status, self._turn.complaint(), self._last_message)
        if not result.get("is_error"):
            return Ending(Outcome.UNREPORTED, self._last_message)
        if result.get("terminal_reason", "").startswith("aborted"):
            return _VENDOR.killed(self._last_message)
        if result.get("subtype") == "error_max_budget_usd":
            return Ending(Outcome.CAPPED, self._last_message, cap=Cap.SPEND)

        error = result.get("result") or "\n".join(result.get("errors", []))
        status = _ERROR_STATUSES.get(self._error_code or "") or result.get("api_error_status")
        return _VENDOR.failure(status, error or self._turn.complaint(), self._reset_at)

    def _on_system_event(self, event: JsonObject) -> None:
        match event:
            case {"subtype": "init"}:
                self._on_start(event)
            case {"subtype": "permission_denied", "tool_use_id": call_id}:
                if call_id in self._open_calls:
                    self._observer.denied(str(self._open_calls[call_id]))
            case {"subtype": "api_retry"}:
                line = f"Claude Code is retrying: {event.get('error')}"
                self._observer.entry(Speaker.TASUKI, line)

    def _on_start(self, event: JsonObject) -> None:
        self.started = True
        self._observer.conversation(event["session_id"])
        if any(server.get("status") == "failed" for server in event.get("mcp_servers", [])):
            raise ProgramFailed("agent_errors.no_board_tools")

    def _on_response(self, response: JsonObject) -> None:
        """Read the answer to Tasuki's one request, which is for its hook or for the settings."""
        if not self._shell:
            settings = table(response, "response", "effective")
            self._gate.trusts_own_sandbox = claude_sandbox.own_holds_every_command(settings)
        elif response.get("subtype") == "error":
            raise ProgramFailed("sandbox_proof.hook_refused", error=str(response.get("error")))

    def _answer(self, request_id: str, answer: JsonObject) -> None:
        reply = {"subtype": "success", "request_id": request_id, "response": answer}
        jsonrpc.send(self._child, {"type": "control_response", "response": reply})

    def _transcribe(self, blocks: list[JsonObject]) -> None:
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)} if text.strip():
                    self._last_message = self._observer.entry(Speaker.AGENT, text)
                case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                    self._on_tool_call(block["id"], name, arguments)
                case {"type": "tool_result", "content": content}:
                    self._open_calls.pop(block["tool_use_id"], None)
                    self._observer.entry(Speaker.RESULT, text_in(content))
                    if self._shell:
                        has_run = not block.get("is_error")
                        self._shell.on_result(block["tool_use_id"], has_run=has_run)

    def _on_tool_call(self, call_id: str, name: str, arguments: JsonObject) -> None:
        request = self._gate.request_for(name, arguments)
        self._open_calls[call_id] = request
        line = describe_call(name.removeprefix("mcp__tasuki__"), arguments)
        self._observer.entry(Speaker.TOOL, line)
        if request.tool and request.tool not in self._turn.rights.offered:
            self._observer.denied(str(request))

    def _estimate_cost(self, final_usage: JsonObject) -> None:
        """Add the cost of the streamed message, whose start and end each give some counts."""
        usage = dict(self._streamed_message.get("usage", {}))
        usage |= {kind: amount for kind, amount in final_usage.items() if amount}
        self._spent += prices.estimate(
            self._streamed_message.get("model") or "",
            fresh=usage.get("input_tokens") or 0,
            cache_read=usage.get("cache_read_input_tokens") or 0,
            cache_write=usage.get("cache_creation_input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
        )
        self._observer.usage(self._spent)

    def _report_cost(self, result: JsonObject) -> None:
        """Replace the estimate with Claude Code's own figures for this turn."""
        models = None
        # `modelUsage` and `total_cost_usd` also hold the earlier turns of a resumed conversation.
        if not self._turn.conversation:
            models = result.get("modelUsage")
        models = result.get("model_usage_since_last_result", models)
        if not models:
            return

        tokens = sum(model.get(kind, 0) for model in models.values() for kind in _TOKEN_KINDS)
        cost = sum(model.get("costUSD", 0) for model in models.values())
        self._observer.usage(Usage(tokens, cost))
