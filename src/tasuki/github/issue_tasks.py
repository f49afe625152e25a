"""Turns GitHub's issues into tasks.

An issue gives only the words. The person decides who works on it, and with which rights.
"""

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
from tasuki.github import issues
from tasuki.github.gh import Gh


def tasks_for_issues(
    board: Board, builder: TaskBuilder, template: TaskTemplate
) -> Iterator[NewTask]:
    """Yield a new task for each issue that the template selects."""
    assert template.github
    base = fleets.build_task(template, template.request, builder)
    if template.workflow:
        builder.require_agents(base)

    seen = set()  # An issue can be on two pages if the list changes while it is read.
    for issue in issues.fetch_issues(Gh(), template.github, builder.catalog().notices):
        if issue.id not in seen:
            seen.add(issue.id)
            new = _with_issue(board, base, issue, template.report_back)
            history = ImportedHistory(created_at=issue.created_at, comments=issue.comments)
            yield replace(new, history=history)


def start_workflow_on_issue(board: Board, workflow: NewTask, url: str, *, report_back: bool) -> int:
    """Start a workflow on an issue, unless one is already working on it, and return its id.

    The issue's text replaces the body, so what the person wrote there becomes a comment.
    """
    if workflow.key:
        raise Invalid("github.key_with_issue")

    issue = issues.fetch_issue(Gh(), url)
    comments = list(issue.comments)
    if workflow.body:
        comments.append(ImportedComment(PERSON, workflow.body, board.now()))
    new = _with_issue(board, workflow, issue, report_back)
    return take_over_issue(board, replace(new, history=ImportedHistory(comments=comments)))


def _with_issue(board: Board, base: NewTask, issue: issues.Issue, report_back: bool) -> NewTask:
    return replace(
        base,
        title=one_line(issue.title, board.limits.title) or issue.url,
        body=issue.body,
        key=f"github:{issue.id}",
        config=replace(base.config, issue=issue.url, report_back=report_back),
        source=issue.url,
    )
