"""The list command."""

from functools import partial
from typing import Any

import click

from tasuki.cli import output, task_text
from tasuki.cli.app import App, command
from tasuki.cli.tasks.filters import filter_options
from tasuki.domain.messages import Message
from tasuki.services import task_lists

_MOST_INSIDE_RUN = 200


@command("list", "", "--status blocked --status review", "--search 再試行 --all")
@filter_options
@click.option(
    "--limit", type=click.IntRange(0, 2**31), default=50, metavar="N", help="How many. Default: 50."
)
@click.option("--all", "no_limit", is_flag=True, help="No limit.")
@click.option("--archived", is_flag=True, help="The hidden ones instead.")
def list_(app: App, limit: int, no_limit: bool, **filters: Any) -> None:
    """List tasks, unfinished ones first."""
    if app.inside_run:
        tasks, more = _list_inside_run(filters, _MOST_INSIDE_RUN if no_limit else limit)
    else:
        wanted = task_lists.make_filter(**filters)
        tasks, more = task_lists.find(app.board, wanted, None if no_limit else limit)

    if not tasks and not more:
        app.reply(tasks, "No tasks.")
        return
    app.reply(tasks, partial(task_text.task_table, tasks))
    if not more:
        return

    notice = Message("command_line.more_tasks", count=more)
    if app.json:
        output.note(notice)
    else:
        output.say(str(notice))


def _list_inside_run(filters: dict[str, Any], limit: int) -> tuple[list[dict[str, Any]], int]:
    from tasuki.agent_tools import socket

    listing = socket.call(
        "list", status=filters["status"], to=filters["to"], search=filters["search"], limit=limit
    )
    return listing["tasks"], listing["more"]
