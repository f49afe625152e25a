"""The backup command."""

from pathlib import Path

import click

from tasuki.board.backup import back_up
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.domain.errors import Refused
from tasuki.host.folders import expanded


@command("backup", "board-2027-01-01.db")
@click.argument("file", type=options.FILE)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def backup(app: App, file: Path, force: bool) -> None:
    """Copy the board into one file, also while it is in use.

    To restore it, put the file in a new folder under the home's boards/, named board.db.
    """
    if not app.board.exists:
        raise Refused("command_line.nothing_to_back_up")

    file = expanded(file).resolve()
    with output.replacing(file, app.board.folder, force=force) as temporary:
        back_up(app.board, temporary)
    app.reply({"path": str(file), "bytes": file.stat().st_size}, f"Backed up to {file}.")
