"""Gathers what a runner needs to start a program: its briefing, rights and variables."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tasuki import runners
from tasuki.agent_loop.context_window import ContextWindow
from tasuki.agent_loop.whole_files import GOAL_HEADING
from tasuki.agent_tools import skills, socket
from tasuki.agent_tools.briefing import briefing
from tasuki.board.read.attachments import get_content
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.domain.history import Attachment
from tasuki.domain.mcp_rules import BOARD_SERVER
from tasuki.domain.messages import Message
from tasuki.domain.profiles import API, COMMAND, Profile
from tasuki.domain.runs import conversation_to_resume
from tasuki.host import environment
from tasuki.runners.protocol import BuiltIn, Runner, Turn
from tasuki.sandbox.commands import Sandbox
from tasuki.worker import board_tools, permissions, sandboxing
from tasuki.worker.context import RunContext

_BRIEFING = "briefing.md"


def first_turn(ctx: RunContext, runner: Runner) -> Turn:
    """Write the briefing, and describe the first start of the program. It has no budget yet."""
    runner_name = ctx.run.runner or COMMAND
    profile = (ctx.resolved.profile or Profile(COMMAND, runner=COMMAND)).on_runner(runner_name)
    if ctx.resolved.profile:
        ctx.inbox.leave_to_briefing()
    briefing_data = get_briefing_data(ctx.board, ctx.task.id)
    given = _copy_given_files(ctx, briefing_data.attachments)
    command = ctx.task.config.command or profile.command
    sandbox = sandboxing.for_runner(ctx, runner, command)
    asks = runner_name != COMMAND and sandboxing.asks(ctx, runner, sandbox)

    model = ctx.task.model_on(runner_name, profile)
    checkout = None
    if runner_name != COMMAND:
        checkout = permissions.checkout_of(ctx)
    of_repository = ""
    if ctx.resolved.profile:  # A profile's own command may be an agent too.
        of_repository = _read_instructions(ctx, runner)
    built_in = None
    if runner_name == API:
        built_in = _for_built_in_agent(ctx, model)
    prompt = ctx.folder / _BRIEFING
    write_briefing = partial(_write_briefing, ctx, runner, sandbox, of_repository, built_in)
    instructions = write_briefing()
    # What came meanwhile may or may not be in the briefing, and the agent must get it just once.
    while ctx.resolved.profile and ctx.inbox.leave_to_briefing():
        _copy_attachments(ctx, get_briefing_data(ctx.board, ctx.task.id).attachments)
        write_briefing()

    login = runners.variables(runner, os.environ, model, checkout)
    for_commands = environment.only(os.environ, profile.env) | ctx.env
    for_commands["TASUKI_BRIEFING"] = str(prompt)
    for_commands[socket.SOCKET] = str(ctx.folder / "socket")
    if built_in:  # It has its key already, and a profile's `env` must not give that to commands.
        for_commands.pop(built_in.model.provider.key_variable or "", None)
    env = login | for_commands

    skill_folders = sandboxing.show_skills(ctx, runner, sandbox, env)
    view = None
    if sandbox.box:
        sandboxing.give_to_commands(ctx, for_commands, without=login.keys() - ctx.env.keys())
        sandbox.box.only_for_agent = [ctx.switchboard.folder]
        view = sandbox.box.view
    sandboxing.record(ctx, runner, sandbox, env)
    rights = permissions.rights_of(ctx, profile, [given, *skill_folders], view=view, asks=asks)
    conversation, paid = conversation_to_resume(ctx.run, briefing_data.runs)
    turn = Turn(
        prompt=prompt,
        workspace=ctx.workspace.path,
        folder=ctx.folder,
        env=env,
        limits=ctx.board.limits,
        rights=rights,
        permit=partial(permissions.permit, ctx, rights),
        instructions=instructions,
        trusts=partial(_trusts, ctx),
        has_verdict=lambda: bool(ctx.board.run(ctx.run.id).verdict),
        denial_note=lambda: ctx.observations.denial_note,
        board_server=ctx.switchboard.relay_to(BOARD_SERVER),
        wait_for_tools=ctx.switchboard.wait_for_tools,
        board_env=environment.only(env, ["TASUKI_*"]),
        command=command,
        model=model,
        conversation=conversation,
        paid=paid,
        budget=0,
        checkout=checkout,
        sandbox=sandbox,
        subfolder=ctx.project.folder,
        built_in=built_in,
    )
    if not runners.steers(runner_name):
        return turn
    ctx.inbox.runner_steers = True
    return replace(turn, steering=ctx.inbox.steering, denial_note=partial(_denial_note, ctx))


def _denial_note(ctx: RunContext) -> str:
    """Return the note for a denial. The person's is also a comment, which must not follow it."""
    note = ctx.observations.denial_note
    ctx.inbox.steering.passed_on(note)
    return note


def _copy_given_files(ctx: RunContext, attachments: Sequence[Attachment]) -> Path:
    """Copy the attachments and skills into a folder that the agent may read, and return that."""
    given = ctx.given
    given.mkdir(exist_ok=True)
    _copy_attachments(ctx, attachments)
    for skill in ctx.resolved.skills:
        skills.copy(skill, given, ctx.board.limits)
    return given


def _copy_attachments(ctx: RunContext, attachments: Sequence[Attachment]) -> None:
    for attachment in attachments:
        content = get_content(ctx.board, attachment.id)
        if content is not None:  # The person may have just removed it.
            ctx.give(attachment, content)


def _read_instructions(ctx: RunContext, runner: Runner) -> str:
    from tasuki.agent_tools import instructions

    checkout = permissions.checkout_of(ctx)
    own_files = getattr(runner, "INSTRUCTIONS", ())
    return instructions.for_agent(ctx.workspace, checkout, ctx.project.folder, own_files)


def _trusts(ctx: RunContext, privilege: Message) -> bool:
    from tasuki.worker import agent_trust

    return agent_trust.trusts(ctx, privilege)


def _for_built_in_agent(ctx: RunContext, model: str | None) -> BuiltIn:
    from tasuki.config import models

    folder = ctx.board.folder
    chosen = models.choose(folder.home, model, os.environ)
    ctx.mask.learn([chosen.provider.key or ""])  # Its variable can have any name.
    conversations = folder.conversations(ctx.task.id)
    board = partial(board_tools.answer, ctx)
    return BuiltIn(chosen, folder.home, conversations, ctx.folder / _BRIEFING, board)


def _write_briefing(
    ctx: RunContext, runner: Runner, sandbox: Sandbox, instructions: str, built_in: BuiltIn | None
) -> str:
    """Write the file, and return the instructions that the runner itself gives its agent."""
    for_runner = ""
    if hasattr(runner, "INSTRUCTIONS"):  # It puts them where its program keeps its own.
        for_runner, instructions = instructions, ""
    roster = ""
    if ctx.task.rules.must_delegate:
        roster = board_tools.roster(ctx)
    place = ""
    if built_in:  # A model that knows the full path spells it out in every call, and often wrongly.
        place = "The current folder"
    written = briefing(
        ctx.board,
        ctx.workspace,
        ctx.given,
        roster,
        instructions,
        is_confined=sandboxing.holds_commands(runner, sandbox),
        proof=ctx.observations.proof,
        place=place,
    )

    room = ctx.board.limits.briefing
    if built_in:
        window = ContextWindow(built_in.model.provider.settings.context)
        if window.is_small:
            written = written.with_orders_last(GOAL_HEADING)
        for_runner, text = written.in_two_parts(min(room, window.briefing_bytes))
    else:
        text = written.text(room)
    (ctx.folder / _BRIEFING).write_text(text, "utf-8")
    return for_runner
