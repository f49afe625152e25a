"""The archive command."""

import click

from tasuki.cli import task_text
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.services import tasks


@command("archive", "7", "7 8 9", "7 --undo")
@click.argument("task_ids", type=ID, metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Show them again.")
def archive(app: App, task_ids: tuple[int, ...], undo: bool) -> None:
    """Hide tasks that have ended."""
    tasks.archive(app.board, task_ids, undo=undo)
    task_text.changed(app, task_ids, "Restored" if undo else "Archived")
