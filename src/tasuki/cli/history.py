"""The logs and events commands."""

import click

from tasuki.cli import output, streams, task_text
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.services import history


@command("logs", "7", "7 --follow")
@click.argument("task_id", type=ID, metavar="ID")
@click.option("--follow", "-f", is_flag=True, help="Go on until the task is done or needs you.")
def logs(app: App, task_id: int, follow: bool) -> None:
    """Print the transcripts of a task's runs, or of a workflow's steps."""
    entries = history.transcripts(app.board, task_id, follow=follow)
    if app.json:
        streams.write_json(entries, follow=follow)
        return

    current_run = None
    for entry in entries:
        if entry["run"] != current_run:
            current_run = entry["run"]
            output.say(f"── #{entry['task']}, run {current_run}, {entry['profile']} ──")
        output.say(task_text.transcript_entry(entry))


@command("events", "7", "--follow --json")
@click.argument("task_id", type=ID, metavar="[ID]", required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on printing them as they happen.")
@click.option(
    "--after",
    type=click.IntRange(0, 2**62),
    default=0,
    metavar="EVENT",
    help="Start after this event's id.",
)
def events(app: App, task_id: int | None, follow: bool, after: int) -> None:
    """Print the history of the board, or of one task."""
    documents = history.events(app.board, task_id, after, follow=follow)
    if app.json:
        streams.write_json(documents, follow=follow)
        return
    for document in documents:
        output.say(task_text.event(document))
