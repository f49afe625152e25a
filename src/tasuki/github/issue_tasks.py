"""Turns GitHub's issues into tasks."""

from collections.abc import Iterator
from dataclasses import replace

from tasuki.board import Board
from tasuki.board.tasks.batches import take_over_issue
from tasuki.board.tasks.new_task import NewTask
from tasuki.config import fleets
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid
from tasuki.domain.imported import ImportedComment, ImportedHistory
from tasuki.domain.profiles import PERSON
from tasuki.domain.task_input import TaskTemplate
from tasuki.domain.text import one_line
from tasuki.github import client
from tasuki.github.gh import Gh


def rows(board: Board, builder: TaskBuilder, order: TaskTemplate) -> Iterator[NewTask]:
    """The order is the person's, and says who works on each issue, if anybody. An issue brings only words."""
    assert order.github
    template, seen = fleets.plan_of(order, order.request, builder), set()
    if order.workflow:
        builder.require_agents(template)
    for issue in client.issues(Gh(), order.github, builder.catalog().notices):
        if issue.id not in seen:
            seen.add(issue.id)
            yield row(board, issue, template, report_back=order.report_back)


def row(board: Board, issue: client.Issue, plan: NewTask, *, report_back: bool) -> NewTask:
    key = f"github:{issue.id}"
    plan = replace(
        plan,
        title=one_line(issue.title, board.limits.title) or issue.url,
        body=issue.body,
        key=key,
        config=replace(plan.config, issue=issue.url, report_back=report_back),
    )
    return replace(
        plan,
        source=issue.url,
        history=ImportedHistory(created_at=issue.created_at, comments=issue.comments),
    )


def take_up(board: Board, plan: NewTask, url: str, *, report_back: bool) -> int:
    """Start a workflow on an issue, unless one is already at it. The person's own words go into a comment."""
    if plan.key:
        raise Invalid("An issue is its own key, so it goes without --key.")
    issue, words = client.issue(Gh(), url), plan.body
    own = [ImportedComment(PERSON, words, board.now())] * bool(words)
    made = row(board, issue, plan, report_back=report_back)
    return take_over_issue(
        board, replace(made, history=ImportedHistory(comments=[*issue.comments, *own]))
    )
