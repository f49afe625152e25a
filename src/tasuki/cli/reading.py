"""Commands that only look."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tasuki.board.read.records import (
    get_attachment_content,
    get_timeline,
    get_transcript,
    list_attachments,
)
from tasuki.board.read.serializers import list_tasks
from tasuki.board.read.waiting import is_at_rest
from tasuki.board.tasks.bulk import find_matching
from tasuki.cli import describing, options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.domain.times import iso
from tasuki.services import boards

_FOLLOW_POLL = 0.25  # a transcript grows without events


@command("list", "", "--status blocked --status review", "--search 再試行 --all")
@options.filters
@click.option(
    "--limit", type=click.IntRange(0, 2**31), default=50, metavar="N", help="How many. Default: 50."
)
@click.option("--all", "everything", is_flag=True, help="No limit.")
@click.option("--archived", is_flag=True, help="The hidden ones instead.")
def list_(app: App, limit: int, everything: bool, **narrow: Any) -> None:
    """List tasks, unfinished ones first."""
    if app.inside_run:
        from tasuki.agent_tools import socket

        found = socket.call(
            "list",
            **{name: narrow[name] for name in ("status", "to", "search")},
            limit=200 if everything else limit,
        )
        tasks, more = found["tasks"], found["more"]
    else:
        tasks, more = list_tasks(
            app.board, wanted := options.filter_of(narrow), None if everything else limit
        )
        if not tasks and wanted.fleet is not None:
            find_matching(app.board, wanted)  # refuses a fleet that does not exist
    app.reply(tasks, lambda: describing.task_table(tasks) if tasks or more else "No tasks.")
    if more:
        (output.note if app.json else output.say)(f"… and {more:,} more. --all shows them.")


@command("show", "7")
@click.argument("task", type=ID, metavar="ID")
@click.option("--attachment", metavar="NAME", help="Write this attachment to stdout instead.")
def show(app: App, task: int, attachment: str | None) -> None:
    """Show a task with its question, handoffs and comments."""
    if attachment:
        from tasuki.domain.errors import NotFound
        from tasuki.domain.messages import unknown

        files = {file.name: file.id for file in list_attachments(app.board, task)}
        if attachment not in files:
            raise NotFound(unknown("attachment", attachment, files))
        _write(get_attachment_content(app.board, files[attachment]))
        return
    document = app.show(task)
    app.reply(document, lambda: describing.task(app, document))


@command("context", "7")
@click.argument("task", type=ID, metavar="ID")
def context(app: App, task: int) -> None:
    """Print the briefing that a task's next run would get."""
    if (
        app.inside_run
        and os.environ.get("TASUKI_TASK") == str(task)
        and "TASUKI_BRIEFING" in os.environ
    ):
        text = Path(os.environ["TASUKI_BRIEFING"]).read_text("utf-8")
    else:
        from tasuki.agent_tools.briefing import briefing
        from tasuki.workspaces.workspace import Workspace

        text = briefing(app.board, Workspace(app.board, task))
    app.reply({"id": task, "briefing": text}, text.rstrip("\n"))


@command("logs", "7", "7 --follow")
@click.argument("task", type=ID, metavar="ID")
@click.option("--follow", "-f", is_flag=True, help="Go on until the task is done or needs you.")
def logs(app: App, task: int, follow: bool) -> None:
    """Print the transcripts of a task's runs, or of a workflow's steps."""
    entries = _transcripts(app, task, follow)
    if app.json:
        _stream(entries, follow)
        return
    speaking = None
    for entry in entries:
        if entry["run"] != speaking:
            output.say(f"── #{entry['task']}, run {entry['run']}, {entry['profile']} ──")
            speaking = entry["run"]
        output.say(describing.transcript_entry(entry))


@command("diff", "7", "7 --stat", "7 | git apply")
@click.argument("task", type=ID, metavar="ID")
@click.option("--stat", is_flag=True, help="Only the files and their line counts.")
def diff(app: App, task: int, stat: bool) -> None:
    """Show what a task has changed in its repository."""
    from tasuki.workspaces.workspace import Workspace

    for_people = app.json or sys.stdout.isatty()
    changes = Workspace(app.board, task).changes(
        *(["--stat=100"] if stat else ["--patch", *["--binary"] * (not for_people)])
    )
    if app.json:
        output.json({"id": task, "diff": changes.decode(errors="replace")})
    else:
        _write(changes)


@command("events", "7", "--follow --json")
@click.argument("task", type=ID, metavar="[ID]", required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on printing them as they happen.")
@click.option(
    "--after",
    type=click.IntRange(0, 2**62),
    default=0,
    metavar="EVENT",
    help="Start after this event's id.",
)
def events(app: App, task: int | None, follow: bool, after: int) -> None:
    """Print the history of the board, or of one task."""
    found = boards.events(app.board, task, after, follow=follow)
    if app.json:
        _stream(found, follow)
    else:
        for event in found:
            output.say(describing.event(event))


def _transcripts(app: App, task: int, follow: bool) -> Iterator[dict[str, Any]]:
    board, cursors = app.board, dict[int, int]()
    for _ in boards.wake_ups(board, follow, _FOLLOW_POLL):
        at_rest = is_at_rest(board, task)
        for run in sorted(
            (run for _, runs in get_timeline(board, task) for run in runs), key=lambda run: run.id
        ):
            for entry in get_transcript(board, run.id, cursors.get(run.id, 0)):
                cursors[run.id] = entry.id
                yield (
                    {"task": run.task, "profile": run.profile} | vars(entry) | {"at": iso(entry.at)}
                )
        if at_rest:
            return


def _stream(documents: Iterator[dict[str, Any]], follow: bool) -> None:
    """One object a line while following; otherwise one array, written as it is read."""
    if follow:
        for document in documents:
            output.json(document)
        return
    opening = "["
    for document in documents:
        sys.stdout.write(opening + output.encoded(document))
        opening = ",\n "
    print("[]" if opening == "[" else "]")


def _write(data: bytes) -> None:
    """Byte for byte into a pipe or a file; harmless at a terminal."""
    if sys.stdout.isatty():
        output.say(data.decode(errors="replace").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
