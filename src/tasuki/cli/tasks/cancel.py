"""The cancel command."""

from typing import Any

from tasuki.cli import options, output, task_text
from tasuki.cli.app import App, command
from tasuki.cli.tasks.filters import ids_or_filters, print_matched, require_ids_or_filters
from tasuki.domain.errors import Invalid
from tasuki.services import task_lists, tasks


@command("cancel", "7", "--fleet 12", "--to researcher --status ready")
@ids_or_filters
def cancel(app: App, task_ids: tuple[int, ...], dry_run: bool, **filters: Any) -> None:
    """Stop a task, with its steps and subtasks. Its files are kept.

    In place of ids, filters choose many unfinished ones.
    """
    require_ids_or_filters(task_ids, filters, dry_run=dry_run)
    app.cancels = True
    if task_ids:
        for notice in tasks.cancel(app.board, task_ids):
            output.note(notice)
        task_text.changed(app, task_ids, "Cancelled")
        return

    wanted = task_lists.make_filter(**filters)
    try:
        matched, notices = tasks.cancel_matching(app.board, wanted, dry_run=dry_run)
    except Invalid as error:
        if error.message.code == "task_changes.cancel_ended":
            raise options.usage_error(error.message) from None
        raise
    for notice in notices:
        output.note(notice)
    print_matched(app, matched, "Cancelled", dry_run=dry_run)
