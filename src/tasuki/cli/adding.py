"""The add command, and the options that a schedule shares with it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from tasuki.board.read.serializers import get_outlines
from tasuki.board.tasks.batches import add_batch
from tasuki.board.tasks.create import add_task
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID, PROFILE
from tasuki.domain.errors import Invalid, Refused, TasukiError
from tasuki.domain.limits import Limits
from tasuki.domain.states import Status
from tasuki.domain.text import count
from tasuki.host.folders import expanded

if TYPE_CHECKING:
    from tasuki.board.tasks.new_task import NewTask
    from tasuki.domain.task_input import TaskTemplate

staffing = options.several(
    click.option("--to", type=PROFILE, help="The profile that does it."),
    options.run,
    click.option(
        "--triage", is_flag=True, help="Let the decomposer sharpen it, or split and route it."
    ),
    click.option(
        "--reviewer", type=PROFILE, help="Who reviews it and may send it back; `me` asks you."
    ),
    click.option(
        "--workspace", metavar="KIND", help="scratch, worktree or dir:PATH. With --repo: worktree."
    ),
    click.option("--repo", type=options.FOLDER, metavar="PATH", help="The repository to work on."),
    options.check,
    options.needs,
)
for_whom = options.several(
    click.option(
        "--tenant", metavar="NAME", help="Whom it is for. A run sees only its own tenant's tasks."
    ),
    click.option(
        "--each",
        type=options.FILE,
        metavar="FILE",
        help="One task for each row, with {column} filled in.",
    ),
)
from_github = options.several(
    click.option("--github", metavar="OWNER/REPO", help="Bring in its open issues, through gh."),
    click.option(
        "--label",
        metavar="NAME",
        multiple=True,
        help="Only those with this label. Repeatable: all of them.",
    ),
    click.option("--project", metavar="NUMBER|TITLE", help="Only those in this Project."),
    click.option("--column", metavar="NAME", help="Only those with this Status in a Project."),
    options.report_back,
)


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
@staffing
@click.option(
    "--after", type=ID, multiple=True, help="Wait for this task, and get its handoff. Repeatable."
)
@options.described
@options.at
@click.option("--key", help="Adding the same key again returns the same task.")
@for_whom
def add(
    app: App, body: str | None, body_file: TextIO | None, after: tuple[int, ...], **given: Any
) -> None:
    """Add a task, or a fleet of them.

    A title that starts with @PROFILE assigns it. With nobody assigned and no --run, it waits for a person or for
    `tasuki claim`.
    """
    limits = Limits() if app.inside_run else app.board.limits
    given["body"] = options.text_of(body, body_file, limits.text)
    if app.inside_run:
        _add_inside_run(app, options.given(given | {"triage": given["triage"] or None}), after)
        return
    order = order_of(app, given)
    if not order.each:
        plan = replace(app.builder.task(order.request), after=after)
        app.pass_on_notices()
        app.changed(add_task(app.board, plan), "Added")
        for earlier in map(app.board.task, after):
            if earlier.status is Status.DONE:
                output.note(f"It comes after #{earlier.id}, which is already done: {earlier.title}")
        return
    rows = [replace(row, after=after) for row in rows_of(app, order)]
    try:
        added = add_batch(app.board, rows, fleet=True)
    except TasukiError as error:
        raise Invalid(f"{order.each}: {error} Nothing was added.") from None
    last = app.board.task(max(added.tasks))
    lines = [
        f"Added {count(added.new, 'task')} as fleet {last.fleet}.",
        *[f"Already on the board: {len(added.tasks) - added.new:,}."]
        * (added.new < len(added.tasks)),
        f"The last: {last.title} (tenant {last.tenant})",
        app.hint(f"list --fleet {last.fleet}"),
    ]
    app.reply(get_outlines(app.board, added.tasks) if app.json else None, "\n".join(lines))
    app.mention_dispatcher()


def order_of(app: App, given: dict[str, Any], *, named: bool = True) -> "TaskTemplate":
    """With `named`, a title may start with the name of its profile."""
    from tasuki.domain.task_input import TaskInput, TaskTemplate
    from tasuki.services.tasks import addressed

    staffed = list(
        options.given(
            {"--to": given["to"], "--run": given["run"], "--triage": given["triage"] or None}
        )
    )
    if len(staffed) > 1:
        raise click.UsageError(f"Give {staffed[0]} or {staffed[1]}, not both.")
    request = options.given(given)
    each: Path | None = request.pop("each", None)
    asked = addressed(app.builder, TaskInput(**request)) if named else TaskInput(**request)
    return TaskTemplate(asked, str(expanded(each).absolute()) if each else None)


def github_order(given: dict[str, Any]) -> "TaskTemplate":
    from tasuki.domain.task_input import IssueSelection, TaskInput, TaskTemplate
    from tasuki.github import client

    request = options.given(given)
    selection = IssueSelection(
        request.pop("github"),
        **{name: request.pop(name) for name in ("label", "project", "column") if name in request},
    )
    client.check(selection)
    how = {
        name: request.pop(name)
        for name in ("workflow", "agent", "auto", "report_back")
        if name in request
    }
    if request.keys() & {"body", "each"} or ("workflow" in how and "to" in request):
        raise click.UsageError(
            "Each issue has its own title and body, and goes to either --to or --workflow."
        )
    return TaskTemplate(TaskInput("An issue", **request), github=selection, **how)


def rows_of(app: App, order: "TaskTemplate", date: str | None = None) -> "list[NewTask]":
    from tasuki.config import fleets

    rows = []
    for item in fleets.expand(order, app.builder, app.board.limits, date):
        if isinstance(item, TasukiError):
            raise Invalid(f"{item} Nothing was added.")
        rows.append(item)
    app.pass_on_notices()
    return rows


def _add_inside_run(app: App, given: dict[str, Any], after: tuple[int, ...]) -> None:
    from tasuki.agent_tools import socket

    if extra := sorted(given.keys() - {"title", "body", "to", "key"}):
        raise Refused(
            f"A run may not set --{extra[0].replace('_', '-')}. It can give --to, --body, --after and --key."
        )
    app.changed(socket.call("create", **given, after=after)["id"], "Added")
