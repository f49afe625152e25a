"""Finds the file that a call of one of Claude Code's file tools would use.

These tools work outside the sandbox. Claude Code follows a path's links once, between Tasuki's
hook and its request for permission, and then uses only that file. So Tasuki's approval holds for
the same file if nothing on the way has changed between the two.
"""

import os
import re
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners import wildcards
from tasuki.runners.claude.rules import user_folder
from tasuki.runners.file_access import FileAccess
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder
from tasuki.runners.rights import Wish
from tasuki.runners.routes import Route

# This gives each file tool's argument that names its file or folder.
PATH_ARGUMENTS = {
    **dict.fromkeys(("Read", "Edit", "Write"), "file_path"),
    **dict.fromkeys(("Grep", "Glob"), "path"),
    "NotebookEdit": "notebook_path",
}
_SPACE_AT_ENDS = re.compile(r"\A[\s\ufeff]+|(?<![\s\ufeff])[\s\ufeff]+\Z")  # Claude Code drops it.


class FileTools:
    """The calls of file tools in one turn."""

    def __init__(self, turn: Turn, readable: list[Path]) -> None:
        """The agent may also read the folders in `readable`, which hold its skills."""
        self._turn = turn
        self.folder = turn.workspace  # Relative paths start here. A `cd` changes it.
        self._readable = {folder.resolve() for folder in readable}
        self._plans: set[Path] = set()  # It has written these in plan mode.
        self._routes: dict[str, dict[str, Route]] = {}  # The keys are a call's id and its path.

    def on_hook(self, call: JsonObject) -> None:
        """Note where Claude Code is, and where it keeps long output."""
        self.folder = Path(call["cwd"])
        self._readable.add(Path(call["transcript_path"]).with_suffix("").resolve() / "tool-results")

    def with_plain_path(self, tool_name: str, arguments: JsonObject) -> JsonObject:
        """Write the path so that it means the same to Tasuki, to Claude Code and to a command."""
        key = PATH_ARGUMENTS.get(tool_name)
        if not key or not arguments.get(key):
            return arguments

        path = self._named_path(tool_name, arguments)
        box = self._turn.box
        if box:  # A command's /tmp is another folder.
            outside = box.view.outside_path(path)
            if outside and outside.is_relative_to(box.temp_folder):
                path = outside
        return arguments | {key: str(path)}

    def path_in(self, tool_name: str, arguments: JsonObject) -> str:
        """Return the file or the folder that a file tool would use."""
        path = self._named_path(tool_name, arguments)
        if tool_name == "Glob":  # Its pattern can begin with any folder.
            for part in Path(str(arguments.get("pattern"))).parent.parts:
                if wildcards.has_wildcard(part):
                    break
                path /= part
        return str(path)

    def watch(self, call_id: str, request: Wish) -> None:
        """Start to watch the way to a call's file, unless that has begun."""
        routes = self._routes.setdefault(call_id, {})
        if request.target not in routes:
            routes[request.target] = Route(Path(request.target))

    def forget(self, call_id: str) -> None:
        self._routes.pop(call_id, None)

    def has_kept_its_path(self, call_id: str, request: Wish) -> bool:
        """Say whether a call's path has led to the same file ever since `watch`."""
        route = self._routes.get(call_id, {}).get(request.target)
        return route is not None and not route.has_changed()

    def is_own_file(self, request: Wish) -> bool:
        """Say whether a file tool uses the run's plan, or reads a skill's files or saved output."""
        if request.tool not in (Tool.READ, Tool.EDIT):
            return False
        files = FileAccess(self._turn.workspace)
        path = files.resolve(request.target)
        if path in self._plans:
            return True
        if request.tool is Tool.EDIT or files.is_in_git_folder(request.target):
            return False
        return any(path.is_relative_to(folder) for folder in self._readable)

    def is_new_plan(self, request: Wish) -> bool:
        """Say whether a tool would create a file where Claude Code keeps its plans."""
        path = Path(request.target)
        is_plan = path.parent == user_folder(self._turn.env) / "plans" and path.suffix == ".md"
        return request.tool is Tool.EDIT and is_plan and not os.path.lexists(path)

    def note_plan(self, request: Wish) -> None:
        """Let the agent write a new plan, but change no other."""
        if self.is_new_plan(request):
            self._plans.add(Path(request.target).resolve())

    def _named_path(self, tool_name: str, arguments: JsonObject) -> Path:
        written = _SPACE_AT_ENDS.sub("", str(arguments.get(PATH_ARGUMENTS[tool_name]) or ""))
        if written == "~" or written.startswith("~/"):
            written = f"{home_folder(self._turn.env)}{written[1:]}"
        return Path(os.path.normpath(self.folder / written))
