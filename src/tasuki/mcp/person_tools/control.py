"""The tools that steer, stop and restart work."""

from typing import Any

from tasuki.domain.immutable import immutable
from tasuki.domain.tool_schemas import about
from tasuki.mcp.person_tools.arguments import AGENT, DEFAULT_WAIT_SECONDS, TIMEOUT
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import comments, pausing, tasks


@immutable
class Comment:
    """Pass the person's words on to a task, also while it runs. With @profile at the start, that
    profile replies.
    """

    id: int
    text: str


def comment(call: Call, given: Comment) -> Any:
    reply_id = comments.add(call.board, call.builder, given.id, given.text)
    return call.wait_and_report(reply_id or given.id, 0)


@immutable
class Retry:
    """When the person asks, run a task or a workflow again that is blocked, has ended or waits for
    a quota.
    """

    id: int
    fresh: bool = about("Start a new conversation. The files are kept.", False)
    agent: str | None = about(AGENT, None)
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def retry(call: Call, given: Retry) -> Any:
    agent = given.agent or None
    for notice in tasks.retry(call.board, [given.id], fresh=given.fresh, agent=agent):
        call.builder.add_notice(notice)
    return call.wait_and_report(call.board.task(given.id).owner, given.timeout)


@immutable
class Pause:
    """When the person asks, stop a task's agents for now. Their work is kept."""

    id: int


def pause(call: Call, given: Pause) -> Any:
    for notice in pausing.pause(call.board, given.id):
        call.builder.add_notice(notice)
    return call.wait_and_report(call.board.task(given.id).owner, 0)


@immutable
class Resume:
    """When the person asks, let a paused task go on, with the comments made meanwhile."""

    id: int
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def resume(call: Call, given: Resume) -> Any:
    pausing.resume(call.board, given.id)
    return call.wait_and_report(call.board.task(given.id).owner, given.timeout)


TOOLS = {
    "comment": Tool(Comment, comment),
    "retry": Tool(Retry, retry),
    "pause": Tool(Pause, pause),
    "resume": Tool(Resume, resume),
}
