"""The import and export commands."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.board import backup
from tasuki.cli import options, output, task_options
from tasuki.cli.app import App, command
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Message
from tasuki.domain.task_input import ISSUE_TITLE, TaskTemplate
from tasuki.domain.text import count
from tasuki.importers import spreadsheets
from tasuki.importers.service import Imported, Importer, Restored

_FORMATS_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "csv",  # The reader of sheets explains how to save it as text.
    ".db": "hermes",
    ".sqlite": "hermes",
}
_FORMAT_HELP = "Default: by the file's ending, or else jsonl."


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
    "file_format",
    type=click.Choice(["jsonl", "csv", "hermes"], case_sensitive=False),
    help=_FORMAT_HELP,
)
@click.option("--dry-run", is_flag=True, help="Check it all, and store nothing.")
@task_options.issue_selection
@task_options.single("to", "With --github: the profile that does each issue.")
@click.option("--workflow", type=options.WORKFLOW, help="With --github: run this on each issue.")
@task_options.single("repo", "With --github: the repository to work on.")
@task_options.single("tenant", "With --github: whom they are for.")
def import_(
    app: App, file: str | None, file_format: str | None, dry_run: bool, **github_options: Any
) -> None:
    """Bring in many tasks, all or none: a sheet, JSON Lines, an export, a Hermes board or GitHub's
    issues.

    A sheet's columns and a line's fields are the options of `tasuki add`. There, `after` names
    keys:

    \b
      {"key": "a", "title": "Fetch", "run": "./fetch.sh"}
      {"key": "b", "title": "Summarise", "to": "explorer", "after": ["a"]}

    What is already on the board is not added again.
    """
    if (file and any(github_options.values())) or not (file or github_options["github"]):
        raise options.usage_error(Message("command_line.file_or_github"))
    app.creates = not dry_run
    app.dry_run = dry_run

    importer = Importer(app.board, app.builder, dry_run, _show_progress)
    if file:
        result = _import_file(importer, file, file_format or _format_of(file))
    else:
        result = importer.from_github(_issue_template(options.given_values(github_options)))

    if isinstance(result, Restored):
        _print_restored(app, result)
    else:
        app.print_notices()
        _print_imported(app, result)
        app.mention_dispatcher()


@command("export", "> board.jsonl", "tasks.csv", "--format csv")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help=_FORMAT_HELP,
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(app: App, file: str, file_format: str | None, force: bool) -> None:
    """Write the whole board as JSON Lines that `import` restores, or the list of its tasks as
    CSV.
    """
    if not app.board.exists:
        raise Refused("command_line.nothing_to_export")
    if not file_format:
        suffix = Path(file).suffix.lower()
        if suffix != ".csv" and suffix in _FORMATS_BY_SUFFIX:
            raise Refused("command_line.wrong_export_suffix", suffix=suffix)
        file_format = _format_of(file)

    if file == "-":
        _write_export(app, sys.stdout, file_format)
        return
    with (
        output.replacing(Path(file), app.board.folder, force=force) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as stream,
    ):
        _write_export(app, stream, file_format)
    app.reply({"path": str(Path(file).resolve())}, f"Exported to {file}.")


def _format_of(file: str) -> str:
    return _FORMATS_BY_SUFFIX.get(Path(file).suffix.lower(), "jsonl")


def _import_file(importer: Importer, file: str, file_format: str) -> Imported | Restored:
    if file_format == "hermes":
        return importer.from_hermes(file)
    with click.open_file(file, encoding="utf-8-sig") as stream:
        return importer.from_text(stream, file, is_sheet=file_format == "csv")


def _issue_template(values: dict[str, Any]) -> TaskTemplate:
    if "workflow" in values and "to" in values:
        raise options.usage_error(Message("command_line.not_with_github"))
    issues = task_options.pop_issue_selection(values)
    workflow = values.pop("workflow", None)
    report_back = values.pop("report_back")
    task_input = task_options.task_input(ISSUE_TITLE, values)
    return TaskTemplate(task_input, workflow=workflow, github=issues, report_back=report_back)


def _print_restored(app: App, result: Restored) -> None:
    verb = "Restored"
    if app.dry_run:
        verb = "Would restore"
    document = {"added": result.tasks, "existing": 0, "dry_run": app.dry_run}
    app.reply(document, f"{verb} a board of {count(result.tasks, 'task')}.")


def _print_imported(app: App, result: Imported) -> None:
    verb = "Imported"
    task_ids = result.task_ids
    if app.dry_run:
        verb = "Would import"
        task_ids = []

    sentences = [f"{verb} {count(result.added, 'task')}."]
    if result.existing:
        sentences.append(
            f"{result.existing:,} more were already on the board, and stay as they are."
        )
    if result.for_agents:
        sentences.append(f"For agents: {result.for_agents:,}.")
    if result.with_commands:
        sentences.append(f"With shell commands: {result.with_commands:,}.")
    if result.comments:
        sentences.append(f"The existing tasks have {count(result.comments, 'new comment')}.")

    document = {
        "added": result.added,
        "existing": result.existing,
        "ids": task_ids,
        "dry_run": app.dry_run,
    }
    app.reply(document, " ".join(sentences))


def _write_export(app: App, stream: TextIO, file_format: str) -> None:
    if file_format == "csv":
        spreadsheets.write(backup.task_list(app.board), stream)
    else:
        stream.writelines(output.encoded(record) + "\n" for record in backup.export(app.board))


def _show_progress(items: Iterable[Any], label: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)
