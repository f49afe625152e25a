"""The inbox, and answering it."""

import click

from tasuki.board.read.serializers import list_inbox
from tasuki.cli import describing
from tasuki.cli.app import App, command
from tasuki.cli.control import await_stopping
from tasuki.cli.options import CHOICE, ID
from tasuki.domain.text import clip


@command("inbox")
def inbox(app: App) -> None:
    """List the open questions: all that waits for you."""
    tasks = list_inbox(app.board)

    def text() -> str:
        entries = []
        for task in tasks:
            question = task["question"] | {
                "text": clip(task["question"]["text"], 600, "`show` has it all")
            }
            entries.append(f"{task['title']}\n{describing.question(app, question)}")
        return "\n\n".join(entries) or "Nothing waits for you."

    app.reply(tasks, text)


@command(
    "answer",
    "7 retry",
    '7 changes --note "Use the existing back-off helper."',
    '9 "Use PostgreSQL."',
)
@click.argument("task", type=ID, metavar="ID")
@click.argument("choice", type=CHOICE, required=False)
@click.option("--note", metavar="TEXT", help="Words for the next run, and for the record.")
@click.option(
    "--to", metavar="STEP", help="With changes or fix: the earlier step that gets the work back."
)
def answer(app: App, task: int, choice: str | None, note: str | None, to: str | None) -> None:
    """Answer a question.

    ID is the task that asks, or its workflow if only one question is open in it.
    """
    asker = app.board.task(app.answer(task, choice, note, to))
    await_stopping(app)
    app.changed(asker.id if asker.config.landing else task, "Answered")
