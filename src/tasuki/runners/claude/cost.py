"""Adds up what Claude Code and its subagents spend, while they work."""

import json

from tasuki.domain.runs import Usage
from tasuki.runners import prices
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Observer

_TOKEN_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_CHARACTERS_PER_TOKEN = 4


class Cost:
    """Claude Code reports its cost with each `result`. Until the next one, it is estimated."""

    def __init__(self, observer: Observer, *, is_resumed: bool) -> None:
        self._observer = observer
        self._is_resumed = is_resumed
        self._reported = Usage()
        self._estimated = Usage()
        self._streamed_message: JsonObject = {}
        self._counted_messages: set[str] = set()

    def on_stream_event(self, event: JsonObject) -> None:
        """Count a message of the main agent, whose start and end each give some of the tokens."""
        match event:
            case {"type": "message_start", "message": message}:
                self._streamed_message = message
            case {"type": "message_delta", "usage": dict(final_usage)}:
                usage = dict(self._streamed_message.get("usage", {}))
                usage |= {kind: amount for kind, amount in final_usage.items() if amount}
                self._estimate(self._streamed_message, usage)

    def on_subagent_message(self, message: JsonObject) -> None:
        """Count one block of a subagent's message. It is sent before its output is counted."""
        usage = {}
        if message["id"] not in self._counted_messages:
            self._counted_messages.add(message["id"])
            usage = dict(message.get("usage") or {})
        usage["output_tokens"] = len(json.dumps(message["content"])) // _CHARACTERS_PER_TOKEN
        self._estimate(message, usage)

    def on_result(self, result: JsonObject) -> None:
        """Replace the estimate with Claude Code's own figures, which include the subagents'."""
        models = result.get("model_usage_since_last_result")
        # `modelUsage` also holds the earlier turns of a resumed conversation.
        if models is None and not self._is_resumed:
            models = result.get("modelUsage")
            self._reported = Usage()
        if not models:
            return

        tokens = sum(model.get(kind, 0) for model in models.values() for kind in _TOKEN_KINDS)
        self._reported += Usage(tokens, sum(model.get("costUSD", 0) for model in models.values()))
        self._estimated = Usage()
        self._observer.usage(self._reported)

    def _estimate(self, message: JsonObject, usage: JsonObject) -> None:
        self._estimated += prices.estimate(
            message.get("model") or "",
            fresh=usage.get("input_tokens") or 0,
            cache_read=usage.get("cache_read_input_tokens") or 0,
            cache_write=usage.get("cache_creation_input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
        )
        self._observer.usage(self._reported + self._estimated)
