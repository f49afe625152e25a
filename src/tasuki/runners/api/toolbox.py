"""Chooses the tools that the model is shown, and carries out its calls.

Every request pays for every listed tool, and a weak model chooses badly among many. So a tool that
the run is unlikely to need is only named, and is reached through `other_tool`.
"""

import json
import re
from contextlib import ExitStack
from typing import Any

from tasuki.agent_loop import messages, whole_files
from tasuki.agent_loop.context_window import ContextWindow
from tasuki.agent_loop.messages import Call, Result
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import unknown
from tasuki.domain.text import clip, one_line, size
from tasuki.domain.tool_schemas import ToolSpec, describe_tool
from tasuki.runners.api.tools import definitions, mcp_tools
from tasuki.runners.api.tools.output import Handler, Output, as_json
from tasuki.runners.api.tools.workspace import WorkspaceTools
from tasuki.runners.protocol import Observer, Turn

_OTHER_TOOL = "other_tool"
_VERDICTS = ("complete", "block", "request_changes", "sharpen")
_NOT_AN_OBJECT = (
    "The arguments are not a valid JSON object. If they were too long, do less at once."
)


@immutable
class OtherTool:
    """Call one of the tools below. Without `arguments`, it returns that tool's description."""

    name: str
    arguments: dict[str, Any] | None = None


class Toolbox:
    def __init__(
        self, turn: Turn, observer: Observer, stack: ExitStack, briefing: str, window: ContextWindow
    ) -> None:
        """`stack` holds the connections to the MCP servers."""
        self._turn = turn
        self._observer = observer
        own = WorkspaceTools(turn, briefing, is_weak=window.is_small).handlers()
        told = turn.instructions + briefing
        board = mcp_tools.board_tools(turn, with_roster=_is_needed("delegate", told))
        self._servers = mcp_tools.connect(turn, observer, stack)
        third_party = [handler for server in self._servers for handler in server.handlers]
        self._handlers = {handler.name: handler for handler in [*third_party, *board, *own]}

        listed = [*own, *(handler for handler in board if _is_needed(handler.name, told))]
        if size(json.dumps([one.spec for one in third_party])) <= window.further_tools_bytes:
            listed += third_party
        self.listed = [handler.spec for handler in listed]

        others = [handler for handler in self._handlers.values() if handler not in listed]
        if others:
            self.listed.append(_other_tool(others, window.further_tools_bytes))

    def instructions(self, room: int) -> str:
        """Return what the MCP servers say about their own use."""
        return clip(
            "\n\n".join(one.instructions for one in self._servers if one.instructions), room
        )

    def carry_out(self, call: Call, room: int) -> Result:
        """Return the result of a call in at most `room` bytes. A wrong call gets an explanation."""
        output = self._output_of(call["name"], call["arguments"], room)
        text = clip(output.text, room, "ask for less at once") or "(no output)"
        result = messages.result(call, text, is_error=output.is_error)
        result["images"] = as_json(output.images)
        return result

    def _output_of(self, name: str, arguments: Any, room: int) -> Output:
        if name == _OTHER_TOOL:
            return self._output_of_other(arguments, room)
        handler = self._handlers.get(name)
        if not handler:
            return self._no_such_tool(name)

        problem = _NOT_AN_OBJECT
        if isinstance(arguments, dict) and whole_files.LATER in arguments.values():
            problem = "Give the real text now."  # The model has imitated an earlier `write`.
        elif isinstance(arguments, dict):
            try:
                return handler.run(arguments, room)
            except Invalid as error:
                problem = str(error)
            except ProgramFailed as error:
                if error.message.code.startswith("sandbox."):
                    raise
                return Output(str(error), is_error=True)
        return Output(f"{problem} The tool is {_signature(handler.spec)}.", is_error=True)

    def _output_of_other(self, arguments: Any, room: int) -> Output:
        try:
            call = fields.read(OtherTool, arguments)
        except Invalid as error:
            return Output(f"{error} The tool is {_OTHER_TOOL}(name, arguments?).", is_error=True)
        if call.name not in self._handlers:
            return self._no_such_tool(call.name)
        if call.arguments is None:
            return Output(json.dumps(self._whole_spec(call.name), ensure_ascii=False))
        return self._output_of(call.name, call.arguments, room)

    def _whole_spec(self, name: str) -> ToolSpec:
        if name != "delegate":
            return self._handlers[name].spec
        board = mcp_tools.board_tools(self._turn, with_roster=True)
        return next(handler.spec for handler in board if handler.name == name)

    def _no_such_tool(self, name: str) -> Output:
        if name in definitions.TOOLS:
            self._observer.denied(f"use the tool {name}")
        return Output(str(unknown("tool", name, self._handlers)), is_error=True)


def _is_needed(name: str, told: str) -> bool:
    """Say whether a board tool ends a run, or is one that the briefing tells the model to use."""
    return name in _VERDICTS or bool(re.search(rf"`{name}`|\b{name} tool\b", told))


def _other_tool(others: list[Handler], room: int) -> ToolSpec:
    """Describe each tool by its first sentence, or only name it if there is no room for that."""
    lines = []
    for handler in others:
        purpose = re.split(r"[.:,] ", one_line(handler.spec["description"], 80))[0]
        lines.append(f"{handler.name}: {purpose}")
    listing = "\n".join(lines)
    if size(listing) > room:
        listing = clip(", ".join(handler.name for handler in others), room)
    return describe_tool(_OTHER_TOOL, OtherTool, f"\n{listing}")


def _signature(spec: ToolSpec) -> str:
    """Return a line such as `read(path, line?)`."""
    schema = spec["inputSchema"]
    names = list(schema.get("required", []))
    names += [f"{name}?" for name in schema.get("properties", {}) if name not in names]
    return f"{spec['name']}({', '.join(names)})"
