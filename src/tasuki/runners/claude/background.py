"""Decides whether a turn is over when the model stops while commands or subagents still run.

Claude Code tells the model that it may stop and wait, and wakes it when such a task ends. But a
server never ends, and only the model knows which of the two it has started.
"""

import time

from tasuki.runners.jsonrpc import JsonObject

_SECONDS_BEFORE_ASKING = 30
_SECONDS_TO_WAKE = 10
_QUESTION = (
    "These are still running in the background: {tasks}. If you are waiting for one to finish, "
    "just say so and stop, and you will be woken when it does. If you are not, as with a server, "
    "hand off your task now with the tasuki tool `complete` or `block`. That ends them."
)


class Background:
    """The background tasks of one turn."""

    def __init__(self, longest_silence: float) -> None:
        self._seconds_before_asking = min(_SECONDS_BEFORE_ASKING, longest_silence)
        self._tasks: dict[str, JsonObject] = {}
        self._has_had_tasks = False
        self._asked_about: set[str] = set()
        self._waiting_since: float | None = None  # It is None while the model works.

    @property
    def has_tasks(self) -> bool:
        return bool(self._tasks)

    @property
    def is_waiting(self) -> bool:
        """Say whether the model has stopped, and Claude Code may still wake it."""
        if self._waiting_since is None or not self._has_had_tasks:
            return False
        return self.has_tasks or time.monotonic() - self._waiting_since < _SECONDS_TO_WAKE

    def on_tasks(self, tasks: list[JsonObject]) -> None:
        self._tasks = {task["task_id"]: task for task in tasks if not task.get("ambient")}
        self._has_had_tasks |= self.has_tasks
        if self._waiting_since is not None:
            self._waiting_since = time.monotonic()

    def on_model_starts(self) -> None:
        self._waiting_since = None

    def on_model_stops(self) -> None:
        self._waiting_since = time.monotonic()

    def question(self) -> str:
        """Return what to ask a model that has waited for a while, once for each command."""
        if self._waiting_since is None or self._tasks.keys() <= self._asked_about:
            return ""
        if any(task.get("task_type") == "local_agent" for task in self._tasks.values()):
            return ""  # A subagent always ends, and wakes the model then.
        if time.monotonic() - self._waiting_since < self._seconds_before_asking:
            return ""

        self._asked_about.update(self._tasks)
        tasks = [f"{name} ({task.get('description')})" for name, task in self._tasks.items()]
        return _QUESTION.format(tasks=", ".join(tasks))
