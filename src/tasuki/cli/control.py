"""Commands that stop and reopen tasks, one or many."""

from collections.abc import Callable
from typing import Any

import click

from tasuki.board.read.serializers import get_outlines
from tasuki.board.tasks.bulk import (
    cancel_matching,
    cancel_tasks,
    find_matching,
    find_retryable,
    retry_matching,
    retry_tasks,
)
from tasuki.cli import describing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.domain.states import Status
from tasuki.domain.text import count
from tasuki.services import tasks

_which = options.several(
    click.argument("ids", type=ID, metavar="[ID]...", nargs=-1),
    options.filters,
    click.option("--dry-run", is_flag=True, help="Only list what the filter finds."),
)


@command("retry", "7", "7 8 9", "--fleet 12", "--status cancelled --tenant acme")
@_which
def retry(app: App, ids: tuple[int, ...], dry_run: bool, **narrow: Any) -> None:
    """Run a blocked, cancelled or finished task again.

    Several tasks run in the order of their dependencies. In place of ids, filters choose many: the blocked ones among
    them, unless --status says otherwise.
    """
    _require_ids_or_filters(ids, dry_run, narrow)
    if ids:
        retry_tasks(app.board, ids)
        describing.changed(app, ids, "Reopened")
    else:
        _many(
            app,
            find_retryable if dry_run else retry_matching,
            "Reopened",
            narrow,
            [Status.BLOCKED],
            dry_run,
        )


@command("cancel", "7", "--fleet 12", "--to researcher --status ready")
@_which
def cancel(app: App, ids: tuple[int, ...], dry_run: bool, **narrow: Any) -> None:
    """Stop a task, with its steps and subtasks. Its files are kept.

    In place of ids, filters choose many unfinished ones.
    """
    _require_ids_or_filters(ids, dry_run, narrow)
    if ids:
        cancel_tasks(app.board, ids)
        await_stopping(app)
        describing.changed(app, ids, "Cancelled")
    elif any(Status(status).ended for status in narrow["status"]):
        raise click.UsageError("Only unfinished tasks can be cancelled.")
    else:
        unfinished = [state for state in Status if not state.ended]
        _many(
            app,
            find_matching if dry_run else cancel_matching,
            "Cancelled",
            narrow,
            unfinished,
            dry_run,
        )


def await_stopping(app: App) -> None:
    for run in tasks.await_stopping(app.board):
        output.note(f"Run {run.id} of #{run.task} is still being stopped.")


def _require_ids_or_filters(ids: tuple[int, ...], dry_run: bool, narrow: dict[str, Any]) -> None:
    """An empty filter, as from a variable that is not set, must not come to mean everything."""
    if any(isinstance(value, str) and not value.strip() for value in narrow.values()):
        raise click.UsageError("A filter is empty.")
    if bool(ids) == bool(options.given(narrow)) or (dry_run and ids):
        raise click.UsageError("Give either an id or filters, such as --fleet or --status.")


def _many(
    app: App,
    verb: Callable[[Any, Any], list[int]],
    done: str,
    narrow: dict[str, Any],
    usual: list[Status],
    dry_run: bool,
) -> None:
    wanted = options.filter_of(narrow | {"status": narrow["status"] or usual})
    found = verb(app.board, wanted)
    await_stopping(app)
    tasks = get_outlines(app.board, found) if app.json or dry_run else []
    app.reply(
        tasks, describing.task_table(tasks) if dry_run else f"{done} {count(len(found), 'task')}."
    )
    app.mention_dispatcher()
