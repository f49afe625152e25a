"""Shares out a model's context, and estimates how full it is."""

from tasuki.agent_loop.messages import Message

_BYTES_PER_TOKEN = 3  # This holds for Japanese. English and code have more, which is safe.
TOKENS_PER_IMAGE = 1600

_SMALLEST = 4096
_OWN_TOOLS = 1000  # The definitions of the usual tools take about this many tokens.
_UNKNOWN_SIZE = 32_768
_LARGEST_BY_DEFAULT = 200_000  # Every request pays for all that the context holds.
_SMALL = 32_768  # In a smaller context, one reply could fill all that is left.
_LARGEST_RESULT = 32_000  # The unit is bytes.


class ContextWindow:
    """`setting` is the user's size in tokens, which holds whatever the provider says."""

    def __init__(self, setting: int | None) -> None:
        self._setting = setting
        self.tokens = setting or _LARGEST_BY_DEFAULT

    def learn(self, known_size: int | None) -> None:
        self.tokens = self._setting or min(known_size or _UNKNOWN_SIZE, _LARGEST_BY_DEFAULT)

    def shrink_to(self, tokens: int) -> None:
        """Note that the provider has refused a request of this size as too long."""
        self.tokens = self._setting = max(min(tokens, self.tokens), _SMALLEST)

    @property
    def is_small(self) -> bool:
        return self.tokens < _SMALL

    @property
    def longest_reply(self) -> int | None:
        """Return the most tokens for one reply, or None to leave that to the provider."""
        if self.is_small:
            return self.tokens // 4
        return None

    @property
    def briefing_bytes(self) -> int:
        return self._bytes(0.35)

    @property
    def further_tools_bytes(self) -> int:
        """Return the room for the definitions of MCP servers' tools."""
        return self._bytes(0.15)

    @property
    def result_bytes(self) -> int:
        return min(self._bytes(0.125), _LARGEST_RESULT)

    def is_nearly_full(self, used_tokens: int) -> bool:
        """Say whether less than a quarter would be left for the reply."""
        return used_tokens > self.tokens * 0.75

    def _bytes(self, share: float) -> int:
        return int((self.tokens - _OWN_TOOLS) * share * _BYTES_PER_TOKEN)


def estimate_tokens(fixed_part: str, messages: list[Message]) -> int:
    """The count of the last reply includes all before it, so only the rest is estimated."""
    tokens = 0
    for message in reversed(messages):
        if message["role"] == "assistant":
            return tokens + int(message["tokens"])
        tokens += tokens_in(message["text"]) + TOKENS_PER_IMAGE * len(message["images"])
    return tokens + tokens_in(fixed_part)


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN
