"""A step in which Tasuki runs the project's tests or linters."""

from tasuki.domain.runs import Ending
from tasuki.worker import checks
from tasuki.worker.context import RunContext
from tasuki.worker.kinds import work
from tasuki.workspaces import merge

finish = work.finish


def attempt(ctx: RunContext) -> Ending:
    suite = ctx.task.config.suite
    assert suite
    merge.prepare(ctx.workspace)
    return checks.run_suite(ctx, suite)
