"""Briefs the agent or command, gives it its line to the board, and lets its runner drive it."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasuki import runners
from tasuki.agent_tools import skills, socket
from tasuki.agent_tools.briefing import briefing
from tasuki.board.budgets import budget_left
from tasuki.board.read.briefing_data import BriefingData, get_briefing_data
from tasuki.board.read.records import get_attachment_content
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.profiles import COMMAND, Profile, key
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import clip, one_line
from tasuki.host import environment
from tasuki.host.processes import TASUKI
from tasuki.runners.protocol import Forgotten, Runner, Turn
from tasuki.worker import permissions
from tasuki.worker.context import RunContext

if TYPE_CHECKING:
    from tasuki.agent_tools.handlers import ToolHandlers

REMINDER = """\
You stopped without handing anything off, so nobody will see your work. If the task is done, call the tasuki tool \
`complete` now, with your result (or `delegate`, if that is your part). If you need a person, call `block`. \
Otherwise, finish the task first.
"""


def open_line(ctx: RunContext) -> None:
    """Most commands never call, so what answers them is loaded on demand."""

    @cache
    def handlers() -> "ToolHandlers":
        from tasuki.agent_tools.handlers import ToolHandlers

        shared = (ctx.board, ctx.job, ctx.run.id, ctx.workspace.path, ctx.mask)
        return ToolHandlers(
            *shared,
            lambda name: ctx.catalog.profile(name),
            partial(_roster, ctx),
            ctx.transcript.progress,
        )

    def handle(name: str, arguments: Any) -> Any:
        ctx.transcript.alive()
        if name == socket.NEWS:
            return handlers().news()
        return (
            handlers().describe() if name == socket.DESCRIBE else handlers().call(name, arguments)
        )

    socket.serve(ctx.folder / "socket", handle)


def drive(ctx: RunContext) -> Ending:
    name = ctx.run.runner or COMMAND
    runner = runners.load(name)
    turn = _turn(ctx, runner)
    if name == COMMAND:
        ctx.supervisor.check()
        return runner.run(turn, ctx.transcript)
    if not runners.locate(name, turn.env["PATH"]):
        raise ProgramFailed(f"{runners.not_installed(name)} Then retry.")
    permissions.require_trust(ctx, runner)
    ending = _agent_turn(ctx, runner, turn)
    transcript = ctx.transcript
    if (
        ending.outcome is Outcome.UNREPORTED
        and transcript.conversation_id
        and not ctx.board.run(ctx.run.id).verdict
    ):
        transcript.entry(
            Speaker.TASUKI, "The agent stopped without a verdict, and is reminded once."
        )
        (reminder := ctx.folder / "reminder.md").write_text(REMINDER)
        paid = turn.paid * (transcript.conversation_id == turn.conversation) + (
            transcript.spent.cost_usd or 0
        )
        with suppress(Forgotten):  # a reminder alone would mean nothing to a new conversation
            again = _play(
                ctx,
                runner,
                replace(turn, prompt=reminder, conversation=transcript.conversation_id, paid=paid),
            )
            # Its first message holds the work; the second tends to be an apology.
            said = "\n\n".join(dict.fromkeys(filter(None, [ending.summary, again.summary])))
            ending = replace(again, summary=said, error=again.error or ending.error)
    return ending


def _agent_turn(ctx: RunContext, runner: Runner, turn: Turn) -> Ending:
    try:
        return _play(ctx, runner, turn)
    except Forgotten as cause:
        ctx.transcript.entry(
            Speaker.TASUKI,
            f"The earlier conversation cannot be resumed, so a new one starts. {cause}",
        )
        return _play(ctx, runner, replace(turn, conversation=None, paid=0))


def _play(ctx: RunContext, runner: Runner, turn: Turn) -> Ending:
    ctx.supervisor.check()
    ctx.transcript.next_turn()
    cap, left = budget_left(ctx.board, ctx.job.task.id)
    if left <= 0:
        return Ending(Outcome.CAPPED, cap=cap)
    ctx.supervisor.agent_at_work = True
    try:
        ending = runner.run(replace(turn, budget=left), ctx.transcript)
    finally:
        ctx.supervisor.agent_at_work = False
    return replace(ending, cap=cap) if ending.outcome is Outcome.CAPPED else ending


def _turn(ctx: RunContext, runner: Runner) -> Turn:
    board, job, run = ctx.board, ctx.job, ctx.run
    profile = (job.profile or Profile(COMMAND, runner=COMMAND)).on(run.runner or COMMAND)
    briefing_data = get_briefing_data(board, job.task.id)
    given = _hand_over(ctx, briefing_data)
    prompt, routes = ctx.folder / "briefing.md", job.task.rules.must_delegate
    prompt.write_text(
        briefing(board, ctx.workspace, given, _roster(ctx) if routes else ""), "utf-8"
    )
    model = (run.runner == job.task.runner and job.task.config.model) or profile.model
    checkout = None if run.runner in (None, COMMAND) else permissions.checkout_of(ctx)
    own = runners.variables(runner, os.environ, model, checkout) | environment.only(
        os.environ, profile.env
    )
    env = (
        own | ctx.env | {"TASUKI_BRIEFING": str(prompt), socket.SOCKET: str(ctx.folder / "socket")}
    )
    rights = permissions.rights_of(ctx, profile, given)
    same_role = [
        other
        for other in briefing_data.runs
        if (other.runner, other.profile) == (run.runner, run.profile)
    ]
    conversation = next(
        (other.conversation for other in reversed(same_role) if other.conversation), None
    )
    return Turn(
        prompt=prompt,
        workspace=ctx.workspace.path,
        folder=ctx.folder,
        env=env,
        limits=board.limits,
        rights=rights,
        permit=partial(permissions.permit, ctx, rights),
        board_server=(*TASUKI, "mcp"),
        board_env=environment.only(env, ["TASUKI_*"]),
        command=job.task.config.command or profile.command,
        model=model,
        conversation=conversation,
        paid=sum(
            other.cost_usd or 0
            for other in same_role
            if conversation and other.conversation == conversation
        ),
        budget=0,
        checkout=checkout,
        sandbox=ctx.workspace.sandbox,
        subfolder=job.project.folder,
    )


def _roster(ctx: RunContext) -> str:
    names = [key(name) for name in ctx.job.task.config.fan_out] or list(ctx.catalog.profiles)
    found = [
        (name, ctx.catalog.profiles[name].item) for name in names if name in ctx.catalog.profiles
    ]
    lines = (
        f"- {name} ({profile.access}): {one_line(profile.description, 160)}"
        for name, profile in found
        if isinstance(profile, Profile)
    )
    return clip("\n".join(lines), 12_000, "`tasuki profiles` lists them all")


def _hand_over(ctx: RunContext, briefing_data: BriefingData) -> Path:
    """Copies of the attachments and skills, in a folder that the agent may read."""
    (given := ctx.folder / "given").mkdir(exist_ok=True)
    for file in briefing_data.attachments:
        (given / str(file.task)).mkdir(exist_ok=True)
        (given / str(file.task) / file.name).write_bytes(get_attachment_content(ctx.board, file.id))
    for skill in ctx.job.skills:
        skills.copy(skill, given, ctx.board.limits)
    return given
