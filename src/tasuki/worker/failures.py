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

# These never become an outcome. The run has one already, or Tasuki's files have been replaced.
ENDS_THE_WORKER = (RunEnded, ImportError)

_TRIES_WHEN_KILLED = 3

log = logging.getLogger(__name__)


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

    log.exception("Run %s: met a fault in Tasuki itself.", ctx.run.id)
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
        except ENDS_THE_WORKER:
            raise
        except Exception as error:
            if isinstance(error, ProgramKilled) and tries < _TRIES_WHEN_KILLED:
                continue
            failure = ending_for(ctx, error)
            return replace(handoff, outcome=failure.outcome, error=failure.error)
