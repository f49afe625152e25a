"""Answers Claude Code when it asks whether it may use a tool."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.host.environment import names
from tasuki.runners import claude_servers, wildcards
from tasuki.runners.claude_rules import Rules, user_folder
from tasuki.runners.file_access import FileAccess
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.rights import Wish
from tasuki.runners.sandbox_shell import SandboxShell

TOOLS = {
    Tool.READ: ("Read", "Grep", "Glob"),
    Tool.EDIT: ("Edit", "Write", "NotebookEdit"),
    Tool.SHELL: ("Bash", "Monitor"),
    Tool.WEB: ("WebFetch", "WebSearch"),
}
# These give no right of their own. The calls of a skill or a subagent are judged like any other.
PLANNING_TOOLS = names("""
    Skill Agent SendMessage TaskStop EnterPlanMode ExitPlanMode
    TodoWrite TaskCreate TaskGet TaskList TaskUpdate
""")
# Claude Code's own sandbox asks under this name when a command wants to reach a host.
_SANDBOX_NETWORK = "SandboxNetworkAccess"
_PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
_OTHER_ARGUMENTS = ("command", "url", "query")
_DEFAULT_NOTE = "Do not look for a way around it."
_OWN_AGENT = re.compile("a[0-9a-f]{16}|main")
_NO_WORKTREE = "Subagents get no worktree of their own here. Start one without `isolation`."


class Gate:
    """Decides on the tool calls of one turn."""

    def __init__(
        self, turn: Turn, rules: Rules, shell: SandboxShell | None, readable: list[Path]
    ) -> None:
        """The agent may also read the folders in `readable`, which hold its skills."""
        self._turn = turn
        self._rules = rules
        self._shell = shell
        self._folder = turn.workspace  # Relative paths start here. A `cd` changes it.
        self._readable = {folder.resolve() for folder in readable}
        self._plans: set[Path] = set()  # It has written these in plan mode.
        self.trusts_own_sandbox = False  # Claude Code has said that it holds every command.

    def request_for(self, tool_name: str, arguments: JsonObject) -> Wish:
        if tool_name == _SANDBOX_NETWORK:
            return Wish(Tool.WEB, f"https://{arguments.get('host')}")
        tool = next((tool for tool, names in TOOLS.items() if tool_name in names), None)
        if tool in (Tool.READ, Tool.EDIT):
            return Wish(tool, self._path_in(tool_name, arguments))

        target = _first_of(arguments, (*_OTHER_ARGUMENTS, *_PATH_ARGUMENTS))
        if tool is None:
            # Claude Code has no MCP server but the run's.
            is_given = tool_name in PLANNING_TOOLS or tool_name.startswith("mcp__")
            return Wish(None, f"{tool_name} {target}", is_given=is_given)
        return Wish(tool, target)

    def screen(self, call: JsonObject) -> JsonObject:
        """Answer the hook that comes before each call, and before each command in a skill's text.

        It sees even the calls that Claude Code would not ask about, because a rule allows them.
        """
        event = call["hook_event_name"]
        if event == "WorktreeCreate":  # A subagent's own file asks for it.
            return {"decision": "block", "reason": _NO_WORKTREE}

        self._folder = Path(call["cwd"])
        # Claude Code keeps long output here.
        self._readable.add(Path(call["transcript_path"]).with_suffix("").resolve() / "tool-results")
        arguments = self._with_real_temp_folder(call["tool_input"])
        request = self.request_for(call["tool_name"], arguments)
        mode = call.get("permission_mode", "default")
        if mode == "plan":
            self._note_plan(request)

        output: JsonObject = {"hookEventName": event}
        refusal = _misuse(call) or self._refusal(request)
        if refusal:
            output |= {"permissionDecision": "deny", "permissionDecisionReason": refusal}
            return {"hookSpecificOutput": output}

        # A subagent's own file can choose a mode in which Claude Code asks less.
        if mode not in ("default", "plan") and self._turn.rights.judge(request) is None:
            output["permissionDecision"] = "ask"
        if request.tool is Tool.SHELL and event == "PreToolUse":
            # The rule by which Claude Code asks about each command goes by this argument.
            arguments = arguments | {"description": arguments.get("description") or request.target}
            if self._shell:
                self._shell.on_call(call["tool_use_id"])
        if arguments != call["tool_input"]:
            output["updatedInput"] = arguments
        return {"hookSpecificOutput": output}

    def decide(self, details: JsonObject) -> JsonObject:
        """Answer a request for permission."""
        arguments = details["input"]
        request = self.request_for(details["tool_name"], arguments)
        if not details["tool_name"].startswith(claude_servers.BOARD_PREFIX):
            request = replace(request, by_rule=self._is_by_rule(request, details))
        if self._is_own_file(request):
            target = f"{details['tool_name']} {request.target}"
            request = Wish(None, target, by_rule=request.by_rule, is_given=True)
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

    def _refusal(self, request: Wish) -> str:
        """Return what the agent is told if a request is beyond its rights, or else ""."""
        if request.tool is None or self._turn.rights.judge(request) is not False:
            return ""
        # `permit` records a refusal, and knows the allowed hosts.
        if self._is_own_file(request) or self._turn.permit(request):
            return ""
        return self._denial()

    def _is_own_file(self, request: Wish) -> bool:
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

    def _note_plan(self, request: Wish) -> None:
        """Let the agent write a new plan where Claude Code keeps those, but change no other."""
        path = Path(request.target)
        is_plan = path.parent == user_folder(self._turn.env) / "plans" and path.suffix == ".md"
        if request.tool is Tool.EDIT and is_plan and not os.path.lexists(path):
            self._plans.add(path.resolve())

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


def _misuse(call: JsonObject) -> str:
    """Return why no run may use a tool in this way, or else ""."""
    name, arguments = call["tool_name"], call["tool_input"]
    # Any board tool would also take the person's new comments away from the main agent.
    if call.get("agent_id") and name.startswith(claude_servers.BOARD_PREFIX):
        return "Only the main agent uses the tasuki tools. Give it your result as your answer."
    if name == "Agent" and arguments.get("isolation"):
        return _NO_WORKTREE
    # Any other name could be one of the user's own sessions, which has no sandbox.
    if name == "SendMessage" and not _OWN_AGENT.fullmatch(str(arguments.get("to"))):
        return "You can write only to your own subagents. Name one by its agentId."
    if name == "Monitor" and (arguments.get("ws") or not arguments.get("command")):
        return "Only a command can be monitored here."
    return ""


def _first_of(arguments: JsonObject, keys: tuple[str, ...]) -> str:
    for key in keys:
        if arguments.get(key):
            return str(arguments[key])
    return ""
