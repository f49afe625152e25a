"""The import and export commands."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeVar

import click

from tasuki.board.tasks.batches import add_batch
from tasuki.board.tasks.new_task import NewTask
from tasuki.cli import adding, options, output
from tasuki.cli.app import App, command
from tasuki.domain.errors import Invalid, Refused, StorageError, TasukiError
from tasuki.domain.sheets import NOT_TEXT
from tasuki.domain.text import count
from tasuki.host import input_files

T = TypeVar("T")
_BY_SUFFIX = {".csv": "csv", ".tsv": "csv", ".db": "hermes", ".sqlite": "hermes", ".xlsx": "csv"}


@command(
    "import",
    "backlog.csv --dry-run",
    "~/.hermes/kanban.db",
    "--github acme/shop --label bug",
    "--github acme/shop --column Ready --workflow orchestrate --repo .",
    creates=True,
)
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True), required=False
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv", "hermes"], case_sensitive=False),
    help="Default: by the file's ending, or else jsonl.",
)
@click.option("--dry-run", is_flag=True, help="Check it all, and store nothing.")
@adding.from_github
@click.option("--to", type=options.PROFILE, help="With --github: the profile that does each issue.")
@click.option("--workflow", type=options.WORKFLOW, help="With --github: run this on each issue.")
@click.option(
    "--repo", type=options.FOLDER, metavar="PATH", help="With --github: the repository to work on."
)
@click.option("--tenant", metavar="NAME", help="With --github: whom they are for.")
def import_(app: App, file: str | None, kind: str | None, dry_run: bool, **given: Any) -> None:
    """Bring in many tasks, all or none: a sheet, JSON Lines, an export, a Hermes board or GitHub's issues.

    A sheet's columns and a line's fields are the options of `tasuki add`. There, `after` names keys:

    \b
      {"key": "a", "title": "Fetch", "run": "./fetch.sh"}
      {"key": "b", "title": "Summarise", "to": "explorer", "after": ["a"]}

    What is already on the board is not added again.
    """
    if bool(file) == bool(given["github"]) or (file and any(given.values())):
        raise click.UsageError("Give a file, or else --github with its options.")
    app.creates, app.dry_run = not dry_run, dry_run
    board = app.board
    with _all_or_nothing(file or given["github"]):
        rows = (
            _read(app, file, kind or _BY_SUFFIX.get(Path(file).suffix.lower(), "jsonl"))
            if file
            else _issues(app, given)
        )
        if isinstance(rows, int):
            app.reply(
                {"added": rows, "existing": 0, "dry_run": dry_run},
                f"{'Would restore' if dry_run else 'Restored'} a board of {count(rows, 'task')}.",
            )
            return
        added = add_batch(board, rows, dry_run=dry_run, track=_tracked)
    app.pass_on_notices()
    known = len(added.tasks) - added.new
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count(added.new, 'task')}.",
        *[f"{known:,} more were already on the board, and stay as they are."] * bool(known),
        *_what_starts(rows, added.tasks, added.new),
        *[f"Those have {count(added.comments, 'new comment')}."] * bool(added.comments),
    ]
    app.reply(
        {
            "added": added.new,
            "existing": known,
            "ids": [] if dry_run else added.tasks,
            "dry_run": dry_run,
        },
        " ".join(lines),
    )
    app.mention_dispatcher()


@command("export", "> board.jsonl", "tasks.csv", "--format csv")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="Default: by the file's ending, or else jsonl.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(app: App, file: str, kind: str | None, force: bool) -> None:
    """Write the whole board as JSON Lines that `import` restores, or the list of its tasks as CSV."""
    from tasuki.board import backup
    from tasuki.importers import spreadsheets

    board = app.board
    if not board.exists:
        raise Refused("There is nothing to export.")
    if not kind and (ending := Path(file).suffix.lower()) != ".csv" and ending in _BY_SUFFIX:
        raise Refused(f"An export is .jsonl or .csv, not {ending}.")

    def write(stream: TextIO) -> None:
        if (kind or _BY_SUFFIX.get(Path(file).suffix.lower())) != "csv":
            stream.writelines(output.encoded(record) + "\n" for record in backup.export(board))
        else:
            spreadsheets.write(backup.task_list(board), stream)

    if file == "-":
        write(sys.stdout)
        return
    with (
        output.replacing(Path(file), board.folder, force=force) as partial,
        partial.open("w", encoding="utf-8", newline="") as stream,
    ):
        write(stream)
    app.reply({"path": str(Path(file).resolve())}, f"Exported to {file}.")


def _read(app: App, file: str, kind: str) -> list[NewTask] | int:
    """An export is restored at once, and only its tasks are counted."""
    from tasuki.importers import restore, task_files

    board, builder = app.board, app.builder
    if kind == "hermes":
        return list(_tracked(task_files.from_hermes(board, builder, Path(file)), "Reading"))
    limits = board.limits
    with click.open_file(file, encoding="utf-8-sig") as stream:
        opening = _up_to_first_text(input_files.lines(stream, limits.line))
        if kind != "csv" and opening and restore.is_export(opening[-1]):
            rest = input_files.lines(stream, limits.export_line, first=len(opening) + 1)
            return restore.restore(
                board, _tracked(chain(opening, rest), "Reading"), dry_run=app.dry_run
            )
        text = input_files.read_tasks(stream, limits, "".join(opening))
    read = task_files.from_csv if kind == "csv" else task_files.from_jsonl
    return list(_tracked(read(board, builder, text), "Reading"))


def _up_to_first_text(lines: Iterator[str]) -> list[str]:
    """Take the first line that is not empty, with the few empty ones that may stand before it."""
    taken = []
    for line in islice(lines, 10):
        taken.append(line)
        if not line.isspace():
            break
    return taken


def _what_starts(rows: list[NewTask], ids: list[int], new: int) -> Iterator[str]:
    fresh = set(sorted(ids)[len(ids) - new :])
    plans = [
        row
        for row, task in zip(rows, ids, strict=True)
        if task in fresh and not (row.history and row.history.status)
    ]
    if agents := sum(bool(plan.profile or plan.step_profiles) for plan in plans):
        yield f"For agents: {agents:,}."
    if commands := sum(bool(plan.config.command or plan.config.checks) for plan in plans):
        yield f"With shell commands: {commands:,}."


def _issues(app: App, given: dict[str, Any]) -> list[NewTask]:
    from tasuki.github import issue_tasks

    return list(
        _tracked(issue_tasks.rows(app.board, app.builder, adding.github_order(given)), "Fetching")
    )


@contextmanager
def _all_or_nothing(source: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Invalid(f"{source}: {NOT_TEXT} Nothing was imported.") from None
    except StorageError:
        raise
    except TasukiError as error:
        raise Invalid(f"{source}: {error} Nothing was imported.") from None


def _tracked(items: Iterable[T], label: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)
