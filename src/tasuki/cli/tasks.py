"""Commands that change tasks."""

from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.board.attachments import add_attachment
from tasuki.board.tasks.bulk import archive_tasks
from tasuki.board.tasks.dependencies import add_dependencies, remove_dependencies
from tasuki.cli import describing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID, PROFILE
from tasuki.domain.errors import Refused
from tasuki.domain.limits import Limits
from tasuki.domain.states import Status
from tasuki.services import tasks

_after = click.option(
    "--after", type=ID, multiple=True, required=True, help="The task that comes first. Repeatable."
)


@command("edit", '7 --title "Add retry with back-off" --priority 5', "7 --max-runtime 2h")
@click.argument("task", type=ID, metavar="ID")
@click.option("--title")
@options.run
@options.check
@options.described
@options.at
@click.option(
    "--clear",
    type=click.Choice([name.replace("_", "-") for name in tasks.CLEARABLE]),
    multiple=True,
    metavar="OPTION",
    help="Back to its default, such as at, model or run. Repeatable.",
)
def edit(app: App, task: int, body: str | None, body_file: TextIO | None, **changes: Any) -> None:
    """Change a task. Its next run gets the change."""
    changes["body"] = options.text_of(body, body_file, app.board.limits.text)
    changes["clear"] = [name.replace("-", "_") for name in changes["clear"]]
    tasks.edit(app.board, app.builder, task, **options.given(changes))
    app.pass_on_notices()
    app.changed(task, "Edited")


@command("assign", "7 implementer", "7 8 9 implementer")
@click.argument("ids", type=ID, metavar="ID...", nargs=-1, required=True)
@click.argument("profile", type=PROFILE)
def assign(app: App, ids: tuple[int, ...], profile: str) -> None:
    """Give tasks to a profile, as that profile's file is now.

    A task with a shell command is refused. `tasuki edit ID --clear run` removes the command.
    """
    tasks.assign(app.board, app.builder, ids, profile)
    app.pass_on_notices()
    describing.changed(app, ids, "Assigned")


@command("link", "8 --after 7")
@click.argument("task", type=ID, metavar="ID")
@_after
def link(app: App, task: int, after: tuple[int, ...]) -> None:
    """Make a task wait for another."""
    add_dependencies(app.board, task, *after)
    app.changed(task, "Linked")


@command("unlink", "8 --after 7")
@click.argument("task", type=ID, metavar="ID")
@_after
def unlink(app: App, task: int, after: tuple[int, ...]) -> None:
    """Take a dependency away."""
    remove_dependencies(app.board, task, *after)
    app.changed(task, "Unlinked")


@command(
    "comment", '7 "Keep the old behaviour behind a flag."', '7 "@reviewer Is the locking right?"'
)
@click.argument("task", type=ID, metavar="ID")
@click.argument("text")
def comment(app: App, task: int, text: str) -> None:
    """Comment on a task. An agent at work on it, and its next briefing, get it.

    One that starts with @PROFILE hands that profile a subtask, whose reply lands in the comments. A TEXT of - is
    read from stdin.
    """
    if text == "-":
        text = (
            options.text_of(None, click.open_file("-", encoding="utf-8-sig"), Limits().text) or ""
        )
    if app.inside_run:
        from tasuki.agent_tools import socket

        socket.call("comment", id=task, text=text)
        app.reply(app.show(task), f"Commented on #{task}.")
        return
    subtask = tasks.comment(app.board, app.builder, task, text)
    app.pass_on_notices()
    if subtask:
        asked, waiting = app.board.task(subtask).assignee, app.hint(f"wait {subtask}")
        app.reply(
            app.show(task), f"Asked {asked}, as #{subtask}. Its reply lands on #{task}: `{waiting}`"
        )
        app.mention_dispatcher()
        return
    found = app.board.task(task)
    if found.status is Status.RUNNING and not (found.by_agent or found.workflow):
        output.note(f"#{task} is running, but not as an agent, so only a later run would be told.")
    app.reply(app.show(task), f"Commented on #{task}.")


@command("attach", "7 trace.log")
@click.argument("task", type=ID, metavar="ID")
@click.argument("file", type=options.FILE)
def attach(app: App, task: int, file: Path) -> None:
    """Keep a file on a task. Its runs, and those after it, get a copy."""
    from tasuki.agent_tools import handlers, socket

    if app.inside_run:
        socket.require_own(task)
        socket.call("attach", path=str(file.absolute()))
    elif file.resolve().parent.parent == app.folder.path.parent:
        raise Refused(
            "A board's own files cannot be attached. `tasuki backup` makes a copy that can."
        )
    else:
        add_attachment(app.board, task, file.name, handlers.read_attachment(app.board, file))
    app.reply(app.show(task), f"Attached {file.name} to #{task}.")


@command("archive", "7", "7 8 9", "7 --undo")
@click.argument("ids", type=ID, metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Show them again.")
def archive(app: App, ids: tuple[int, ...], undo: bool) -> None:
    """Hide tasks that have ended."""
    archive_tasks(app.board, ids, archived=not undo)
    describing.changed(app, ids, "Restored" if undo else "Archived")
