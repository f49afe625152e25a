"""Decides on what OpenCode and its subagents ask permission for."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.immutable import immutable
from tasuki.domain.messages import some_of
from tasuki.domain.profiles import Tool
from tasuki.runners import shell_commands
from tasuki.runners.file_access import FileAccess
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.opencode import settings
from tasuki.runners.opencode.agents import Agents
from tasuki.runners.opencode.settings import Rule
from tasuki.runners.opencode.tasks import Tasks
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table, texts
from tasuki.runners.rights import Wish

if TYPE_CHECKING:
    from tasuki.runners.opencode.sandbox import OpenCodeSandbox

_EDITING_TOOLS = ("edit", "write", "apply_patch")
_SEARCHES = ("grep", "glob")
# OpenCode does not ask about a line that names no program, such as `> file`. So a run that may not
# run every command gets this shell, which runs only those that were written into `allowed`.
# Only Tasuki's own trial command asks for a login shell.
_GUARDED_SHELL = """#!/bin/sh
[ "$1" = -l ] && exec SHELL "$@"
for allowed in "${0%/*}"/allowed/*; do
    [ -f "$allowed" ] && [ "$(cat "$allowed")" = "$(printf %s "$2")" ] && exec SHELL "$@"
done
echo "That is not allowed." >&2
exit 126
"""


@immutable
class Request:
    """One of OpenCode's requests for permission."""

    name: str  # Rules call the permission by this name.
    patterns: list[str]  # Rules are matched against these commands, paths or names.
    details: JsonObject
    call_id: str
    tool: str  # This tool was called, with `arguments`.
    arguments: JsonObject
    subagent: str | None


@immutable
class Given:
    """What OpenCode was given for one turn."""

    rules: list[Rule]
    agents: Agents
    folder: Path  # Only OpenCode's own program reads this.
    copies: Path  # The agent may read the copies of skills in this.


class Permissions:
    """Decides for one turn."""

    def __init__(
        self,
        turn: Turn,
        observer: Observer,
        given: Given,
        tasks: Tasks,
        confinement: "OpenCodeSandbox | None",
    ) -> None:
        self._turn = turn
        self._observer = observer
        self._given = given
        self._tasks = tasks
        self._confinement = confinement
        self._outside_folders: dict[str, list[str]] = {}  # The key is the id of a tool call.
        self._own_rules: list[Rule] = []  # These are of the subagent whose request is judged.

    def install_shell(self) -> str:
        """Return the shell that OpenCode must use."""
        shell = "bash"
        if self._confinement:
            shell = str(self._confinement.shell_path)
        if self._turn.rights.runs_any_command:
            return shell

        (self._given.folder / "allowed").mkdir()
        guarded = self._given.folder / "bash"
        guarded.write_text(_GUARDED_SHELL.replace("SHELL", shlex.quote(shell)))
        guarded.chmod(0o700)
        return str(guarded)

    def decide(self, request: Request, session_id: str) -> tuple[bool, str]:
        """Return whether a request is allowed, and otherwise a note for the agent, or ""."""
        self._own_rules = []
        if request.subagent:
            self._own_rules = self._given.agents.own_rules(request.subagent)

        actions = {self._action(request.name, [pattern]) for pattern in request.patterns}
        if "deny" in actions:
            self._observer.denied(f"{request.name} {some_of(request.patterns)}")
            return False, "A rule in the user's settings forbids this."
        if request.name == "task":
            objection = self._objection_to_task(request, session_id)
            if objection:
                self._observer.denied(f"task {some_of(request.patterns)}")
                return False, objection
        if self._permits(request, by_rule="ask" in actions):
            return True, ""
        return False, self._turn.denial_note()

    def _permits(self, request: Request, *, by_rule: bool) -> bool:
        match request.name, request.details:
            case "external_directory", {"filepath": path}:
                return self._permits_leaving(request.tool, path, by_rule)
            case "external_directory", {"directories": folders}:
                # It first asks to leave its folder at all, and then for the command.
                self._outside_folders[request.call_id] = folders or ["another folder"]
                return True
            case "bash", {"command": command}:
                return self._permits_command(request, command, by_rule)
            case "read", _ if request.tool == "read":
                return self._permits_reading(str(request.arguments.get("filePath")), by_rule)
            case name, details if name in _SEARCHES:
                return self._permits_searching(str(details.get("path") or "."), by_rule)
            case "edit", details:
                return all(self._permits_file(Tool.EDIT, path) for path in _edited(details))
            case "webfetch" | "websearch", details:
                target = str(details.get("url") or details.get("query"))
                return self._turn.permit(Wish(Tool.WEB, target, by_rule))
        if request.name == "read" and not request.tool:  # The path is unknown.
            return False
        # OpenCode lets only the tools that the run has get this far.
        target = " ".join([request.name, *request.patterns]).removesuffix(" *")
        return self._turn.permit(Wish(None, target, by_rule, is_given=True))

    def _objection_to_task(self, request: Request, session_id: str) -> str:
        if request.subagent or not set(request.patterns) <= set(self._given.agents.subagents):
            return "That agent is not available."
        if not self._tasks.is_own(request.arguments, session_id):
            return "That task_id is not one of your tasks. Leave it out."
        for name, path in self._tasks.named_files(request.arguments):
            has_tool = Tool.READ in self._turn.rights.tools
            is_restricted = self._restricts_path("read", path)
            if not has_tool or is_restricted or not self._permits_attaching(path):
                return f"The prompt would attach the file @{name}. Write it without the @."
        return ""

    def _permits_attaching(self, path: str) -> bool:
        if not self._confinement:
            return bool(self._turn.rights.judge(Wish(Tool.READ, path)))
        paths = [Path(path), *self._confinement.paths_read_with(Path(path))]
        return all(map(self._confinement.outside_path, paths))

    def _permits_leaving(self, tool_name: str, path: str, by_rule: bool) -> bool:
        """Decide whether a file tool may leave the workspace. An edit asks again afterwards."""
        if tool_name not in _EDITING_TOOLS:
            return self._permits_file(Tool.READ, path, by_rule)
        if not self._confinement and not by_rule:
            return True
        return self._permits_file(Tool.EDIT, path, by_rule)

    def _permits_searching(self, path: str, by_rule: bool) -> bool:
        if not self._confinement and not by_rule:  # Leaving the workspace is a request of its own.
            return True
        return self._permits_file(Tool.READ, path, by_rule)

    def _permits_reading(self, path: str, by_rule: bool) -> bool:
        if self._confinement:
            for other in self._confinement.paths_read_with(self._turn.workspace / path):
                if not self._permits_file(Tool.READ, str(other)):
                    return False
        return self._permits_searching(path, by_rule)

    def _permits_file(self, tool: Tool, path: str, by_rule: bool = False) -> bool:
        if tool is Tool.EDIT:
            by_rule = by_rule or self._restricts_path("edit", path)
        wish = Wish(tool, path, by_rule)
        is_plain_read = tool is Tool.READ and not by_rule
        if not self._confinement:
            files = FileAccess(self._turn.workspace, (self._given.copies,))
            return (is_plain_read and files.may_read(path)) or self._turn.permit(wish)

        outside_path = self._confinement.outside_path(self._turn.workspace / path)
        if not outside_path:
            self._record_refusal(wish)
            return False
        return is_plain_read or self._turn.permit(replace(wish, target=str(outside_path)))

    def _record_refusal(self, wish: Wish) -> None:
        """Let `permit` record it where possible, because that tells what a person could grant."""
        for path in (wish.target, os.path.normpath(wish.target)):
            if self._turn.rights.judge(replace(wish, target=path)) is False:
                self._turn.permit(replace(wish, target=path))
                return
        self._observer.denied(str(wish))

    def _permits_command(self, request: Request, command: str, by_rule: bool) -> bool:
        commands = shell_commands.possible_commands(command)
        by_rule = by_rule or any(self._restricts("bash", words) for words in commands)
        outside_folders = self._outside_folders.pop(request.call_id, None)
        if outside_folders:
            for folder in outside_folders:
                by_rule = by_rule or self._restricts("external_directory", [f"{folder}/*"])
            # A command with a comment needs a question, and the comment shows the person why.
            judged_command = f"{command}  # in {some_of(outside_folders)}"
        else:
            judged_command = self._turn.rights.command_in(request.arguments.get("workdir"), command)

        allowed = self._turn.permit(Wish(Tool.SHELL, judged_command, by_rule))
        if self._confinement:
            self._confinement.require_shell()
        if allowed and not self._turn.rights.runs_any_command:
            (self._given.folder / "allowed" / os.urandom(6).hex()).write_text(command, "utf-8")
        return allowed

    def _restricts_path(self, tool_name: str, path: str) -> bool:
        workspace = self._turn.workspace
        relative = os.path.relpath(workspace / path, settings.start_of_paths(workspace))
        return self._restricts(tool_name, [relative])

    def _restricts(self, tool_name: str, words: list[str]) -> bool:
        return self._action(tool_name, words) != "allow"

    def _action(self, tool_name: str, words: list[str]) -> str:
        """Return the stricter action of the run's rules and the subagent's."""
        actions = [
            settings.action_for(rules, tool_name, words)
            for rules in (self._given.rules, self._own_rules)
        ]
        if "deny" in actions:
            return "deny"
        if "ask" in actions:
            return "ask"
        return "allow"


def _edited(arguments: JsonObject) -> list[str]:
    """Return the files that an edit or a patch changes. One that names none could be anywhere."""
    paths = []
    for change in arguments.get("files") or []:
        paths += texts([table(change).get("filePath"), table(change).get("movePath")])
    return paths or texts(arguments.get("filepath")) or ["/"]
