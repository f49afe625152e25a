"""The add command, for one task or a fleet."""

from pathlib import Path
from typing import Any

import click

from tasuki.board.read.serializers import get_outlines
from tasuki.cli import task_options
from tasuki.cli.app import App, command
from tasuki.domain.errors import Refused
from tasuki.domain.limits import Limits
from tasuki.domain.task_input import TaskInput, Use, options_for
from tasuki.domain.text import count


@command(
    "add",
    '"Survey the HTTP libraries" --to explorer --repo .',
    '"@implementer Make the tests pass" --repo . --check "pytest -q" --reviewer reviewer',
    '"Build" --run make --after 3 --workspace dir:.',
    '--triage "Make the app work offline" --repo .',
    '"Check {account}" --each accounts.csv --to researcher --workspace "dir:accounts/{account}"',
    creates=True,
)
@click.argument("title")
@task_options.for_use(Use.ADD)
@task_options.each
def add(app: App, title: str, **values: Any) -> None:
    """Add a task, or a fleet of them.

    A title that starts with @PROFILE assigns it. With nobody assigned and no --run, it waits for a
    person or for `tasuki claim`.
    """
    if app.inside_run:
        _add_inside_run(app, title, task_options.read_values(values, Limits()))
        return

    values = task_options.read_values(values, app.board.limits)
    fleet_file = values.pop("each", None)
    task_input = task_options.task_input(title, values)
    if fleet_file:
        _add_fleet(app, task_input, fleet_file)
    else:
        _add_task(app, task_input)


def _add_task(app: App, task_input: TaskInput) -> None:
    from tasuki.services import new_tasks

    task_id = new_tasks.add(app.board, app.builder, task_input)
    app.print_notices()
    app.print_changed(task_id, "Added")


def _add_fleet(app: App, task_input: TaskInput, file: Path) -> None:
    from tasuki.services import fleets

    added = fleets.add(app.board, app.builder, task_input, file)
    app.print_notices()

    last = app.board.task(max(added.tasks))
    lines = [f"Added {count(added.new, 'task')} as fleet {last.fleet}."]
    existing = len(added.tasks) - added.new
    if existing:
        lines.append(f"Already on the board: {existing:,}.")
    lines.append(f"The last: {last.title} (tenant {last.tenant})")
    lines.append(app.hint(f"list --fleet {last.fleet}"))

    outlines = None
    if app.json:  # A large fleet takes long to describe.
        outlines = get_outlines(app.board, added.tasks)
    app.reply(outlines, "\n".join(lines))
    app.mention_dispatcher()


def _add_inside_run(app: App, title: str, values: dict[str, Any]) -> None:
    from tasuki.agent_tools import socket

    allowed = {declared.name for declared in options_for(Use.INSIDE_RUN)}
    forbidden = sorted(values.keys() - allowed)
    if forbidden:
        raise Refused("callers.option_not_for_runs", option=task_options.flag(forbidden[0]))
    created = socket.call("create", title=title, **values)
    app.print_changed(created["id"], "Added")
