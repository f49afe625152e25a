"""Offers a person's own agent its tools, and carries out each call."""

from typing import Any

from anyio import to_thread

from tasuki.agent_tools import replies
from tasuki.domain import fields
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.messages import as_message, unknown
from tasuki.domain.tool_schemas import ToolSpec, describe_tool
from tasuki.host.folders import BoardFolder
from tasuki.mcp.person_tools import checkpoints, control, files, new_work, next_steps, reading
from tasuki.mcp.person_tools.call import Call
from tasuki.services import boards

TOOLS = {
    **new_work.TOOLS,
    **reading.TOOLS,
    **next_steps.TOOLS,
    **control.TOOLS,
    **checkpoints.TOOLS,
    **files.TOOLS,
}


class PersonTools:
    """The tools for one conversation."""

    def __init__(self, folder: BoardFolder) -> None:
        self._folder = folder
        self._relayed_runs: set[int] = set()

    def describe(self) -> list[ToolSpec]:
        return [describe_tool(name, tool.arguments) for name, tool in TOOLS.items()]

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        if name not in TOOLS:
            raise NotFound(unknown("tool", name, TOOLS))
        valid = fields.read(TOOLS[name].arguments, arguments)
        result = await to_thread.run_sync(self._carry_out, name, valid, abandon_on_cancel=True)
        if isinstance(result, str):
            return result
        return replies.to_json(result)

    def _carry_out(self, name: str, arguments: Any) -> Any:
        """Open the board for each call, since a conversation outlasts changes to the settings."""
        try:
            with boards.open_board(self._folder, create=True) as board:
                for value in vars(arguments).values():
                    if isinstance(value, str):
                        board.limits.check_text("request", value)
                return TOOLS[name].carry_out(Call(board, self._relayed_runs), arguments)
        except OSError as error:
            raise Refused(as_message(str(error))) from None
