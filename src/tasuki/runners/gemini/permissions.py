"""Decides on the tool calls of Gemini CLI and of its subagents."""

import re
from dataclasses import replace
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners.acp import calls as acp_calls
from tasuki.runners.gemini import policy as gemini_policy
from tasuki.runners.gemini.policy import Policy
from tasuki.runners.gemini.sandbox import GeminiSandbox
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import table
from tasuki.runners.rights import Wish
from tasuki.runners.transcript_lines import text_in
from tasuki.sandbox import places

_COMMAND_FOLDER = re.compile(r"\[in (.*?)\]( [([]|$)", re.DOTALL)
_ADDRESS = re.compile(r"https?://(\S+)", re.IGNORECASE)


class Permissions:
    def __init__(self, turn: Turn, policy: Policy, sandbox: GeminiSandbox | None) -> None:
        self._turn = turn
        self._policy = policy
        self._sandbox = sandbox

    def permits(self, call: JsonObject) -> bool:
        sandbox, tool_name = self._sandbox, gemini_policy.tool_of(call)
        tool = gemini_policy.kind_of(tool_name)

        # Gemini CLI itself keeps what it reads to its folders, among which is one for long output.
        is_given = tool is None or (tool is Tool.READ and sandbox is not None)
        if tool is None and not self._policy.gives(tool_name):
            return self._turn.permit(Wish(None, call["title"]))
        for request in self.requests_in(call):
            by_rule = self._policy.wants_question(call, request)
            if is_given and not by_rule:
                continue
            if not self._turn.permit(replace(request, by_rule=by_rule, is_given=tool is None)):
                return False

        if not sandbox:
            return True
        if tool is Tool.EDIT or tool_name in gemini_policy.READS_WITH_CONTEXT:
            return sandbox.permits_file_tool(call)
        if tool_name == gemini_policy.SKILL:
            return sandbox.permits_skills()
        if tool is Tool.SHELL:
            sandbox.before_command(call)
        return True

    def requests_in(self, call: JsonObject) -> list[Wish]:
        """Also read a command's folder and the address of a fetch, which come only as prose."""
        tool = gemini_policy.kind_of(gemini_policy.tool_of(call))
        folder = _COMMAND_FOLDER.match(text_in(call.get("content")))
        if tool is Tool.SHELL and folder:
            return [Wish(Tool.SHELL, self._turn.rights.command_in(folder[1], call["title"]))]
        if tool is Tool.READ and not call.get("locations"):
            return [Wish(Tool.READ, str(self._turn.workspace))]
        if tool is None:
            server = table(call, "_meta", "gemini-cli", "mcp")
            return [Wish(None, "/".join(server.values()) or call["title"])]
        if tool is not Tool.WEB:
            return acp_calls.requests_in(call)

        address = ""  # A request without an address counts as a search.
        if call.get("kind") == "fetch":
            address = _address_in(call["title"])
        return [Wish(Tool.WEB, address)]


def writes_plan(call: JsonObject, project_folder: Path, context_names: set[str]) -> bool:
    """Say whether a call only writes a plan, in the folder that Gemini CLI keeps for those."""
    if gemini_policy.kind_of(gemini_policy.tool_of(call)) is not Tool.EDIT:
        return False
    paths = [places.follow(Path(place["path"]))[0] for place in call.get("locations") or []]
    if len(paths) != 1 or paths[0].name.lower() in map(str.lower, context_names):
        return False
    return paths[0].match("plans/*.md") and paths[0].parents[2] == project_folder.resolve()


def _address_in(title: str) -> str:
    """Return the one address that the policy lets a fetch have, unless the title cuts its host."""
    address = _ADDRESS.search(title.removesuffix('"'))
    if not address or (address[1].endswith("...") and "/" not in address[1]):
        return ""
    return address[0]
