"""The comment command."""

import click

from tasuki.cli import options
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.domain.limits import Limits


@command(
    "comment", '7 "Keep the old behaviour behind a flag."', '7 "@reviewer Is the locking right?"'
)
@click.argument("task_id", type=ID, metavar="ID")
@click.argument("text")
def comment(app: App, task_id: int, text: str) -> None:
    """Comment on a task. An agent at work on it, and its next briefing, get it.

    One that starts with @PROFILE hands that profile a subtask, whose reply becomes a comment.
    A TEXT of - is read from stdin.
    """
    if text == "-":
        text = _read_stdin(app)

    reply_id = None
    if app.inside_run:
        from tasuki.agent_tools import socket

        socket.call("comment", id=task_id, text=text)
    else:
        from tasuki.services import comments

        reply_id = comments.add(app.board, app.builder, task_id, text)
        app.print_notices()

    if not reply_id:
        app.reply(app.show(task_id), f"Commented on #{task_id}.")
        return
    profile = app.board.task(reply_id).assignee
    wait = app.hint(f"wait {reply_id}")
    summary = f"Asked {profile}, as #{reply_id}. Its reply will appear on #{task_id}: `{wait}`"
    app.reply(app.show(task_id), summary)
    app.mention_dispatcher()


def _read_stdin(app: App) -> str:
    limits = Limits()
    if not app.inside_run:
        limits = app.board.limits
    stdin = click.open_file("-", encoding="utf-8-sig")
    return options.read_text_option(None, stdin, limits.text) or ""
