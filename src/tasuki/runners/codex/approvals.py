"""Decides on what Codex asks permission for: commands, patches, MCP tools and the network."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.domain.sandbox import SandboxKind
from tasuki.runners.codex import servers
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import PathRule, table
from tasuki.runners.rights import Wish

_SYSTEM_SHELL = re.compile(r"(/usr(/local)?|/opt/homebrew)?/bin/(ba|z|da)?sh")


class Approvals:
    """Decides for one turn. `restricted` has the paths that Codex's own settings limit."""

    def __init__(self, turn: Turn, sandbox: SandboxKind, restricted: tuple[PathRule, ...]) -> None:
        self._turn = turn
        self._sandbox = sandbox
        self._restricted = restricted

    def permits_command(self, params: JsonObject) -> bool:
        network = table(params, "networkApprovalContext")
        if "host" in network:
            return self._permits(Wish(Tool.WEB, f"https://{network['host']}"))

        command = self._turn.rights.command_in(params.get("cwd"), unwrap(params.get("command")))
        by_rule = "` requires approval" in (params.get("reason") or "")  # It has no code for that.
        request = Wish(Tool.SHELL, command, by_rule)
        return self._is_reading(request) or self._permits(request)

    def permits_patch(self, paths: list[str]) -> bool:
        return all(self._permits(Wish(Tool.EDIT, self._outside_path(path))) for path in paths)

    def permits_mcp_call(self, params: JsonObject) -> bool:
        """Decide on a tool that Codex's own settings want asked about. A form gets no answer."""
        details = table(params, "_meta")
        if details.get("codex_approval_kind") != "mcp_tool_call":
            return False
        tool = f"{servers.name_of(params['serverName'])}/{details.get('tool_name')}"
        return self._turn.permit(Wish(None, tool, by_rule=True, is_given=True))

    def _permits(self, request: Wish) -> bool:
        by_rule = request.by_rule or self._turn.rights.touches(request, self._restricted)
        return self._turn.permit(replace(request, by_rule=by_rule))

    def _is_reading(self, request: Wish) -> bool:
        """Say whether a run without a shell only reads, because Codex has no other tool for that.

        In its own sandbox, Codex runs such a command without asking.
        """
        rights = self._turn.rights
        if self._sandbox is SandboxKind.AGENT or Tool.SHELL in rights.tools:
            return False
        tools = (rights.tools & {Tool.READ}) | {Tool.SHELL}
        reading = replace(rights, tools=tools, allowed=(), asks=True, restricted=self._restricted)
        return bool(reading.judge(request))

    def _outside_path(self, path: str) -> str:
        """Return where a patch's file really is. Inside the sandbox, /tmp is another folder."""
        view = self._turn.rights.view
        if not view:
            return path
        return str(view.outside_path(Path(path)) or path)


def unwrap(command: str | None) -> str:
    """Return a command without the `sh -c` that Codex puts around it."""
    with suppress(ValueError):
        match shlex.split(command or ""):
            case [shell, "-c" | "-lc", script] if _SYSTEM_SHELL.fullmatch(shell):
                return script
    return command or ""
