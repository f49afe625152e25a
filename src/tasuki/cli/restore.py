"""Defines the command that brings back files in the user's own folder."""

import os
from pathlib import Path

import click

from tasuki.cli.app import App, command
from tasuki.cli.options import ID, OTHER_ID
from tasuki.services import restore as service


@command("restore", "7", "7 data/app.db", "7 --dry-run")
@click.argument("task_id", type=ID, metavar="ID")
@click.argument("paths", type=click.Path(readable=False), nargs=-1, metavar="[PATH]...")
@click.option("--run", type=OTHER_ID, metavar="RUN", help="Restore only what this run has changed.")
@click.option("--dry-run", is_flag=True, help="Only list what would be restored.")
def restore(app: App, task_id: int, paths: tuple[str, ...], run: int | None, dry_run: bool) -> None:
    """Bring back the files that a task has removed from your own folder.

    A PATH may also be an overwritten file. It starts where you are, if that is in the task's
    folder, and otherwise at that folder. Files come back as they were before the task first
    changed them. Whatever is in the way is kept as NAME.before-restore.
    """
    board = app.board
    folder = os.path.realpath(board.workspace(board.task(task_id).workspace).path)
    if Path.cwd().is_relative_to(folder):
        paths = tuple(path and str(Path.cwd() / path) for path in paths)

    result = service.restore(board, task_id, paths, run=run, dry_run=dry_run)
    app.reply(result.to_json(), "\n".join(map(str, result.notices())))
    if result.unavailable:
        raise SystemExit(1)
