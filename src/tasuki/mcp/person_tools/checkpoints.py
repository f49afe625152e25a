"""The tools that compare a task's checkpoints, go back to one, and edit its plan."""

from typing import Any

from tasuki.agent_tools import replies
from tasuki.domain.immutable import immutable
from tasuki.domain.tool_schemas import about
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import reports, rewind

_CHECKPOINT_KEYS = ("id", "label", "added", "removed", "current", "abandoned")


@immutable
class Checkpoints:
    """List the points that a task's work can be rewound to, the latest first."""

    id: int


def list_checkpoints(call: Call, given: Checkpoints) -> Any:
    checkpoints = rewind.list_checkpoints(call.board, given.id)
    entries = [{key: one[key] for key in _CHECKPOINT_KEYS} for one in reversed(checkpoints)]
    return replies.listing(entries, 0, "checkpoints")


@immutable
class Diff:
    """Read the diff between two of a task's checkpoints, a page at a time."""

    id: int
    old: str | None = about("A checkpoint's id. Default: the start.", None)
    new: str | None = about("A checkpoint's id. Default: the files as they are now.", None)
    offset: int = about("Where the page starts, in characters.", 0)


def diff(call: Call, given: Diff) -> Any:
    patch = rewind.diff(call.board, given.id, given.old or None, given.new or None, "--patch")
    return {"diff": replies.page(patch.decode(errors="replace"), given.offset)}


@immutable
class Rewind:
    """When the person asks, bring back the files and conversations of a checkpoint. Running work
    is paused. A rewind to the reply's `undo` takes it back.
    """

    id: int
    to: str = about("A checkpoint's id.")


def rewind_task(call: Call, given: Rewind) -> Any:
    return replies.within_budget(rewind.rewind(call.board, given.id, given.to).to_json())


@immutable
class EditReport:
    """When the person asks, replace a step's report, such as the plan, while the work is stopped.
    Read it with show first. The history keeps both versions.
    """

    id: int = about("The step, not its workflow.")
    text: str = about("The whole new text.")


def edit_report(call: Call, given: EditReport) -> Any:
    reports.edit(call.board, given.id, given.text)
    return call.wait_and_report(call.board.task(given.id).owner, 0)


TOOLS = {
    "checkpoints": Tool(Checkpoints, list_checkpoints),
    "diff": Tool(Diff, diff),
    "rewind": Tool(Rewind, rewind_task),
    "edit_report": Tool(EditReport, edit_report),
}
