"""Adds up what Codex and its subagents spend. Codex reports tokens, and no cost."""

from tasuki.domain.runs import Usage
from tasuki.runners import prices
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Observer

_LOCAL_PROVIDERS = ("ollama", "lmstudio")


class Meter:
    """Follows the notifications of one app server. The keys of its tables are ids of threads."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._spent = Usage()
        self._main_model = ""
        self._is_free = False
        self._models: dict[str, str] = {}  # A subagent can have another model.
        self._totals: dict[str, int] = {}  # These include the earlier turns.
        self._turns: set[str] = set()  # These turns have begun under this app server.

    def begin(self, opened_thread: JsonObject) -> None:
        self._main_model = opened_thread["model"]
        self._is_free = opened_thread["modelProvider"] in _LOCAL_PROVIDERS

    def take(self, method: str, params: JsonObject) -> None:
        match params:
            case {"item": {"agentThreadId": thread, "model": str(model)}}:
                self._models[thread] = model
            case {"item": {"receiverThreadIds": threads, "model": str(model)}}:
                self._models |= dict.fromkeys(threads, model)
            case {"turn": turn} if method == "turn/started":
                self._turns.add(turn["id"])
            case {"tokenUsage": usage, "threadId": thread, "turnId": turn_id}:
                # Codex repeats its last figures when it resumes a thread, and after a failed call.
                total = usage["total"]["totalTokens"]
                if turn_id in self._turns and total != self._totals.get(thread):
                    self._add(self._models.get(thread) or self._main_model, usage["last"])
                self._totals[thread] = total

    def _add(self, model: str, call: dict[str, int]) -> None:
        if self._is_free:
            self._spent += Usage(call["inputTokens"] + call["outputTokens"], 0.0)
        else:
            cache_read = call["cachedInputTokens"]
            cache_write = call.get("cacheWriteInputTokens", 0)
            self._spent += prices.estimate(
                model,
                fresh=max(call["inputTokens"] - cache_read - cache_write, 0),
                cache_read=cache_read,
                cache_write=cache_write,
                output=call["outputTokens"],
            )
        self._observer.usage(self._spent)
