"""The import command."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

import click

from tasuki.board.batches import Row
from tasuki.cli import options
from tasuki.cli.app import App, command
from tasuki.config.drafts import Request
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.text import count
from tasuki.exchange import jsonl


@command("import", "tasks.jsonl", creates=True)
@click.argument("file", type=options.TEXT_FILE)
@click.option("--format", "_format", type=click.Choice(["jsonl"], case_sensitive=False), default="jsonl")
def import_(app: App, file: TextIO, _format: str) -> None:
    """Add many tasks, all or none.

    Each line is a JSON object with the options of `tasuki add` as its fields. There, `after` names keys:

    \b
      {"key": "a", "title": "Fetch", "run": "./fetch.sh"}
      {"key": "b", "title": "Summarise", "to": "explorer", "after": ["a"]}

    A line whose key is already on the board is left as it is.
    """
    try:
        if file.seekable():  # so that too long a file is refused before any of it is worked on
            app.board.limits.check("batch", "batch", sum(not text.isspace() for text in file), "tasks")
            file.seek(0)
        rows = list(_rows(app, file))
        app.pass_on_notices()
        added = app.board.add_batch(rows)
    except UnicodeDecodeError:
        raise Invalid(f"{file.name} is not UTF-8. Save it as UTF-8. Nothing was imported.") from None
    except TasukiError as error:
        raise Invalid(f"{file.name}: {error} Nothing was imported.") from None
    known = len(added.tasks) - added.new
    text = f"Imported {count(added.new, 'task')}." + (f" {known:,} more were already on the board." if known else "")
    app.reply({"added": added.new, "existing": known, "ids": added.tasks}, text)
    app.mention_dispatcher()


def _rows(app: App, file: TextIO) -> Iterator[Row]:
    for amount, (number, record) in enumerate(jsonl.records(file), 1):
        app.board.limits.check("batch", "batch", amount, "tasks")
        try:
            request = fields.read(Request, {key: value for key, value in record.items() if value != ""})
            request = replace(request, key=request.key and request.key.strip())
            yield Row(number, app.drafter.task(request), tuple(key.strip() for key in request.after))
        except TasukiError as error:
            raise Invalid(f"Line {number}: {error}") from None
