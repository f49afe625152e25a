"""The retry command."""

from typing import Any

import click

from tasuki.cli import output, task_text
from tasuki.cli.app import App, command
from tasuki.cli.tasks.filters import ids_or_filters, print_matched, require_ids_or_filters
from tasuki.services import task_lists, tasks


@command(
    "retry",
    "7",
    "7 --fresh",
    "7 8 9 --agent codex",
    "--fleet 12",
    "--status cancelled --tenant acme",
)
@ids_or_filters
@click.option("--fresh", is_flag=True, help="Start a new conversation. The files are kept.")
@click.option(
    "--agent", metavar="RUNNER", help="The agent from now on. In a workflow, for every role."
)
def retry(
    app: App,
    task_ids: tuple[int, ...],
    dry_run: bool,
    fresh: bool,
    agent: str | None,
    **filters: Any,
) -> None:
    """Run a blocked, cancelled or finished task again.

    Several tasks run in the order of their dependencies. In place of ids, filters choose many: the
    blocked ones among them, unless --status says otherwise.
    """
    require_ids_or_filters(task_ids, filters, dry_run=dry_run)
    if task_ids:
        for notice in tasks.retry(app.board, task_ids, fresh=fresh, agent=agent):
            output.note(notice)
        task_text.changed(app, task_ids, "Reopened")
        return

    wanted = task_lists.make_filter(**filters)
    matched = tasks.retry_matching(app.board, wanted, fresh=fresh, agent=agent, dry_run=dry_run)
    print_matched(app, matched, "Reopened", dry_run=dry_run)
