"""A step whose agent writes a commit message, with which Tasuki queues a landing.

A landing has a worktree and a queue of its own, so it is a subtask that this step waits for. When
that is done, the step runs once more, without its agent. See `landing.py` for the subtask.
"""

from dataclasses import replace

from tasuki.board.read.handoffs import has_delegated
from tasuki.board.tasks.landings import queue_landing
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.git import commits
from tasuki.landing import prepare
from tasuki.worker import publishing
from tasuki.worker.context import RunContext
from tasuki.worker.kinds import work
from tasuki.workspaces import merge


def attempt(ctx: RunContext) -> Ending:
    """Settle or refuse whatever can be, before an agent is paid to write the message."""
    merge.prepare_for_run(ctx.workspace)
    if has_delegated(ctx.board, ctx.task.id):
        commit = ctx.workspace.record.landed_as or ""
        return Ending(Outcome.COMPLETED, f"Landed as {commit[:10]}.", facts=RunFacts(commit=commit))

    obstacle = _find_obstacle(ctx)
    if obstacle:
        return obstacle

    prepare.target_branch(ctx.workspace)  # This refuses work that has no branch to land on.
    commits.require_identity(publishing.git_for_hooks(ctx))
    return work.run_agent(ctx)


def finish(ctx: RunContext, verdict: Ending) -> Ending:
    if has_delegated(ctx.board, ctx.task.id):
        return work.finish(ctx, verdict)
    return publishing.check_and_publish(ctx, verdict, _find_obstacle, _queue_landing)


def _queue_landing(ctx: RunContext, verdict: Ending, _tree: str) -> Ending:
    landing = prepare.prepare_landing(ctx.workspace, message=verdict.summary)
    landing_id = queue_landing(ctx.board, ctx.task.id, landing, awaited=True)
    return replace(verdict, outcome=Outcome.DELEGATED, facts=RunFacts(subtasks=(landing_id,)))


def _find_obstacle(ctx: RunContext) -> Ending | None:
    """Have stale checks run again. The landing itself asks about ignored files and secrets."""
    publishing.require_committable(ctx)
    if not publishing.was_checked(ctx, ctx.workspace.current_tree()):
        return publishing.stale()
    return None
