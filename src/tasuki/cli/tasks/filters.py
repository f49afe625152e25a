"""The options that choose tasks by filter, which list, retry and cancel share."""

from typing import Any

import click

from tasuki.board.read.serializers import get_outlines
from tasuki.cli import options, task_text
from tasuki.cli.app import App
from tasuki.cli.options import ID, PROFILE
from tasuki.domain.messages import Message
from tasuki.domain.states import Status
from tasuki.domain.text import count

# Their names are the parameters of `task_lists.make_filter`.
filter_options = options.combine(
    click.option(
        "--status",
        type=click.Choice([status.value for status in Status], case_sensitive=False),
        multiple=True,
        metavar="S",
        help="Only in this state. Repeatable.",
    ),
    click.option("--to", type=PROFILE, help="Only this profile's."),
    click.option("--tenant", metavar="NAME", help="Only this tenant's."),
    click.option("--search", metavar="TEXT", help="Words in the title or body."),
    click.option("--fleet", type=ID, help="Only this fleet's."),
)
ids_or_filters = options.combine(
    click.argument("task_ids", type=ID, metavar="[ID]...", nargs=-1),
    filter_options,
    click.option("--dry-run", is_flag=True, help="Only list what the filter finds."),
)


def require_ids_or_filters(
    task_ids: tuple[int, ...], filters: dict[str, Any], *, dry_run: bool
) -> None:
    # An empty filter, as from a variable that is not set, must not come to mean everything.
    for value in filters.values():
        if isinstance(value, str) and not value.strip():
            raise options.usage_error(Message("command_line.empty_filter"))

    has_filters = bool(options.given_values(filters))
    if bool(task_ids) == has_filters or (task_ids and dry_run):
        raise options.usage_error(Message("command_line.ids_or_filters"))


def print_matched(app: App, task_ids: list[int], verb: str, *, dry_run: bool) -> None:
    """Print how many tasks were changed or, in a dry run, which would be."""
    outlines = []
    if app.json or dry_run:
        outlines = get_outlines(app.board, task_ids)
    if dry_run:
        app.reply(outlines, task_text.task_table(outlines))
    else:
        app.reply(outlines, f"{verb} {count(len(task_ids), 'task')}.")
    app.mention_dispatcher()
