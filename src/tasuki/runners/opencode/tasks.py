"""Tells what a call of OpenCode's tool `task` would reach without any further request."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.opencode.port import Port
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, table

# This must match exactly what OpenCode takes for a file's name, so it has JavaScript's spaces.
_SPACES = "\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_LETTER = f"[^{_SPACES}`,.]"
_MENTION = re.compile(rf"(?<![\w`])@(\.?{_LETTER}*(?:\.{_LETTER}+)*)", re.ASCII)


class Tasks:
    """Looks at the arguments of a call, before its subagent starts."""

    def __init__(self, turn: Turn, port: Port) -> None:
        self._turn = turn
        self._port = port

    def is_own(self, arguments: JsonObject, session_id: str) -> bool:
        """Say whether a call starts a new session or continues one of this conversation's.

        OpenCode would continue any, also one of the user's in another project.
        """
        if "prompt" not in arguments:  # Nothing is known about the call.
            return False
        if not arguments.get("task_id"):
            return True
        children = self._port.get(f"/session/{session_id}/children")
        return any(table(child).get("id") == arguments["task_id"] for child in children)

    def named_files(self, arguments: JsonObject) -> Iterator[tuple[str, str]]:
        """Yield each name after an `@` in the prompt that may be a file, with its whole path."""
        names = [name for name in _MENTION.findall(str(arguments["prompt"])) if name]
        if not names:
            return
        top = table(self._port.get("/path")).get("worktree") or "/"
        for name in dict.fromkeys(names):
            path = os.path.normpath(Path(top, name))
            if name.startswith("~/"):
                path = os.path.normpath(f"{home_folder(self._turn.env)}/{name[2:]}")
            if "\0" not in path and self._may_exist(Path(path)):
                yield name, path

    def _may_exist(self, path: Path) -> bool:
        """Pass over names such as `@/components`. In the sandbox, only the top folder is sure."""
        if self._turn.box:
            path = Path(*path.parts[:2])
        return os.path.lexists(path)
