"""Briefs the agent or command, gives it its line to the board, and lets its runner drive it."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasuki import runners
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.host import environment
from tasuki.runners.protocol import Runner, Turn
from tasuki.tools import line
from tasuki.tools.briefing import briefing
from tasuki.worker.setting import TASUKI, Setting

if TYPE_CHECKING:
    from tasuki.config.catalog import Catalog
    from tasuki.tools.toolbox import Toolbox

REMINDER = """\
You stopped without handing anything off, so nobody will see your work. If the task is done, call the tasuki tool \
`complete` now, with your result. If you need a person, call `block`. Otherwise, finish the task first.
"""


def open_line(here: Setting) -> None:
    """Most commands never call, so what answers them is loaded on demand."""

    @cache
    def catalog() -> "Catalog":
        from tasuki.config.catalog import Catalog

        return Catalog(here.board.folder.home, Path(here.job.origin.repo) if here.job.origin.repo else None)

    def roster() -> str:
        found = [item for _, item in catalog().profiles.values() if isinstance(item, Profile)]
        return "\n".join(f"- {profile.name}: {one_line(profile.description, 160)}" for profile in found[:60])

    @cache
    def toolbox() -> "Toolbox":
        from tasuki.tools.toolbox import Toolbox

        shared = (here.board, here.job, here.run.id, here.workplace.path, here.mask)
        return Toolbox(*shared, lambda name: catalog().profile(name), roster, here.journal.progress)

    def handle(name: str, arguments: Any) -> Any:
        here.journal.alive()
        if name == line.NEWS:
            return toolbox().news()
        return toolbox().describe() if name == line.DESCRIBE else toolbox().call(name, arguments)

    line.serve(here.folder / "socket", handle)


def drive(here: Setting) -> Ending:
    name = here.job.task.runner or COMMAND
    runner = runners.load(name)
    turn = _turn(here, runner)
    if name == COMMAND:
        here.supervisor.check()
        return runner.run(turn, here.journal)
    if not runners.locate(name, turn.env["PATH"]):
        raise ProgramFailed(f"{runners.not_installed(name)} Then retry.")
    ending = _agent_turn(here, runner, turn)
    if (
        ending.outcome is Outcome.UNREPORTED
        and here.journal.conversation_id
        and not here.board.run(here.run.id).verdict
    ):
        here.journal.entry(Speaker.TASUKI, "The agent stopped without a verdict, and is reminded once.")
        (reminder := here.folder / "reminder.md").write_text(REMINDER)
        again = _agent_turn(here, runner, replace(turn, prompt=reminder, conversation=here.journal.conversation_id))
        # Its first message holds the work; the second tends to be an apology.
        said = "\n\n".join(dict.fromkeys(filter(None, [ending.summary, again.summary])))
        ending = replace(again, summary=said, error=again.error or ending.error)
    return ending


def _agent_turn(here: Setting, runner: Runner, turn: Turn) -> Ending:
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
    board, job, profile = here.board, here.job, here.job.profile
    dossier = board.dossier(job.task.id)
    attachments = here.folder / "attachments"
    attachments.mkdir(exist_ok=True)
    for file in dossier.attachments:
        (attachments / str(file.task)).mkdir(exist_ok=True)
        (attachments / str(file.task) / file.name).write_bytes(board.content(file.id))
    prompt = here.folder / "briefing.md"
    prompt.write_text(briefing(board, here.workplace, attachments), "utf-8")
    own = environment.only(os.environ, [*runner.VARIABLES, *(profile.env if profile else ())])
    same_role = [run for run in dossier.runs if (run.runner, run.profile) == (here.run.runner, here.run.profile)]
    return Turn(
        prompt=prompt,
        workspace=here.workplace.path,
        folder=here.folder,
        attachments=attachments,
        env=own | here.env | {"TASUKI_BRIEFING": str(prompt), line.SOCKET: str(here.folder / "socket")},
        limits=board.limits,
        edits=job.edits,
        allowed=[*(command.stem or command.shell for command in job.own_commands), *(profile.allow if profile else ())],
        board_server=(*TASUKI, "mcp"),
        command=job.task.orders.command or (profile.command if profile else None),
        model=job.task.orders.model or (profile.model if profile else None),
        conversation=next((run.conversation for run in reversed(same_role) if run.conversation), None),
        budget=0,
    )
