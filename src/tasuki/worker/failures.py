"""Turns whatever goes wrong in a run into the run's outcome."""

import logging
from collections.abc import Callable
from dataclasses import replace

from tasuki.domain.errors import ProgramKilled, RunEnded, TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.worker.context import RunContext
from tasuki.worker.supervisor import Stopped
from tasuki.workspaces.merge import Conflict

_TRIES_WHEN_KILLED = 3

log = logging.getLogger(__name__)


def ends_the_worker(error: Exception) -> bool:
    """Say whether the run has an outcome already, or Tasuki's files have been replaced."""
    if isinstance(error, ImportError):
        return _importing_package(error) == "tasuki"
    return isinstance(error, RunEnded)


def _importing_package(error: ImportError) -> str:
    """Return the package whose import failed, which may be another package's runner."""
    import traceback

    frames = traceback.walk_tb(error.__traceback__)
    packages = [str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in frames]
    return next(package for package in reversed(packages) if package != "importlib")


def log_fault(run_id: int, error: Exception) -> None:
    """Log where an unexpected error was raised. Its text is left out, as it may hold a secret."""
    import traceback

    stack = "".join(traceback.format_tb(error.__traceback__))
    log.error("Traceback:\n%sRun %s: met an unexpected %s.", stack, run_id, type(error).__name__)


def ending_for(ctx: RunContext, error: Exception) -> Ending:
    """Return the ending that the exception which is being handled stands for."""
    if isinstance(error, Stopped | Conflict):
        return error.ending
    if isinstance(error, ProgramKilled):
        return Ending(Outcome.CRASHED, error=error.message)
    if isinstance(error, TasukiError):
        return Ending(Outcome.FAILED, error=error.message)
    if isinstance(error, OSError):
        return Ending(Outcome.FAILED, error=str(error))

    import traceback

    log_fault(ctx.run.id, error)
    return Ending(Outcome.FAILED, error=Message("worker.fault", traceback=traceback.format_exc()))


def keeping_handoff(
    step: Callable[[RunContext, Ending], Ending], ctx: RunContext, handoff: Ending
) -> Ending:
    """Do a step that follows the attempt. A failure changes the outcome, but keeps the handoff.

    If a signal kills one of the step's programs, the step is done again. It is safe to repeat,
    and that saves paying the agent for another attempt.
    """
    tries = 0
    while True:
        tries += 1
        try:
            return step(ctx, handoff)
        except Exception as error:
            if ends_the_worker(error):
                raise
            if isinstance(error, ProgramKilled) and tries < _TRIES_WHEN_KILLED:
                continue
            failure = ending_for(ctx, error)
            return replace(handoff, outcome=failure.outcome, error=failure.error, cause=None)
