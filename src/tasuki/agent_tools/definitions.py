"""The board tools: their names, what they are for, and their arguments.

Each tool is a class. Agents read its docstring, and the texts given to `about`, word for word.
"""

from dataclasses import field
from enum import StrEnum
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending
from tasuki.domain.sandbox import MOST_OFFERED, SandboxAccess
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tool_schemas import about

_MAX_CHOICES = 20


class Part(StrEnum):
    """The texts of a task that `show` can return in full."""

    BODY = "body"
    REPORT = "report"
    COMMENTS = "comments"
    LOG = "log"


@immutable
class Show:
    """Read a task: its state, comments and handoffs.
    Long texts are cut; ask for a part to page through one.
    """

    id: int | None = about("Default: your own task.", None)
    part: Part | None = about("One text in full, a page at a time.", None)
    offset: int = about("Where the page starts, in characters.", 0)


@immutable
class List:
    """List tasks on the board, unfinished ones first."""

    status: tuple[Status, ...] = ()
    to: str | None = about("Only this profile's.", None)
    search: str | None = about("Words in the title or body.", None)
    limit: int = 50


@immutable
class Comment:
    """Leave a note on a task, for people and for later runs."""

    text: str
    id: int | None = about("Default: your own task.", None)


@immutable
class Progress:
    """Say in one line what you are doing now. It is shown to the person who waits."""

    text: str


@immutable
class Attach:
    """Keep a file from your workspace on your task. Tasks that come after it get a copy."""

    path: str


@immutable
class Subtask:
    title: str
    to: str = about("The profile that does it.")
    body: str = about("All that it needs to know: it does not see this conversation.", "")
    key: str | None = about("A short name, for others to come after it.", None)
    after: tuple[str, ...] = about("The keys of those whose handoffs and code it needs.", ())


@immutable
class Sharpen:
    """Where one profile can do all of this idea: rewrite it as a clear task, give it to that
    profile, and stop.
    """

    title: str
    body: str = about("The goal, its bounds, and how to tell that it is done.")
    to: str = about("The profile that does it.")


@immutable
class Create:
    """Add a follow-up task, without waiting for it.
    It costs the person money, so only where your task calls for it.
    """

    title: str
    body: str = about("All that it needs to know: it does not see this conversation.", "")
    to: str | None = about("The profile that does it. Without one it waits for a person.", None)
    after: tuple[int, ...] = about("Tasks that must be done first.", ())
    key: str | None = about("Creating the same key again returns the same task.", None)


@immutable
class Delegate:
    """Hand parts of your task to other profiles, then stop.
    You resume with their handoffs and their code.
    """

    summary: str = about("Where you are, and what you will do with the results.")
    tasks: tuple[Subtask, ...] = about(
        "They run in parallel, except as `after` says. All are created, or none."
    )


@immutable
class Remember:
    """Keep a note for your later tasks in this repository: a lasting fact, preference or lesson.
    Never a secret.
    """

    text: str = about("One fact, which makes sense on its own weeks from now. Not a log.")
    replaces: int | None = about("The id of a note that this one corrects.", None)


@immutable
class Recall:
    """Search your notes from earlier tasks, in English or Japanese."""

    query: str = about("Words to look for. Without any: the latest notes.", "")


@immutable
class Complete:
    """Hand off your finished work, then stop. Call it once, as your last action."""

    summary: str = about("The result, in a few sentences.")
    report: str = about("The full result in Markdown, where there is more to say.", "")
    metadata: dict[str, Any] = field(
        default_factory=dict, metadata={"description": "Facts for programs to read."}
    )


@immutable
class Block:
    """Ask the person a question that you cannot go on without, then stop.
    You are started again with the answer.
    """

    question: str = about("It must make sense to someone who has not seen this conversation.")
    choices: tuple[str, ...] = about("Short answers to offer.", ())
    hosts: tuple[str, ...] = about("Hosts that you need and the sandbox refuses.", ())
    read: tuple[str, ...] = about("Full paths outside the sandbox that you need to read.", ())
    write: tuple[str, ...] = about("Full paths outside it that you need to change.", ())
    ports: tuple[int, ...] = about("Ports of the person's own services on localhost.", ())


@immutable
class RequestChanges:
    """Send the work back to the step that made it, then stop."""

    reason: str = about("What has to change, and why.")
    report: str = about("The details in Markdown.", "")
    to: str | None = about("An earlier step, if the fault is not the usual one's.", None)


TOOLS: dict[str, type[Any]] = {
    "show": Show,
    "list": List,
    "comment": Comment,
    "progress": Progress,
    "attach": Attach,
    "create": Create,
    "delegate": Delegate,
    "sharpen": Sharpen,
    "remember": Remember,
    "recall": Recall,
    "complete": Complete,
    "block": Block,
    "request_changes": RequestChanges,
}


def verdict_of(call: Complete | Block | RequestChanges) -> Ending:
    """Return the verdict that a call of one of these tools gives."""
    match call:
        case Complete():
            return Ending(Outcome.COMPLETED, call.summary, call.metadata, call.report)
        case Block():
            return Ending(
                Outcome.BLOCKED,
                call.question,
                choices=call.choices[:_MAX_CHOICES],
                access=_requested_access(call),
            )
        case RequestChanges():
            return Ending(
                Outcome.CHANGES_REQUESTED,
                call.reason,
                report=call.report,
                facts=RunFacts(to=call.to or None),
            )


def _requested_access(call: Block) -> tuple[SandboxAccess, ...] | None:
    if not (call.hosts or call.read or call.write or call.ports):
        return None

    from tasuki.domain.sandbox_targets import parse_access

    access = parse_access(hosts=call.hosts, read=call.read, write=call.write, ports=call.ports)
    if len(access) > MOST_OFFERED:
        raise Invalid("sandbox_grants.too_many", most=MOST_OFFERED)
    return tuple(access)
