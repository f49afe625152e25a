"""The attach command. `tasuki show --attachment` reads a file back."""

from pathlib import Path

import click

from tasuki.cli.app import App, command
from tasuki.cli.options import FILE, ID


@command("attach", "7 trace.log")
@click.argument("task_id", type=ID, metavar="ID")
@click.argument("file", type=FILE)
def attach(app: App, task_id: int, file: Path) -> None:
    """Keep a file on a task. Its runs, and those after it, get a copy."""
    if app.inside_run:
        from tasuki.agent_tools import socket

        socket.require_own(task_id)
        socket.call("attach", path=str(file.absolute()))
    else:
        from tasuki.services import attachments

        attachments.attach_file(app.board, task_id, file)
    app.reply(app.show(task_id), f"Attached {file.name} to #{task_id}.")
