"""The show and context commands: a task as a person sees it, and as its agent does."""

import os
from functools import partial
from pathlib import Path

import click

from tasuki.cli import task_text
from tasuki.cli.app import App, command
from tasuki.cli.options import ID


@command("show", "7")
@click.argument("task_id", type=ID, metavar="ID")
@click.option("--attachment", metavar="NAME", help="Write this attachment to stdout instead.")
def show(app: App, task_id: int, attachment: str | None) -> None:
    """Show a task with its question, handoffs and comments."""
    if attachment:
        from tasuki.cli import streams
        from tasuki.services import attachments

        streams.write_bytes(attachments.read(app.board, task_id, attachment))
        return

    task = app.show(task_id)
    app.reply(task, partial(task_text.task, app, task))


@command("context", "7")
@click.argument("task_id", type=ID, metavar="ID")
def context(app: App, task_id: int) -> None:
    """Print the briefing that a task's next run would get."""
    is_own_task = app.inside_run and os.environ.get("TASUKI_TASK") == str(task_id)
    if is_own_task and "TASUKI_BRIEFING" in os.environ:
        text = Path(os.environ["TASUKI_BRIEFING"]).read_text("utf-8")
    else:
        from tasuki.agent_tools.briefing import briefing
        from tasuki.workspaces.workspace import Workspace

        text = briefing(app.board, Workspace(app.board, task_id)).text(app.board.limits.briefing)
    app.reply({"id": task_id, "briefing": text}, text.rstrip("\n"))
