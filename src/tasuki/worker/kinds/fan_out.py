"""A step whose agent hands all the work to subtasks. When those are done, Tasuki sums them up."""

from tasuki.board.read.handoffs import has_delegated
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.worker import lookups
from tasuki.worker.context import RunContext
from tasuki.worker.kinds import work
from tasuki.workspaces import merge

finish = work.finish


def attempt(ctx: RunContext) -> Ending:
    merge.prepare_for_run(ctx.workspace)
    if has_delegated(ctx.board, ctx.task.id):
        return Ending(Outcome.COMPLETED, "The subtasks are done.", report=_list_results(ctx))
    return work.run_agent(ctx)


def _list_results(ctx: RunContext) -> str:
    lines = []
    for handoff in lookups.handoffs_of_subtasks(ctx.board, ctx.task.id):
        summary = one_line(handoff.run.summary, 300)
        lines.append(f"- #{handoff.task.id} {handoff.task.title}: {summary}")
    return "\n".join(lines)
