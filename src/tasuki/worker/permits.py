"""A run's rights, and the wait for a person when its agent wants more."""

import time
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.domain.profiles import Profile, Tool
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Kind
from tasuki.domain.text import one_line
from tasuki.runners.protocol import Runner
from tasuki.runners.rights import Rights, Wish
from tasuki.worker.setting import Setting
from tasuki.worker.supervisor import TICK, Stopped
from tasuki.workspaces import checkouts


def rights_of(here: Setting, profile: Profile, given: Path) -> Rights:
    tools, beside = profile.ceiling, here.workplace.beside
    project = [command.stem or command.shell for command in here.job.own_commands]
    return Rights(
        workspace=here.workplace.path,
        tools=tools,
        allowed=(*project, *profile.allow) if here.job.edits else (),
        denied=profile.deny,
        web=profile.web and Tool.WEB in tools,
        disposable=here.workplace.record.kind is not Kind.DIR,
        readable=(given, *([beside] if beside and beside.is_dir() else [])),
    )


def permit(here: Setting, rights: Rights, wish: Wish) -> bool:
    allowed = rights.judge(wish)
    if allowed is None:
        allowed = _ask(here, here.mask(str(wish)))
    if not allowed:
        here.journal.denied(str(wish))
    return allowed


def checkout_of(here: Setting) -> Path:
    """Return the top of the user's repository that the workspace belongs to, or else the workspace."""
    workplace = here.workplace
    if (workplace.repo.folder / ".git").exists():  # another host has only a bare repository
        return workplace.repo.folder
    if workplace.record.kind is Kind.DIR:
        return checkouts.top_of(workplace.path) or workplace.path
    return workplace.path


def require_trust(here: Setting, runner: Runner) -> None:
    from tasuki.config import trust

    folder = here.workplace.path
    owner = Path(here.workplace.record.repo or checkouts.top_of(folder) or folder)
    privileges = trust.of_agent_files(folder, runner, checkout_of(here))
    if lacking := trust.lacking(here.board.folder.home, owner, privileges):
        raise Refused(f"This needs your trust first: {'; '.join(lacking)}\nRun `tasuki trust` in {owner}, then retry.")


def _ask(here: Setting, wish: str) -> bool:
    """The agent waits a while, so that an answer costs no new start. After that the run gives up its slot."""
    board, deadline = here.board, time.monotonic() + here.board.limits.permission_wait
    with here.supervisor.patient():
        while (decision := board.permit(here.run.id, wish)) is None:
            here.journal.entry(Speaker.TASUKI, f"It waits for a person to let it {one_line(wish, 200)}")
            while board.is_asking(here.run.task):
                here.supervisor.check()
                if time.monotonic() > deadline:
                    raise Stopped(Ending(Outcome.BLOCKED, f"It stopped, to wait for leave to {wish}", unanswered=True))
                time.sleep(TICK)
    return decision
