"""The edit and assign commands."""

from typing import Any

import click

from tasuki.cli import task_options, task_text
from tasuki.cli.app import App, command
from tasuki.cli.options import ID, PROFILE
from tasuki.domain.task_input import Use, clearable_options
from tasuki.services import tasks


@command("edit", '7 --title "Add retry with back-off" --priority 5', "7 --max-runtime 2h")
@click.argument("task_id", type=ID, metavar="ID")
@click.option("--title")
@task_options.for_use(Use.EDIT)
@click.option(
    "--clear",
    type=click.Choice([name.replace("_", "-") for name in clearable_options()]),
    multiple=True,
    metavar="OPTION",
    help="Back to its default, such as at, model or run. Repeatable.",
)
def edit(app: App, task_id: int, clear: tuple[str, ...], **values: Any) -> None:
    """Change a task. Its next run gets the change."""
    changes = task_options.read_values(values, app.board.limits)
    cleared = [name.replace("-", "_") for name in clear]
    tasks.edit(app.board, app.builder, task_id, changes, clear=cleared)
    app.print_notices()
    app.print_changed(task_id, "Edited")


@command("assign", "7 implementer", "7 8 9 implementer")
@click.argument("task_ids", type=ID, metavar="ID...", nargs=-1, required=True)
@click.argument("profile", type=PROFILE)
def assign(app: App, task_ids: tuple[int, ...], profile: str) -> None:
    """Give tasks to a profile, as that profile's file is now.

    A task with a shell command is refused. `tasuki edit ID --clear run` removes the command.
    """
    tasks.assign(app.board, app.builder, task_ids, profile)
    app.print_notices()
    task_text.changed(app, task_ids, "Assigned")
