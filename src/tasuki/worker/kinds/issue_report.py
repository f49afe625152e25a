"""Tasuki tells a task's GitHub issue that the work is done."""

from tasuki.board.read.handoffs import Handoff, handoffs_of
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.github import issue_reports
from tasuki.github.gh import Gh
from tasuki.worker.context import RunContext
from tasuki.worker.kinds import work

finish = work.finish


def attempt(ctx: RunContext) -> Ending:
    assert ctx.task.part_of
    parent = ctx.board.task(ctx.task.part_of)
    comment = _comment(handoffs_of(ctx.board, parent.id))

    # By this key, a later run finds the comment and does not post it again.
    key = f"{ctx.board.uid}-{ctx.task.id}"
    issue_reports.post_report(
        Gh(env=ctx.workspace.git.base_env), parent.config.issue or "", comment, key
    )
    return Ending(Outcome.COMPLETED, f"Reported on {parent.config.issue}")


def _comment(handoffs: list[Handoff]) -> str:
    """Write the comment from the last summary of the work itself, and any pull requests."""
    summaries = []
    urls = []
    for handoff in handoffs:
        task, run = handoff.task, handoff.run
        if task.kind is TaskKind.PULL_REQUEST:
            urls.append(run.facts.url)
        elif task.kind is not TaskKind.CHECK and not task.rules.publishes:
            summaries.append(run.summary)

    paragraphs = ["Done on the Tasuki board.", *summaries[-1:], *urls]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)
