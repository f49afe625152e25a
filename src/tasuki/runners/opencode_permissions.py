"""Decides on what OpenCode asks permission for."""

import os
import shlex
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.messages import some_of
from tasuki.domain.profiles import Tool
from tasuki.runners import acp_calls, opencode_settings, shell_commands
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.opencode_settings import Rule
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table, texts
from tasuki.runners.rights import Wish

if TYPE_CHECKING:
    from tasuki.runners.opencode_sandbox import OpenCodeSandbox

_SECONDS_FOR_ARGUMENTS = 5
_PATH_ARGUMENTS = {"read": "filePath", "search": "path"}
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


class Permissions:
    """Decides for one turn. It needs `folder` for the guarded shell."""

    def __init__(
        self,
        turn: Turn,
        observer: Observer,
        rules: list[Rule],
        folder: Path,
        confinement: "OpenCodeSandbox | None",
    ) -> None:
        self._turn = turn
        self._observer = observer
        self._rules = rules
        self._folder = folder
        self._confinement = confinement
        self._outside_folders: dict[str, list[str]] = {}  # The key is the id of a tool call.

    def install_shell(self) -> str:
        """Return the shell that OpenCode must use."""
        shell = "bash"
        if self._confinement:
            shell = str(self._confinement.shell_path)
        if self._turn.rights.runs_any_command:
            return shell

        (self._folder / "allowed").mkdir()
        guarded = self._folder / "bash"
        guarded.write_text(_GUARDED_SHELL.replace("SHELL", shlex.quote(shell)))
        guarded.chmod(0o700)
        return str(guarded)

    def permits(self, call: JsonObject, kind: str, get_arguments: Callable[[], JsonObject]) -> bool:
        """Decide on a request. It holds only some arguments of its tool call, which has `kind`."""
        match call:
            case {"kind": "other", "rawInput": {"parentDir": folder, "filepath": path}}:
                return self._permits_leaving(kind, folder, path)
            case {"kind": "other", "rawInput": {"directories": folders}}:
                # It first asks to leave its folder at all, and then for the command.
                self._outside_folders[call["toolCallId"]] = folders or ["another folder"]
                return True
            case {"kind": "execute", "rawInput": {"command": command}}:
                folder = _waiting_for(get_arguments).get("workdir")
                return self._permits_command(call["toolCallId"], command, folder)
            case {"kind": "read" | "search"}:
                return self._permits_reading(_waiting_for(get_arguments), call["kind"])
            case {"kind": "edit", "rawInput": arguments}:
                return all(self._permits_file(Tool.EDIT, path) for path in _edited(arguments))

        for request in acp_calls.requests_in(call):
            # If Tasuki's own rules would not have asked, one of OpenCode's did.
            by_rule = request.tool is not None and self._turn.rights.always_allows(request.tool)
            if not self._turn.permit(replace(request, by_rule=by_rule)):
                return False
        return True

    def _permits_leaving(self, kind: str, folder: str, path: str) -> bool:
        """Decide whether a file tool may leave the workspace. An edit asks again afterwards."""
        by_rule = self._is_restricted_folder(folder)
        if kind != "edit":
            return self._permits_file(Tool.READ, path, by_rule)
        if not self._confinement and not by_rule:
            return True
        return self._permits_file(Tool.EDIT, path, by_rule)

    def _permits_reading(self, arguments: JsonObject, kind: str) -> bool:
        if not arguments:
            return False
        path = str(arguments.get(_PATH_ARGUMENTS[kind]) or ".")
        if not self._confinement:  # Only one of OpenCode's own rules asks about a read then.
            return self._turn.permit(Wish(Tool.READ, path, by_rule=True))

        if kind == "search":
            words = [str(arguments.get("pattern"))]
            by_rule = any(self._restricts(name, words) for name in ("grep", "glob"))
            return self._permits_file(Tool.READ, path, by_rule)
        for other in self._confinement.paths_read_with(self._turn.workspace / path):
            if not self._permits_file(Tool.READ, str(other)):
                return False
        return self._permits_file(Tool.READ, path, self._restricts_path("read", path))

    def _permits_file(self, tool: Tool, path: str, by_rule: bool = False) -> bool:
        if tool is Tool.EDIT:
            by_rule = by_rule or self._restricts_path("edit", path)
        request = Wish(tool, path, by_rule)
        if not self._confinement:
            return self._turn.permit(request)

        outside_path = self._confinement.outside_path(self._turn.workspace / path)
        if not outside_path:
            self._record_refusal(request)
            return False
        if tool is Tool.READ and not by_rule:
            return True
        return self._turn.permit(replace(request, target=str(outside_path)))

    def _record_refusal(self, request: Wish) -> None:
        """Let `permit` record it where possible, because that tells what a person could grant."""
        for path in (request.target, os.path.normpath(request.target)):
            if self._turn.rights.judge(replace(request, target=path)) is False:
                self._turn.permit(replace(request, target=path))
                return
        self._observer.denied(str(request))

    def _permits_command(self, call_id: str, command: str, folder: str | None) -> bool:
        commands = shell_commands.possible_commands(command)
        by_rule = any(self._restricts("bash", words) for words in commands)
        outside_folders = self._outside_folders.pop(call_id, None)
        if outside_folders:
            by_rule = by_rule or any(map(self._is_restricted_folder, outside_folders))
            # A command with a comment needs a question, and the comment shows the person why.
            judged_command = f"{command}  # in {some_of(outside_folders)}"
        else:
            judged_command = self._turn.rights.command_in(folder, command)

        allowed = self._turn.permit(Wish(Tool.SHELL, judged_command, by_rule))
        if self._confinement:
            self._confinement.require_shell()
        if allowed and not self._turn.rights.runs_any_command:
            (self._folder / "allowed" / os.urandom(6).hex()).write_text(command, "utf-8")
        return allowed

    def _is_restricted_folder(self, folder: str) -> bool:
        return self._restricts("external_directory", [f"{folder}/*"])

    def _restricts_path(self, tool_name: str, path: str) -> bool:
        workspace = self._turn.workspace
        relative = os.path.relpath(workspace / path, opencode_settings.start_of_paths(workspace))
        return self._restricts(tool_name, [relative])

    def _restricts(self, tool_name: str, words: list[str]) -> bool:
        return opencode_settings.restricts(self._rules, tool_name, words)


def _edited(arguments: JsonObject) -> list[str]:
    """Return the files that an edit or a patch changes. One that names none could be anywhere."""
    paths = []
    for change in arguments.get("files") or []:
        paths += texts([table(change).get("filePath"), table(change).get("movePath")])
    return paths or texts(arguments.get("filepath")) or ["/"]


def _waiting_for(get_arguments: Callable[[], JsonObject]) -> JsonObject:
    """Wait for a call's arguments. OpenCode may ask a moment before it has stored them."""
    deadline = time.monotonic() + _SECONDS_FOR_ARGUMENTS
    while True:
        arguments = get_arguments()
        if arguments or time.monotonic() > deadline:
            return arguments
        time.sleep(0.02)
