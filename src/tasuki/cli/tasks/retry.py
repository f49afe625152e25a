"""The retry command."""

from typing import Any

from tasuki.cli import task_text
from tasuki.cli.app import App, command
from tasuki.cli.tasks.filters import ids_or_filters, print_matched, require_ids_or_filters
from tasuki.services import task_lists, tasks


@command("retry", "7", "7 8 9", "--fleet 12", "--status cancelled --tenant acme")
@ids_or_filters
def retry(app: App, task_ids: tuple[int, ...], dry_run: bool, **filters: Any) -> None:
    """Run a blocked, cancelled or finished task again.

    Several tasks run in the order of their dependencies. In place of ids, filters choose many: the
    blocked ones among them, unless --status says otherwise.
    """
    require_ids_or_filters(task_ids, filters, dry_run=dry_run)
    if task_ids:
        tasks.retry(app.board, task_ids)
        task_text.changed(app, task_ids, "Reopened")
        return

    matched = tasks.retry_matching(app.board, task_lists.make_filter(**filters), dry_run=dry_run)
    print_matched(app, matched, "Reopened", dry_run=dry_run)
