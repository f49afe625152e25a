"""One run, from its claim to its outcome. A worker that follows a dead one joins in after `_attempt`."""

import os
import shutil
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.endings import Findings
from tasuki.domain.errors import RunEnded, StorageError, TasukiError
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.text import clip
from tasuki.host import environment, tree
from tasuki.tools.secrets import Mask
from tasuki.tools.workplace import Conflict, Workplace
from tasuki.worker import actions, checks, driving, setting
from tasuki.worker.journal import Journal
from tasuki.worker.setting import Setting
from tasuki.worker.supervisor import Stopped, Supervisor
from tasuki.workspaces import snapshots

_VANISHED = Ending(Outcome.CRASHED, error="Its worker was killed, or its machine went down.")
_RESULTS = (Outcome.COMPLETED, Outcome.CHECK_FAILED, Outcome.UNREPORTED, Outcome.CHANGES_REQUESTED)


def see_through(board: Board, run_id: int) -> None:
    tree.join(board.run(run_id).token)  # first, so that a worker that is known by its pid can also be found
    run = board.begin(run_id, os.getpid())
    job = board.job(run.task)
    mask = Mask(os.environ, environment.only(os.environ, setting.passed_on(job)))
    if job.origin.repo:
        mask.learn_files(path for pattern in (".env", *job.origin.copy) for path in Path(job.origin.repo).glob(pattern))
    journal = Journal(board, run.id, mask)
    git_env = setting.base_env(board, run, job) | environment.only(os.environ, environment.PUBLISHING)
    supervisor = Supervisor(board, run, job.task, journal)
    here = Setting(board, run, job, mask, journal, supervisor, Workplace(board, run.task, git_env))
    setting.make_folder(here.folder)
    if not run.pid and not run.verdict and not job.task.orders.suite:
        driving.open_line(here)
    with supervisor:
        ending, findings = _work(here)
    journal.flush()
    board.end(run.id, ending, findings)
    shutil.rmtree(here.folder, ignore_errors=True)
    board.folder.lock(run.token).unlink(missing_ok=True)


def _work(here: Setting) -> tuple[Ending, Findings]:
    started_from: list[object] = []

    def attempt() -> Ending:
        if here.run.pid or here.run.verdict:
            return _VANISHED
        with here.supervisor.guard():
            seen = _attempt(here, started_from)
            here.supervisor.check()
            return here.board.conclude(here.run.id, _storable(here, seen))

    ending = _safely(attempt)
    tree.end(here.run.token)
    ending = here.board.conclude(here.run.id, _storable(here, ending))
    findings = Findings()

    def save() -> Ending:
        nonlocal findings
        findings = _save(here, ending, started_from)
        return ending

    def finish() -> Ending:
        with here.supervisor.guard():
            return _finish(here, ending)

    orders = here.job.task.orders
    ending = _safely(save, ending)
    if ending.outcome is Outcome.COMPLETED and (orders.checks or orders.action):
        ending = _storable(here, _safely(finish, ending))
        ending = _safely(lambda: _saved_again(here, ending), ending)
    return _storable(here, ending), findings


def _attempt(here: Setting, started_from: list[object]) -> Ending:
    orders = here.job.task.orders
    here.workplace.open()
    if orders.suite:
        return checks.run_suite(here, orders.suite)
    if orders.action and (settled := actions.before(here, orders.action)):
        return settled
    if here.job.edits and not here.workplace.record.set_up and (failure := checks.set_up(here)):
        return Ending(Outcome.FAILED, error=f"The new worktree could not be set up.\n\n{failure}")
    if here.job.task.by_agent and here.job.edits:
        started_from.append(_state(here))
    return driving.drive(here)


def _save(here: Setting, ending: Ending, started_from: list[object]) -> Findings:
    workplace, orders = here.workplace, here.job.task.orders
    workplace.drop_stale_locks()
    text = ending.report or ending.summary
    if orders.writes and ending.outcome in _RESULTS and text and (here.run.runner or ending.report):
        if not workplace.path.exists():
            workplace.open()
        workplace.write(orders.writes, text)
    files = workplace.save()
    base = workplace.record.base
    return Findings(
        tree=files and (ending.metadata.get("tree") if orders.suite and ending.outcome is Outcome.COMPLETED else files),
        changed=started_from[0] != (files or _state(here)) if started_from else None,
        untouched=bool(files and base and files == workplace.git.tree_of(base)),
    )


def _finish(here: Setting, verdict: Ending) -> Ending:
    """The agent proposed; now Tasuki checks, and commits or publishes."""
    orders = here.job.task.orders
    here.workplace.open()
    if orders.checks and (failure := checks.run_own(here, orders.checks)):
        return replace(verdict, outcome=failure.outcome, error=failure.error)
    return actions.perform(here, orders.action, verdict) if orders.action else verdict


def _saved_again(here: Setting, ending: Ending) -> Ending:
    here.workplace.save()
    return ending


def _state(here: Setting) -> object:
    return here.workplace.files() if here.workplace.in_git else snapshots.fingerprint(here.workplace.path)


def _safely(step: Callable[[], Ending], handoff: Ending | None = None) -> Ending:
    """Whatever goes wrong becomes the run's outcome, and the handoff so far is kept."""
    try:
        return step()
    except (RunEnded, StorageError):
        raise
    except Stopped as stop:
        failure = stop.ending
    except Conflict as error:
        failure = Ending(Outcome.CONFLICT, error=str(error))
    except (TasukiError, OSError) as error:
        failure = Ending(Outcome.FAILED, error=str(error))
    except Exception:
        failure = Ending(
            Outcome.FAILED, error=f"A fault in Tasuki itself. Please report it.\n\n{traceback.format_exc()}"
        )
    return replace(handoff, outcome=failure.outcome, error=failure.error) if handoff else failure


def _storable(here: Setting, ending: Ending) -> Ending:
    limits, mask = here.board.limits, here.mask
    summary = mask(ending.summary)
    long = len(summary) > limits.summary
    return replace(
        ending,
        summary=summary[: limits.summary - 1] + "…" if long else summary,
        metadata=mask.everywhere(ending.metadata),
        report=clip(mask(ending.report) or summary * long, limits.text, log=True),
        error=ending.error and clip(mask(ending.error), 12_000, f"`tasuki logs {here.run.task}` has it all", log=True),
    )
