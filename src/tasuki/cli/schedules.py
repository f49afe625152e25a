"""Commands about schedules."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO
from zoneinfo import ZoneInfo

import click

from tasuki.board.read.serializers import get_outlines
from tasuki.board.read.waiting import needs_dispatcher
from tasuki.cli import adding, describing, options, output
from tasuki.cli.app import App, command
from tasuki.config import templating
from tasuki.domain import times
from tasuki.domain.errors import Invalid
from tasuki.domain.schedules import Schedule, tidy_cron, zone_named
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.schedules import service
from tasuki.schedules.transactions import (
    Latest,
    add_schedule,
    get_schedule,
    list_schedules,
    pause_schedule,
    remove_schedule,
)

_name = click.argument("name", type=options.SCHEDULE)


@command(
    "schedule", "list", 'add brief "0 7 * * *" --to briefer --workspace dir:~/Vault', group=True
)
def schedule(app: App) -> None:
    """Create tasks or workflows at set times. By itself, it lists the schedules."""
    _list(app)


@command(
    "add",
    'brief "0 7 * * mon-fri" "Brief for {date}" --tz Asia/Tokyo --to briefer --workspace dir:~/Vault',
    'accounts @daily "Check {account}" --each accounts.csv --to account-manager',
    'deps @weekly "Update the dependencies" --workflow orchestrate --repo .',
    "issues @hourly --github acme/shop --label agent --workflow orchestrate --repo .",
    under=schedule,
    creates=True,
)
@click.argument("name")
@click.argument("cron")
@click.argument("words", metavar="[TITLE]", required=False)
@click.option("--title", help="The same as TITLE. Default: the name and the date.")
@click.option(
    "--tz", metavar="ZONE", help="The time zone, which is stored. Default: this machine's."
)
@click.option(
    "--workflow", type=options.WORKFLOW, help="Run this workflow, with TITLE as its goal."
)
@click.option("--agent", metavar="RUNNER", help="With --workflow: the agent for every role.")
@click.option("--auto", is_flag=True, help="With --workflow: do not stop at its manual steps.")
@adding.staffing
@options.described
@adding.for_whom
@adding.from_github
def add(
    app: App,
    name: str,
    cron: str,
    words: str | None,
    title: str | None,
    tz: str | None,
    workflow: str | None,
    agent: str | None,
    auto: bool,
    body: str | None,
    body_file: TextIO | None,
    **given: Any,
) -> None:
    """Add a schedule. CRON is minute, hour, day, month and weekday, or @hourly, @daily, @weekly or @monthly.

    {date} in the title, body, workspace and commands is the slot's date. Slots fire while a dispatcher runs.
    """
    if workflow and (
        clash := [key for key in ("to", "run", "check", "reviewer", "triage") if given[key]]
    ):
        raise click.UsageError(
            f"A workflow's file says who does what, so --{clash[0]} does not go with --workflow."
        )
    if (agent or auto) and not workflow:
        raise click.UsageError("--agent and --auto go with --workflow.")
    given["body"] = options.text_of(body, body_file, app.board.limits.text)
    selecting = {
        option: given.pop(option)
        for option in ("github", "label", "project", "column", "report_back")
    }
    if selecting["github"]:
        order = adding.github_order(given | selecting)
    elif any(selecting.values()):
        raise click.UsageError("--label, --project, --column and --report-back go with --github.")
    else:
        order = adding.order_of(
            app, given | {"title": title or words or f"{name} {{date}}"}, named=not workflow
        )
    order = replace(order, workflow=workflow, agent=agent, auto=auto)
    plans = adding.rows_of(app, order, times.day(app.board.now()))
    for plan in plans[:1] if workflow else []:
        app.builder.require_agents(plan)
    stored = service.stored(order, app.builder)
    if (workspace := plans[0].workspace).kind is WorkspaceKind.DIR and not templating.names_in(
        order.request.workspace
    ):
        stored["needs"] = workspace.path  # one that is moved later must not come back empty
    made = add_schedule(
        app.board, name, tidy_cron(cron), zone_named(tz or _own_zone()), stored, plans
    )
    if "needs" in stored:
        Path(workspace.path).mkdir(exist_ok=True)
    if not (
        workflow
        or plans[0].workflow
        or plans[0].profile
        or order.request.run
        or order.request.triage
    ):
        output.note("Nobody is assigned, so each of its tasks will wait for you.")
    app.reply(
        service.document(made),
        f"Added {made.name}. Its next times:\n{_listed(made, service.upcoming(made, app.board.now(), 3))}",
    )
    if needs_dispatcher(app.board):
        output.note(f"Slots fire only while a dispatcher runs: keep `{app.hint('serve')}` running.")


@command("list", under=schedule)
def list_(app: App) -> None:
    """List the schedules, with their next times and their latest tasks."""
    _list(app)


@command("next", "brief", 'brief --from "2027-03-13" --count 3', under=schedule)
@_name
@click.option(
    "--from", "start", metavar="TIME", help="Default: now. Without a zone, it is in the schedule's."
)
@click.option("--count", type=click.IntRange(1, 10_000), default=5, metavar="N", help="Default: 5.")
def next_(app: App, name: str, start: str | None, count: int) -> None:
    """Show a schedule's next times."""
    found, now = get_schedule(app.board, name), app.board.now()
    slots = service.upcoming(
        found, times.parse_time(start, now, found.local(now).tzinfo) if start else now, count
    )
    app.reply(
        list(map(times.iso, slots)), _listed(found, slots) + "\nIt is paused." * (not found.next_at)
    )


@command("run", "brief", under=schedule)
@_name
def run(app: App, name: str) -> None:
    """Fire a schedule once, now, beside its regular slots."""
    tasks = get_outlines(app.board, service.fire_now(app.board, name))
    app.reply(tasks, lambda: describing.task_table(tasks) if tasks else "No new issue.")
    app.mention_dispatcher()


@command("pause", "brief", under=schedule)
@_name
def pause(app: App, name: str) -> None:
    """Stop a schedule from firing. Its tasks go on."""
    app.reply(
        service.document(found := pause_schedule(app.board, name, paused=True)),
        f"Paused {found.name}.",
    )


@command("resume", "brief", under=schedule)
@_name
def resume(app: App, name: str) -> None:
    """Let a schedule fire again, from its next slot."""
    found = pause_schedule(app.board, name, paused=False)
    app.reply(
        service.document(found), f"Resumed {found.name}. Next: {_shown(found, found.next_at)}"
    )


@command("remove", "brief", under=schedule)
@_name
def remove(app: App, name: str) -> None:
    """Remove a schedule. Its tasks stay."""
    app.reply(service.document(found := remove_schedule(app.board, name)), f"Removed {found.name}.")


def _list(app: App) -> None:
    found = list_schedules(app.board)
    rows = (
        [
            item.name,
            item.cron,
            item.zone,
            _shown(item, item.next_at) or "paused",
            _standing(last),
            _shown(item, item.skipped_at),
        ]
        for item, last in found
    )
    headings = ["NAME", "CRON", "ZONE", "NEXT", "LATEST", "LAST SKIPPED"]
    documents = [service.document(item) | service.latest_document(last) for item, last in found]
    app.reply(documents, lambda: output.table(headings, rows) if found else "No schedules.")
    app.mention_dispatcher()


def _standing(latest: Latest) -> str:
    if not latest.task:
        return ""
    text = f"#{latest.task.id} {latest.task.status}"
    if sum(latest.counts.values()) > 1:
        text += (
            " ("
            + ", ".join(f"{amount:,} {status}" for status, amount in latest.counts.items())
            + ")"
        )
    return text


def _listed(found: Schedule, slots: list[int]) -> str:
    return "\n".join(f"  {_shown(found, slot)} ({found.zone})" for slot in slots)


def _shown(found: Schedule, slot: int | None) -> str:
    return f"{found.local(slot):%a %Y-%m-%d %H:%M:%S}".removesuffix(":00") if slot else ""


def _own_zone() -> str:
    import tzlocal

    with suppress(LookupError, ValueError):
        name = tzlocal.get_localzone_name() or "UTC"
        if datetime.now(ZoneInfo(name)).utcoffset() == datetime.now().astimezone().utcoffset():
            return name
    raise Invalid("This machine's time zone has no name. Give one, such as --tz Asia/Tokyo.")
