"""A step in which Tasuki runs the project's tests or linters."""

from tasuki.domain.runs import Ending
from tasuki.worker import run_checks
from tasuki.worker.context import RunContext
from tasuki.worker.kinds import work
from tasuki.workspaces import merge

finish = work.finish


def attempt(ctx: RunContext) -> Ending:
    suite = ctx.task.config.suite
    assert suite
    merge.prepare_for_run(ctx.workspace)
    return run_checks.run_suite(ctx, suite)
