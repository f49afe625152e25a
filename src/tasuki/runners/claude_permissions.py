"""Answers Claude Code when it asks whether it may use a tool."""

import os
from dataclasses import replace
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners import wildcards
from tasuki.runners.claude_rules import Rules
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.rights import Wish
from tasuki.runners.sandbox_shell import SandboxShell

TOOLS = {
    Tool.READ: ("Read", "Grep", "Glob"),
    Tool.EDIT: ("Edit", "Write", "NotebookEdit"),
    Tool.SHELL: ("Bash",),
    Tool.WEB: ("WebFetch", "WebSearch"),
}
# Claude Code's own sandbox asks under this name when a command wants to reach a host.
_SANDBOX_NETWORK = "SandboxNetworkAccess"
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
_OTHER_ARGUMENTS = ("command", "url", "query")
_DEFAULT_NOTE = "Do not look for a way around it."


class Gate:
    """Decides on the tool calls of one turn."""

    def __init__(self, turn: Turn, rules: Rules, shell: SandboxShell | None) -> None:
        self._turn = turn
        self._rules = rules
        self._shell = shell
        self._folder = turn.workspace  # Relative paths start here. A `cd` changes it.
        self._saved_results: Path | None = None  # Claude Code keeps long output here.
        self.trusts_own_sandbox = False  # Claude Code has said that it holds every command.

    def request_for(self, tool_name: str, arguments: JsonObject) -> Wish:
        if tool_name == _SANDBOX_NETWORK:
            return Wish(Tool.WEB, f"https://{arguments.get('host')}")
        tool = next((tool for tool, names in TOOLS.items() if tool_name in names), None)
        if tool in (Tool.READ, Tool.EDIT):
            return Wish(tool, self._path_in(tool_name, arguments))

        target = _first_of(arguments, (*_OTHER_ARGUMENTS, *_PATH_ARGUMENTS))
        if tool is None:
            return Wish(None, f"{tool_name} {target}")
        return Wish(tool, target)

    def screen(self, call: JsonObject) -> JsonObject:
        """Answer the hook that comes before each call in the sandbox.

        It sees even the calls that Claude Code would not ask about, because a rule allows them.
        """
        self._folder = Path(call["cwd"])
        self._saved_results = Path(call["transcript_path"]).with_suffix("") / "tool-results"
        arguments = self._with_real_temp_folder(call["tool_input"])
        request = self.request_for(call["tool_name"], arguments)

        output: JsonObject = {"hookEventName": "PreToolUse"}
        if self._is_refused(request):
            output["permissionDecision"] = "deny"
            output["permissionDecisionReason"] = self._denial()
        elif arguments != call["tool_input"]:
            output["updatedInput"] = arguments
        elif self._shell and request.tool is Tool.SHELL:
            self._shell.on_call(call["tool_use_id"])
        return {"hookSpecificOutput": output}

    def decide(self, details: JsonObject) -> JsonObject:
        """Answer a request for permission."""
        arguments = details["input"]
        request = self.request_for(details["tool_name"], arguments)
        request = replace(request, by_rule=self._is_by_rule(request, details))
        if not self._stays_in_own_sandbox(request, arguments) and not self._turn.permit(request):
            return {"behavior": "deny", "message": self._denial()}

        # The guard is added only now, so that Claude Code's rules have seen the command itself.
        if self._shell and request.tool is Tool.SHELL:
            arguments = arguments | {"command": self._shell.guarded(request.target)}
        return {"behavior": "allow", "updatedInput": arguments}

    def _stays_in_own_sandbox(self, request: Wish, arguments: JsonObject) -> bool:
        """Say whether Claude Code asks about a confined command only because it cannot parse it."""
        if not self.trusts_own_sandbox or request.tool is not Tool.SHELL:
            return False
        if arguments.get("dangerouslyDisableSandbox"):
            return False
        return bool(replace(self._turn.rights, asks=False).judge(request))

    def _is_refused(self, request: Wish) -> bool:
        if request.tool is None or self._turn.rights.judge(request) is not False:
            return False
        if request.tool is Tool.READ and self._saved_results:
            path = Path(os.path.realpath(request.target))
            if path.is_relative_to(self._saved_results.resolve()):
                return False
        return not self._turn.permit(request)  # This records it, and knows the allowed hosts.

    def _denial(self) -> str:
        return f"That is not allowed. {self._turn.denial_note() or _DEFAULT_NOTE}"

    def _is_by_rule(self, request: Wish, details: JsonObject) -> bool:
        """Say whether a rule or a hook in the user's or the repository's settings wants to ask."""
        if details.get("decision_reason_type") == "hook":
            return True
        by_rule = details.get("decision_reason_type") == "rule"
        if request.tool is not Tool.SHELL:
            return by_rule

        # The settings that Tasuki passes may hold its own rule to be asked about every command.
        if by_rule and details.get("decision_reason_rule_source") not in ("flagSettings", None):
            return True
        if self._rules.wants_question(request.target):
            return True
        return self._turn.rights.touches(request, self._rules.paths)

    def _path_in(self, tool_name: str, arguments: JsonObject) -> str:
        """Return the file or the folder that a file tool would use."""
        path = self._folder / os.path.expanduser(_first_of(arguments, _PATH_ARGUMENTS))  # noqa: PTH111
        if tool_name == "Glob":  # Its pattern can begin with any folder.
            for part in Path(str(arguments.get("pattern"))).parent.parts:
                if wildcards.has_wildcard(part):
                    break
                path /= part
        return str(path)

    def _with_real_temp_folder(self, arguments: JsonObject) -> JsonObject:
        """Let a path in /tmp mean to a file tool what it means to a command."""
        if not self._shell:
            return arguments
        box = self._shell.box
        changed = dict(arguments)
        for key in arguments.keys() & _PATH_ARGUMENTS:
            path = Path(os.path.normpath(str(arguments[key])))
            outside = box.view.outside_path(path)
            if outside and outside != path and outside.is_relative_to(box.temp_folder):
                changed[key] = str(outside)
        return changed


def _first_of(arguments: JsonObject, keys: tuple[str, ...]) -> str:
    for key in keys:
        if arguments.get(key):
            return str(arguments[key])
    return ""
