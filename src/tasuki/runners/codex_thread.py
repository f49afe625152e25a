"""Follows one turn of a Codex thread: its transcript, its cost and its requests for permission."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tasuki.domain.messages import Message
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.runners import codex_errors, codex_settings, prices
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.restrictions import PathRule, table
from tasuki.runners.rights import Wish
from tasuki.runners.transcript_lines import describe_call, text_in

VENDOR = Vendor("Codex", Message("agent_errors.log_in_to_codex"))

_SANDBOX_DENIAL = re.compile(r"""[^"\n]{0,200}(Read-only file system|Operation not permitted)""")
_SYSTEM_SHELL = re.compile(r"(/usr(/local)?|/opt/homebrew)?/bin/(ba|z|da)?sh")


class Thread:
    """A conversation with Codex. `base_url` is an address to use in place of OpenAI's own."""

    def __init__(self, turn: Turn, observer: Observer, base_url: str | None) -> None:
        self.last_message = ""
        self._turn = turn
        self._observer = observer
        self._base_url = base_url
        self._restricted: tuple[PathRule, ...] = ()
        self._model = ""
        self._spent = Usage()
        self._turn_started = False
        self._thread_tokens = 0  # This includes the earlier turns.
        self._reset_at: int | None = None
        self._changed_paths: dict[str, list[str]] = {}  # The key is the id of an edit.
        self._call_had_item = False  # Codex reported the latest tool call as an item of its own.

    def run(self, peer: Peer) -> Ending:
        """Give Codex the prompt, and serve it until its turn is over."""
        opened = self._open(peer, self._settings(peer))
        self._model = opened["model"]
        thread_id = opened["thread"]["id"]
        self._observer.conversation(thread_id)

        prompt = [{"type": "text", "text": self._turn.prompt.read_text("utf-8")}]
        peer.call("turn/start", threadId=thread_id, input=prompt)
        self._turn_started = True
        return self._ending(peer.wait_for("turn/completed")["turn"])

    def handle(self, method: str, params: JsonObject) -> JsonObject | None:
        """Answer a request from Codex, or take note of a notification."""
        match method, params:
            case "item/commandExecution/requestApproval", _:
                return self._decide([self._command_request(params)])
            case "item/fileChange/requestApproval", _:
                # An edit that was not announced could be anywhere.
                paths = self._changed_paths.get(params["itemId"], ["/"])
                return self._decide([Wish(Tool.EDIT, path) for path in paths])
            case "item/started", {"item": item}:
                self._on_item_started(item)
            case "item/completed", {"item": item}:
                self._on_item_completed(item)
            case "rawResponseItem/completed", {"item": item}:
                self._notice_sandbox_denial(item)
            case "thread/tokenUsage/updated", {"tokenUsage": usage}:
                self._estimate_cost(usage["total"]["totalTokens"], usage["last"])
            case "account/rateLimits/updated", {"rateLimits": limits}:
                self._reset_at = codex_errors.reset_time_of_limits(limits)
            case "error", {"willRetry": True, "error": {"message": error}}:
                self._observer.entry(Speaker.TASUKI, f"Codex is retrying: {error}")
        return None

    def _settings(self, peer: Peer) -> JsonObject:
        """Ask Codex for its configuration, and return settings that keep its restrictions."""
        turn = self._turn
        config = peer.call("config/read", cwd=str(turn.workspace))["config"]
        limits = codex_settings.path_limits(config, turn)
        if turn.checkout:  # It may have settings that are not committed.
            checkout_config = peer.call("config/read", cwd=str(turn.checkout))["config"]
            limits |= codex_settings.path_limits(checkout_config, turn)

        self._restricted = codex_settings.as_rules(limits)
        return codex_settings.for_thread(turn, config, self._base_url, limits)

    def _open(self, peer: Peer, settings: JsonObject) -> Any:
        conversation = self._turn.conversation
        if not conversation:
            return peer.call("thread/start", experimentalRawEvents=True, **settings)
        try:
            return peer.call("thread/resume", threadId=conversation, excludeTurns=True, **settings)
        except RpcError as error:
            raise Forgotten(error) from None

    def _ending(self, result: JsonObject) -> Ending:
        if result["status"] == "interrupted":
            return VENDOR.killed(self.last_message)
        error = result.get("error")
        if not error:
            return Ending(Outcome.UNREPORTED, self.last_message)

        status = codex_errors.http_status(error.get("codexErrorInfo"))
        reset_at = self._reset_at or codex_errors.reset_time_in(error["message"])
        return VENDOR.failure(status, error["message"], reset_at)

    def _command_request(self, params: JsonObject) -> Wish:
        network = table(params, "networkApprovalContext")
        if "host" in network:
            return Wish(Tool.WEB, f"https://{network['host']}")

        command = _unwrap(params.get("command") or "")
        by_rule = "` requires approval" in (params.get("reason") or "")  # It has no code for that.
        return Wish(Tool.SHELL, self._turn.rights.command_in(params.get("cwd"), command), by_rule)

    def _decide(self, requests: list[Wish]) -> JsonObject:
        for request in requests:
            by_rule = request.by_rule or self._turn.rights.touches(request, self._restricted)
            if not self._turn.permit(replace(request, by_rule=by_rule)):
                return {"decision": "decline"}
        return {"decision": "accept"}

    def _on_item_started(self, item: JsonObject) -> None:
        match item:
            case {"type": "commandExecution", "command": command}:
                line = f"shell {_unwrap(command)}"
            case {"type": "fileChange", "changes": changes}:
                paths = _paths_in(changes)
                self._changed_paths[item["id"]] = paths
                line = f"edit {', '.join(paths)}"
            case {"type": "mcpToolCall", "tool": tool}:
                line = describe_call(tool, item.get("arguments"))
            case {"type": "webSearch"}:
                line = describe_call("search", item)
            case _:
                return
        self._call_had_item = True
        self._observer.entry(Speaker.TOOL, line)

    def _on_item_completed(self, item: JsonObject) -> None:
        match item:
            case {"type": "agentMessage", "text": text} if text.strip():
                self.last_message = self._observer.entry(Speaker.AGENT, text)
            case {"type": "commandExecution" | "fileChange" | "mcpToolCall"}:
                output = item.get("aggregatedOutput") or text_in(item.get("result"))
                error = table(item, "error").get("message")
                self._observer.entry(Speaker.RESULT, output or error or item["status"])

    def _notice_sandbox_denial(self, item: JsonObject) -> None:
        """Record a command that the sandbox stopped at once.

        Such a command gets no item. It shows only in what the model is told.
        """
        if item["type"] in ("custom_tool_call", "function_call"):
            self._call_had_item = False
        elif not self._call_had_item:
            denial = _SANDBOX_DENIAL.search(text_in(item.get("output")))
            if denial:
                last_line = denial[0].split("\\n")[-1]
                self._observer.denied(last_line)

    def _estimate_cost(self, thread_tokens: int, last_call: dict[str, int]) -> None:
        # Codex repeats its last figures when it resumes a thread, and after a failed call.
        is_repeated = not self._turn_started or thread_tokens == self._thread_tokens
        self._thread_tokens = thread_tokens
        if is_repeated:
            return

        cache_read = last_call["cachedInputTokens"]
        cache_write = last_call.get("cacheWriteInputTokens", 0)
        self._spent += prices.estimate(
            self._model,
            fresh=max(last_call["inputTokens"] - cache_read - cache_write, 0),
            cache_read=cache_read,
            cache_write=cache_write,
            output=last_call["outputTokens"],
        )
        self._observer.usage(self._spent)


def _paths_in(changes: list[JsonObject]) -> list[str]:
    """Return the files that an edit changes, including the new name of one that it moves."""
    paths = []
    for change in changes:
        paths += [change["path"], change["kind"].get("move_path")]
    return [path for path in paths if path]


def _unwrap(command: str) -> str:
    """Return a command without the `sh -c` that Codex puts around it."""
    with suppress(ValueError):
        match shlex.split(command):
            case [shell, "-c" | "-lc", script] if _SYSTEM_SHELL.fullmatch(shell):
                return script
    return command
