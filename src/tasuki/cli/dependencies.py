"""The link and unlink commands."""

import click

from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.services import tasks

_after = click.option(
    "--after", type=ID, multiple=True, required=True, help="The task that comes first. Repeatable."
)


@command("link", "8 --after 7")
@click.argument("task_id", type=ID, metavar="ID")
@_after
def link(app: App, task_id: int, after: tuple[int, ...]) -> None:
    """Make a task wait for another."""
    tasks.link(app.board, task_id, after)
    app.print_changed(task_id, "Linked")


@command("unlink", "8 --after 7")
@click.argument("task_id", type=ID, metavar="ID")
@_after
def unlink(app: App, task_id: int, after: tuple[int, ...]) -> None:
    """Remove a dependency."""
    tasks.unlink(app.board, task_id, after)
    app.print_changed(task_id, "Unlinked")
