"""The tools that look at tasks, or wait for them."""

from typing import Any

from tasuki.agent_tools import definitions, replies
from tasuki.board.read.serializers import list_inbox
from tasuki.domain.immutable import immutable
from tasuki.domain.tool_schemas import about
from tasuki.mcp import person_replies
from tasuki.mcp.person_tools.arguments import DEFAULT_WAIT_SECONDS, TIMEOUT
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import task_details, task_lists

_MOST_LISTED_TASKS = 200
_INBOX_ENTRY_BYTES = 8000
_STATUS_ROW_BYTES = 3000
_STATUS_KEYS = (
    "id",
    "title",
    "group",
    "status",
    "waiting",
    "paused",
    "repo",
    "added",
    "removed",
    "pull_request",
    "landed",
    "report",
    "cost_usd",
    "fleet_tasks",
    "next",
)
_STATUS_PROOF_KEYS = ("checks", "current", "weakened")


def list_tasks(call: Call, given: definitions.List) -> Any:
    wanted = task_lists.make_filter(given.status, given.to, search=given.search)
    found, more = task_lists.find(call.board, wanted, min(given.limit, _MOST_LISTED_TASKS))
    return replies.listing(found, more)


@immutable
class Show:
    """Read a task: its state, question, comments, results and changes. Ask for a part to page
    through a long text.
    """

    id: int
    part: definitions.Part | None = about("One text in full, a page at a time.", None)
    offset: int = about("Where the page starts, in characters.", 0)


def show(call: Call, given: Show) -> Any:
    if given.part:
        return replies.page(replies.text_of(call.board, given.id, given.part), given.offset)
    results = person_replies.new_results(call.board, given.id, relayed_runs=set())
    return replies.within_budget(task_details.show(call.board, given.id) | results)


@immutable
class Inbox:
    """List the questions that wait for the person."""


def inbox(call: Call, _given: Inbox) -> Any:
    asking = list_inbox(call.board)
    entries = [replies.within_budget(task, _INBOX_ENTRY_BYTES) for task in asking]
    return replies.listing(entries, 0)


@immutable
class Wait:
    """Wait until a task is done or needs the person, or the time is up."""

    id: int
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def wait(call: Call, given: Wait) -> Any:
    return call.wait_and_report(given.id, given.timeout)


@immutable
class Status:
    """See how each goal stands, with those that need the person first."""

    all: bool = about("Also those that ended long ago.", False)


def status(call: Call, given: Status) -> Any:
    from tasuki.services.status import status

    rows, has_older = status(call.board, everything=given.all)
    return replies.listing([_brief_row(row) for row in rows], 0) | {"all_has_more": has_older}


def _brief_row(row: dict[str, Any]) -> Any:
    brief = {key: row[key] for key in _STATUS_KEYS if row[key] is not None}
    if row["proof"]:
        brief["proof"] = {key: row["proof"][key] for key in _STATUS_PROOF_KEYS}
    return replies.within_budget(brief, _STATUS_ROW_BYTES)


TOOLS = {
    "list": Tool(definitions.List, list_tasks),
    "show": Tool(Show, show),
    "inbox": Tool(Inbox, inbox),
    "wait": Tool(Wait, wait),
    "status": Tool(Status, status),
}
