"""Briefs the agent or command, gives it its line to the board, and lets its runner drive it."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasuki import runners
from tasuki.board.views import Dossier
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.profiles import COMMAND, Profile, key
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import clip, one_line
from tasuki.host import environment
from tasuki.host.processes import TASUKI
from tasuki.runners.protocol import Forgotten, Runner, Turn
from tasuki.tools import line, skills
from tasuki.tools.briefing import briefing
from tasuki.worker import permits
from tasuki.worker.setting import Setting

if TYPE_CHECKING:
    from tasuki.tools.toolbox import Toolbox

REMINDER = """\
You stopped without handing anything off, so nobody will see your work. If the task is done, call the tasuki tool \
`complete` now, with your result (or `delegate`, if that is your part). If you need a person, call `block`. \
Otherwise, finish the task first.
"""


def open_line(here: Setting) -> None:
    """Most commands never call, so what answers them is loaded on demand."""

    @cache
    def toolbox() -> "Toolbox":
        from tasuki.tools.toolbox import Toolbox

        shared = (here.board, here.job, here.run.id, here.workplace.path, here.mask)
        return Toolbox(*shared, lambda name: here.catalog.profile(name), partial(_roster, here), here.journal.progress)

    def handle(name: str, arguments: Any) -> Any:
        here.journal.alive()
        if name == line.NEWS:
            return toolbox().news()
        return toolbox().describe() if name == line.DESCRIBE else toolbox().call(name, arguments)

    line.serve(here.folder / "socket", handle)


def drive(here: Setting) -> Ending:
    name = here.run.runner or COMMAND
    runner = runners.load(name)
    turn = _turn(here, runner)
    if name == COMMAND:
        here.supervisor.check()
        return runner.run(turn, here.journal)
    if not runners.locate(name, turn.env["PATH"]):
        raise ProgramFailed(f"{runners.not_installed(name)} Then retry.")
    permits.require_trust(here, runner)
    ending = _agent_turn(here, runner, turn)
    journal = here.journal
    if ending.outcome is Outcome.UNREPORTED and journal.conversation_id and not here.board.run(here.run.id).verdict:
        journal.entry(Speaker.TASUKI, "The agent stopped without a verdict, and is reminded once.")
        (reminder := here.folder / "reminder.md").write_text(REMINDER)
        paid = turn.paid * (journal.conversation_id == turn.conversation) + (journal.spent.cost_usd or 0)
        with suppress(Forgotten):  # a reminder alone would mean nothing to a new conversation
            again = _play(here, runner, replace(turn, prompt=reminder, conversation=journal.conversation_id, paid=paid))
            # Its first message holds the work; the second tends to be an apology.
            said = "\n\n".join(dict.fromkeys(filter(None, [ending.summary, again.summary])))
            ending = replace(again, summary=said, error=again.error or ending.error)
    return ending


def _agent_turn(here: Setting, runner: Runner, turn: Turn) -> Ending:
    try:
        return _play(here, runner, turn)
    except Forgotten as cause:
        here.journal.entry(Speaker.TASUKI, f"The earlier conversation cannot be resumed, so a new one starts. {cause}")
        return _play(here, runner, replace(turn, conversation=None, paid=0))


def _play(here: Setting, runner: Runner, turn: Turn) -> Ending:
    here.supervisor.check()
    here.journal.next_turn()
    cap, left = here.board.budget_left(here.job.task.id)
    if left <= 0:
        return Ending(Outcome.CAPPED, cap=cap)
    here.supervisor.agent_at_work = True
    try:
        ending = runner.run(replace(turn, budget=left), here.journal)
    finally:
        here.supervisor.agent_at_work = False
    return replace(ending, cap=cap) if ending.outcome is Outcome.CAPPED else ending


def _turn(here: Setting, runner: Runner) -> Turn:
    board, job, run = here.board, here.job, here.run
    profile = (job.profile or Profile(COMMAND, runner=COMMAND)).on(run.runner or COMMAND)
    dossier = board.dossier(job.task.id)
    given = _hand_over(here, dossier)
    prompt, routes = here.folder / "briefing.md", job.task.orders.triage or job.task.orders.fan_out
    prompt.write_text(briefing(board, here.workplace, given, _roster(here) if routes else ""), "utf-8")
    model = (run.runner == job.task.runner and job.task.orders.model) or profile.model
    checkout = None if run.runner in (None, COMMAND) else permits.checkout_of(here)
    own = runners.variables(runner, os.environ, model, checkout) | environment.only(os.environ, profile.env)
    env = own | here.env | {"TASUKI_BRIEFING": str(prompt), line.SOCKET: str(here.folder / "socket")}
    rights = permits.rights_of(here, profile, given)
    same_role = [other for other in dossier.runs if (other.runner, other.profile) == (run.runner, run.profile)]
    conversation = next((other.conversation for other in reversed(same_role) if other.conversation), None)
    return Turn(
        prompt=prompt,
        workspace=here.workplace.path,
        folder=here.folder,
        env=env,
        limits=board.limits,
        rights=rights,
        permit=partial(permits.permit, here, rights),
        board_server=(*TASUKI, "mcp"),
        board_env=environment.only(env, ["TASUKI_*"]),
        command=job.task.orders.command or profile.command,
        model=model,
        conversation=conversation,
        paid=sum(other.cost_usd or 0 for other in same_role if conversation and other.conversation == conversation),
        budget=0,
        checkout=checkout,
        subfolder=job.origin.folder,
    )


def _roster(here: Setting) -> str:
    names = [key(name) for name in here.job.task.orders.fan_out] or list(here.catalog.profiles)
    found = [(name, here.catalog.profiles[name].item) for name in names if name in here.catalog.profiles]
    lines = (
        f"- {name} ({profile.access}): {one_line(profile.description, 160)}"
        for name, profile in found
        if isinstance(profile, Profile)
    )
    return clip("\n".join(lines), 12_000, "`tasuki profiles` lists them all")


def _hand_over(here: Setting, dossier: Dossier) -> Path:
    """Copies of the attachments and skills, in a folder that the agent may read."""
    (given := here.folder / "given").mkdir(exist_ok=True)
    for file in dossier.attachments:
        (given / str(file.task)).mkdir(exist_ok=True)
        (given / str(file.task) / file.name).write_bytes(here.board.content(file.id))
    for skill in here.job.skills:
        skills.copy(skill, given, here.board.limits)
    return given
