"""Notices when a model goes round in circles."""

import json
from collections import Counter

from tasuki.agent_loop.messages import Call


class Repeats:
    """Counts how often each call has been repeated since the model last made a new one.

    A call also counts as the same if only its numbers differ, and its result does not.
    """

    def __init__(self) -> None:
        self.tools: set[str] = set()  # These tools have been called again in that time.
        self._first_calls: dict[str, str] = {}  # It has the first call that gave each result.
        self._known: set[str] = set()
        self._counts: Counter[str] = Counter()

    def count(self, call: Call, result: str) -> int:
        """Add a call, and return how often it has been repeated."""
        name, arguments = call["name"], call["arguments"]
        exact = json.dumps([name, arguments], sort_keys=True)
        if isinstance(arguments, dict):
            arguments = {key: value for key, value in arguments.items() if type(value) is not int}
        outcome = json.dumps([name, arguments, result], sort_keys=True)
        key = self._first_calls.setdefault(outcome, exact)

        if key in self._known:
            self._counts[key] += 1
            self.tools.add(name)
        else:
            self._known.add(key)
            self._counts.clear()
            self.tools.clear()
        return self._counts[key]
