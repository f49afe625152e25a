"""The diff command."""

import sys

import click

from tasuki.cli import output, streams
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.workspaces.workspace import Workspace


@command("diff", "7", "7 --stat", "7 | git apply")
@click.argument("task_id", type=ID, metavar="ID")
@click.option("--stat", is_flag=True, help="Only the files and their line counts.")
def diff(app: App, task_id: int, stat: bool) -> None:
    """Show what a task has changed in its repository."""
    if stat:
        git_options = ["--stat=100"]
    elif app.json or sys.stdout.isatty():
        git_options = ["--patch"]
    else:
        git_options = ["--patch", "--binary"]  # `git apply` needs the binary files too.

    changes = Workspace(app.board, task_id).diff(*git_options)
    if app.json:
        output.json({"id": task_id, "diff": changes.decode(errors="replace")})
    else:
        streams.write_bytes(changes)
