"""Follows one turn of a Codex thread: its transcript, its cost and its requests for permission."""

import re
from pathlib import Path
from typing import Any

from tasuki.domain.errors import ProgramKilled
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.sandbox import SandboxKind
from tasuki.domain.states import Outcome
from tasuki.host.processes import Child
from tasuki.runners import codex_errors, codex_executor, codex_project, codex_settings, prices
from tasuki.runners.codex_approvals import Approvals, unwrap
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.restrictions import table
from tasuki.runners.transcript_lines import describe_call, text_in

VENDOR = Vendor("Codex", Message("agent_errors.log_in_to_codex"))

_SANDBOX_DENIAL = re.compile(r"""[^"\n]{0,200}(Read-only file system|Operation not permitted)""")


class Thread:
    """A conversation with Codex. `base_url` is an address to use in place of OpenAI's own."""

    def __init__(
        self,
        turn: Turn,
        observer: Observer,
        app_server: Child,
        sandbox: SandboxKind,
        base_url: str | None,
    ) -> None:
        self.last_message = ""
        self.peer = Peer(app_server, observer, self._handle, self._poll)
        self._turn = turn
        self._observer = observer
        self._app_server = app_server
        self._executor: Child | None = None
        self._sandbox = sandbox
        self._base_url = base_url
        self._approvals = Approvals(turn, sandbox, ())
        self._model = ""
        self._spent = Usage()
        self._running_turn: JsonObject = {}  # This holds the ids of the thread and the turn.
        self._last_told = ""  # A refusal of the sandbox can come as a note too.
        self._thread_tokens = 0  # This includes the earlier turns.
        self._reset_at: int | None = None
        self._changed_paths: dict[str, list[str]] = {}  # The key is the id of an edit.
        self._call_had_item = False  # Codex reported the latest tool call as an item of its own.

    def run(self) -> Ending:
        """Give Codex the prompt, and serve it until its turn is over."""
        turn, box = self._turn, self._turn.box
        limits = self._path_limits()
        if not box:
            self._approvals = Approvals(turn, self._sandbox, codex_settings.as_rules(limits))
            settings = self._settings(turn.workspace, limits)
            return self._take_turn(self._open(settings, turn.workspace))

        with codex_executor.connected(turn, box, self._app_server, self.peer, limits) as executor:
            self._executor = executor
            layers = self._read_config(turn.checkout or turn.workspace)["layers"]
            settings = self._settings(codex_project.folder(turn), limits)
            settings["config"] |= codex_project.fill(turn, layers)
            settings["environments"] = codex_executor.environments(turn)
            thread_id = self._open(settings, codex_project.folder(turn))
            return self._take_turn(thread_id, **codex_executor.confine(self.peer, thread_id, turn))

    def _take_turn(self, thread_id: str, **settings: Any) -> Ending:
        self._observer.conversation(thread_id)
        prompt = _as_input(self._turn.prompt.read_text("utf-8"))
        started = self.peer.call("turn/start", threadId=thread_id, input=prompt, **settings)
        self._running_turn = {"threadId": thread_id, "expectedTurnId": started["turn"]["id"]}
        return self._ending(self.peer.wait_for("turn/completed")["turn"])

    def _handle(self, method: str, params: JsonObject) -> JsonObject | None:
        """Answer a request from Codex, or take note of a notification."""
        match method, params:
            case "item/commandExecution/requestApproval", _:
                return self._decide_on_command(params)
            case "item/fileChange/requestApproval", _:
                # An edit that was not announced could be anywhere.
                paths = self._changed_paths.get(params["itemId"], ["/"])
                return self._decision(self._approvals.permits_patch(paths))
            case "item/started", {"item": item}:
                self._on_item_started(item)
            case "item/completed", {"item": item}:
                self._on_item_completed(item)
            case "rawResponseItem/completed", {"item": item} if self._sandbox is SandboxKind.AGENT:
                self._notice_sandbox_denial(item)
            case "thread/tokenUsage/updated", {"tokenUsage": usage}:
                self._estimate_cost(usage["total"]["totalTokens"], usage["last"])
            case "account/rateLimits/updated", {"rateLimits": limits}:
                self._reset_at = codex_errors.reset_time_of_limits(limits)
            case "error", {"willRetry": True, "error": {"message": error}}:
                self._observer.entry(Speaker.TASUKI, f"Codex is retrying: {error}")
        return None

    def _read_config(self, folder: Path) -> Any:
        return self.peer.call("config/read", cwd=str(folder), includeLayers=True)

    def _path_limits(self) -> codex_settings.PathLimits:
        """Ask Codex which paths its settings limit. The checkout may have uncommitted ones."""
        limits: codex_settings.PathLimits = {}
        for folder in filter(None, (self._turn.workspace, self._turn.checkout)):
            limits |= codex_settings.path_limits(self._read_config(folder)["config"], self._turn)
        return limits

    def _settings(self, folder: Path, limits: codex_settings.PathLimits) -> JsonObject:
        config = self._read_config(folder)["config"]
        return codex_settings.for_thread(self._turn, self._sandbox, config, self._base_url, limits)

    def _open(self, settings: JsonObject, folder: Path) -> str:
        """Start a new thread or resume the earlier one, whose folder may have been another."""
        conversation = self._turn.conversation
        if not conversation:
            opened = self.peer.call("thread/start", experimentalRawEvents=True, **settings)
        else:
            resumed = {"threadId": conversation, "cwd": str(folder), "excludeTurns": True}
            try:
                opened = self.peer.call("thread/resume", **resumed, **settings)
            except RpcError as error:
                raise Forgotten(error) from None
        self._model = opened["model"]
        return str(opened["thread"]["id"])

    def _ending(self, result: JsonObject) -> Ending:
        if result["status"] == "interrupted":
            return VENDOR.killed(self.last_message)
        error = result.get("error")
        if not error:
            return Ending(Outcome.UNREPORTED, self.last_message)

        status = codex_errors.http_status(error.get("codexErrorInfo"))
        reset_at = self._reset_at or codex_errors.reset_time_in(error["message"])
        return VENDOR.failure(status, error["message"], reset_at)

    def _decide_on_command(self, params: JsonObject) -> JsonObject:
        if self._turn.box and params.get("environmentId") != codex_executor.ENVIRONMENT:
            raise codex_executor.other_environment()
        return self._decision(self._approvals.permits_command(params))

    def _decision(self, is_permitted: bool) -> JsonObject:
        if is_permitted:
            return {"decision": "accept"}
        self._pass_on_refusals()
        self._tell(self._turn.denial_note())
        return {"decision": "decline"}

    def _poll(self) -> None:
        if self._executor and self._executor.has_exited:  # No tool of Codex would work any more.
            raise ProgramKilled("agent_errors.killed", agent=VENDOR.name)
        self._pass_on_refusals()

    def _pass_on_refusals(self) -> None:
        if self._turn.box:
            self._tell(self._turn.box.take_notices())

    def _tell(self, text: str) -> None:
        """Add a message to the running turn. The model gets it with its next request."""
        if text and text != self._last_told and self._running_turn:
            self._last_told = text
            self.peer.tell("turn/steer", input=_as_input(text), **self._running_turn)

    def _on_item_started(self, item: JsonObject) -> None:
        match item:
            case {"type": "commandExecution", "command": command}:
                line = f"shell {unwrap(command)}"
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
        is_repeated = not self._running_turn or thread_tokens == self._thread_tokens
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


def _as_input(text: str) -> list[JsonObject]:
    return [{"type": "text", "text": text}]


def _paths_in(changes: list[JsonObject]) -> list[str]:
    """Return the files that an edit changes, including the new name of one that it moves."""
    paths = []
    for change in changes:
        paths += [change["path"], change["kind"].get("move_path")]
    return [path for path in paths if path]
