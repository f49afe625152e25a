"""Has a runner start the task's agent or shell command, and waits for it to end."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from tasuki import runners
from tasuki.board.budgets import budget_left
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.profiles import COMMAND
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.runners.protocol import Forgotten, Runner, Turn
from tasuki.sandbox import places
from tasuki.worker import turns
from tasuki.worker.context import RunContext

REMINDER = (
    "You stopped without handing anything off, so nobody will see your work. "
    "If the task is done, call the tasuki tool `complete` now, with your result "
    "(or `delegate`, if that is your part). If you need a person, call `block`. "
    "Otherwise, finish the task first.\n"
)


def run(ctx: RunContext) -> Ending:
    """Return how the program ended. An agent's own verdict reaches the board through its tools."""
    runner_name = ctx.run.runner or COMMAND
    runner = runners.load(runner_name)
    turn = turns.first_turn(ctx, runner)
    if runner_name == COMMAND:
        ctx.supervisor.raise_if_stopped()
        if ctx.resolved.profile:  # A profile's command may be an agent that reads its briefing.
            turn = ctx.inbox.opening(turn)
            ctx.inbox.before_start()
        return runner.run(turn, ctx.transcript)

    if not turn.built_in:
        _require_program(runner_name, turn)

    from tasuki.worker import agent_trust

    agent_trust.require_trust(ctx, runner)
    with _with_servers(ctx, turn) as turn_with_servers:
        return _converse(ctx, runner, turn_with_servers)


def _require_program(runner_name: str, turn: Turn) -> None:
    """Refuse an agent that is missing, or whose program a sandboxed command could replace."""
    program = runners.locate(runner_name, turn.env["PATH"])
    if not program:
        raise ProgramFailed("worker.agent_not_installed", advice=runners.not_installed(runner_name))
    if not turn.box:
        return

    folder = turn.box.workspace
    outside = runners.locate(runner_name, turn.box.outside(turn.env).get("PATH", ""))
    if not outside:
        raise ProgramFailed(
            "worker.agent_in_workspace", path=Path(program).resolve(), folder=folder
        )
    changeable = places.changeable_part(Path(outside), [folder])
    if changeable:
        raise ProgramFailed("worker.agent_in_workspace", path=changeable, folder=folder)
    for granted in turn.box.granted_for_writing:
        changeable = places.changeable_part(Path(outside), [granted])
        if changeable:
            raise ProgramFailed("worker.agent_in_granted_folder", path=changeable, folder=granted)


def _with_servers(ctx: RunContext, turn: Turn) -> AbstractContextManager[Turn]:
    """Look up the run's MCP servers. A run that has none loads no further code for them."""
    from tasuki.config.mcp_lookup import ServerLookup

    if not ctx.resolved.profile:
        return nullcontext(turn)
    user_folder = ctx.workspace.record.user_folder
    lookup = ServerLookup.for_task(ctx.board.folder.home, user_folder, ctx.project.repo)
    definitions = lookup.for_profile(replace(ctx.resolved.profile, runner=ctx.run.runner))
    for notice in lookup.notices:
        ctx.transcript.entry(Speaker.TASUKI, str(notice))
    if not definitions:
        return nullcontext(turn)

    from tasuki.worker import mcp_servers

    return mcp_servers.serving(ctx, turn, definitions, lookup.folder)


def _converse(ctx: RunContext, runner: Runner, turn: Turn) -> Ending:
    ending = _resume_or_start(ctx, runner, turn)
    if _needs_reminder(ctx, ending) and _may_start_again(ctx, runner, turn):
        # The reminder alone would mean nothing to a new conversation.
        with suppress(Forgotten):
            return _remind(ctx, runner, turn, ending)
    return ending


def _resume_or_start(ctx: RunContext, runner: Runner, turn: Turn) -> Ending:
    try:
        return _take_turn(ctx, runner, ctx.inbox.opening(turn))
    except Forgotten as cause:
        ctx.transcript.entry(
            Speaker.TASUKI,
            f"The earlier conversation cannot be resumed, so a new one starts. {cause}",
        )
        afresh = replace(turn, conversation=None, paid=0)
        return _take_turn(ctx, runner, ctx.inbox.opening(afresh))


def _needs_reminder(ctx: RunContext, ending: Ending) -> bool:
    if ending.outcome is not Outcome.UNREPORTED or not ctx.transcript.conversation_id:
        return False
    return not ctx.board.run(ctx.run.id).verdict


def _may_start_again(ctx: RunContext, runner: Runner, turn: Turn) -> bool:
    """The agent may have written files that its own program would act on at the next start."""
    from tasuki.worker import agent_trust

    if turn.box:
        turn.box.stop()  # This empties its /tmp, and no command can write such a file later.
    try:
        agent_trust.require_trust(ctx, runner)
    except Refused as error:
        ctx.transcript.entry(Speaker.TASUKI, f"The agent gets no reminder. {error}")
        return False
    return True


def _remind(ctx: RunContext, runner: Runner, first_turn: Turn, first_ending: Ending) -> Ending:
    """Continue the conversation once, to ask the agent for its verdict."""
    transcript = ctx.transcript
    transcript.entry(Speaker.TASUKI, "The agent gave no verdict, so Tasuki reminds it once.")
    prompt = ctx.folder / "reminder.md"
    prompt.write_text(REMINDER)

    paid = transcript.spent.cost_usd or 0
    if transcript.conversation_id == first_turn.conversation:
        paid += first_turn.paid
    turn = replace(first_turn, prompt=prompt, conversation=transcript.conversation_id, paid=paid)
    ending = _take_turn(ctx, runner, replace(turn, is_reminder=True))

    # The agent's first message holds the work. The second tends to be an apology.
    summaries = dict.fromkeys([first_ending.summary, ending.summary])
    summary = "\n\n".join(text for text in summaries if text)
    return replace(ending, summary=summary, error=ending.error or first_ending.error)


def _take_turn(ctx: RunContext, runner: Runner, turn: Turn) -> Ending:
    """Start the agent's program once, within what is left of the budget."""
    ctx.supervisor.raise_if_stopped()
    ctx.transcript.next_turn()
    cap, dollars_left = budget_left(ctx.board, ctx.task.id)
    if dollars_left <= 0:
        return Ending(Outcome.CAPPED, cap=cap)

    ctx.inbox.before_start()
    with ctx.supervisor.watching_agent():
        ending = runner.run(replace(turn, budget=dollars_left), ctx.transcript)
    if ending.outcome is Outcome.CAPPED:
        return replace(ending, cap=cap)
    return ending
