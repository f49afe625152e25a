"""The tools that put work on the board."""

from typing import Any, TypeVar

from tasuki.domain import fields
from tasuki.domain.immutable import immutable
from tasuki.domain.task_input import RefersTo, TaskInput, Use, options_for
from tasuki.domain.tool_schemas import about
from tasuki.mcp import images
from tasuki.mcp.person_tools.arguments import AGENT, DEFAULT_WAIT_SECONDS, IMAGE, REPO, TIMEOUT
from tasuki.mcp.person_tools.call import Call, Tool
from tasuki.services import new_tasks, workflows
from tasuki.workflows.until import Until

T = TypeVar("T")

_ATTACH = f"Screenshots for the agents to see. Each is the path of {IMAGE}."


def _with_task_options(cls: type[T]) -> type[T]:
    """Give a class a field for each option of `TaskInput` that MCP offers."""
    for declared in options_for(Use.MCP):
        field_type = declared.type
        if declared.option.refers_to is RefersTo.TASK:
            field_type = int
        if declared.repeatable:
            field_type = tuple[field_type, ...]  # type: ignore[valid-type]
        cls.__annotations__[declared.name] = field_type
        setattr(cls, declared.name, about(declared.option.help_for(Use.MCP), declared.default))
    return cls


@immutable
class Orchestrate:
    """Have other agents plan, explore and implement a goal in a worktree. It then stops for the
    person's decision.
    """

    goal: str = about("In the person's own words and language.")
    body: str | None = about(
        "What the agents need to know from this conversation: they do not see it.", None
    )
    repo: str | None = about(REPO, None)
    agent: str | None = about(AGENT, None)
    best_of: int | None = about(
        "Let this many candidates implement it, if the person asks. `agent` may then be a list "
        'such as "claude,codex".',
        None,
    )
    approve_plan: bool = about("Also stop after the plan.", False)
    until: Until | None = about(
        "Go on without stopping until this is done. Give it only if the person asks for that.", None
    )
    reviewer: str | None = about("A profile that reviews the work, if the person asks.", None)
    base: str | None = about(
        "A branch, tag or commit to start from, if the person names one.", None
    )
    after: int | None = about("A goal to stack this one on, if the person asks.", None)
    branch: str | None = about("A name for the new branch, if the person gives one.", None)
    here: bool = about(
        "Work in the checkout itself, with its uncommitted changes, if the person asks.", False
    )
    sandbox: bool | None = about(
        "false runs it outside the sandbox. Give that only if the person asks for it.", None
    )
    attach: tuple[str, ...] = about(_ATTACH, ())
    timeout: int = about(TIMEOUT, DEFAULT_WAIT_SECONDS)


def orchestrate(call: Call, given: Orchestrate) -> Any:
    task_input = TaskInput(
        given.goal,
        given.body or "",
        repo=given.repo or None,
        reviewer=given.reviewer or None,
        after=(str(given.after),) if given.after else (),
        sandbox=given.sandbox,
    )
    root_id = workflows.start(
        call.board,
        call.builder,
        "orchestrate",
        task_input,
        agent=given.agent or None,
        best_of=given.best_of or None,
        approve_plan=given.approve_plan,
        until=given.until,
        base=given.base,
        branch=given.branch,
        here=given.here,
        uploads=images.read(call.board, given.attach),
    )
    return call.wait_and_report(root_id, given.timeout)


@immutable
@_with_task_options
class Add:
    """Put one task on the board, and start it if it has a profile."""

    title: str
    attach: tuple[str, ...] = about(_ATTACH, ())


def add(call: Call, given: Add) -> Any:
    # Models often send an empty text for an option that they do not mean to give.
    options = {name: value for name, value in vars(given).items() if value or value is False}
    task_input = fields.read(TaskInput, options | {"title": given.title, "attach": ()})
    uploads = images.read(call.board, given.attach)
    task_id = new_tasks.add(call.board, call.builder, task_input, uploads=uploads)
    return call.wait_and_report(task_id, 0)


TOOLS = {
    "orchestrate": Tool(Orchestrate, orchestrate),
    "add": Tool(Add, add),
}
