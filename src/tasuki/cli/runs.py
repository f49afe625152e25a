"""The commands for whoever does a task: a run of Tasuki's, a claimant with a token, or a person.

Inside a run they only talk to its worker, so the board's modules are imported where they are used.
"""

import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.agent_tools import definitions, socket
from tasuki.agent_tools.definitions import Block, Complete, RequestChanges
from tasuki.cli import options
from tasuki.cli.app import App, command
from tasuki.cli.options import DURATION, ID, OTHER_ID, PROFILE
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message
from tasuki.domain.task_ids import parse_task_id
from tasuki.domain.times import iso, span

_token_option = click.option(
    "--token", envvar="TASUKI_TOKEN", help="From `tasuki claim` (or set TASUKI_TOKEN)."
)


@command("claim", "--as laptop", "7 --as laptop --lease 1h --json")
@click.argument("task_id", type=ID, metavar="[ID]", required=False)
@click.option("--as", "name", type=PROFILE, required=True, help="Who takes it.")
@click.option(
    "--lease",
    type=DURATION,
    metavar="D",
    help="How long the claim lasts without a heartbeat. Default: 60s.",
)
def claim(app: App, task_id: int | None, name: str, lease: float | None) -> None:
    """Take a ready task for a worker that Tasuki did not start.

    Without an id, it takes the next task that is this profile's or nobody's. The token that it
    prints names the run: give it to heartbeat, complete and block. Once the lease has expired, the
    token is refused.
    """
    from tasuki.services import claims

    run = claims.claim(app.board, name, task_id, lease)
    task = app.show(run.task)
    token = f"{run.id}.{run.token}"
    lines = [
        f"Claimed #{run.task}: {task['title']}",
        f"Work in {task['workspace']['path']}",
        f"Run `{app.hint('heartbeat')}` at least every {span(run.lease or 0)}, with:",
        f"export TASUKI_TOKEN={token}",
    ]
    app.reply(task | {"token": token, "lease_until": iso(run.lease_until)}, "\n".join(lines))


@command("heartbeat", '--token "$TOKEN"')
@_token_option
def heartbeat(app: App, token: str | None) -> None:
    """Keep a claim alive."""
    if app.inside_run:  # Its worker renews the lease.
        app.reply(app.show(None), "")
        return
    if not token:
        raise options.usage_error(Message("claims.token_needed"))

    from tasuki.services import claims

    run = claims.heartbeat(app.board, token)
    document = app.show(run.task) | {"lease_until": iso(run.lease_until)}
    app.reply(document, f"#{run.task} is still yours.")


@command("progress", '"Fetched 40 of 90 pages"')
@click.argument("text")
def progress(app: App, text: str) -> None:
    """Inside a run: say what it is doing now."""
    _require_run(app)
    app.reply(socket.call("progress", text=text), "")


@command(
    "complete",
    '--summary "Found 3 candidates" --metadata \'{"count": 3}\'',
    '7 --summary "Done by hand"',
)
@click.argument("task_id", type=ID, metavar="[ID]", required=False)
@click.option("--summary", required=True, metavar="TEXT", help="The result, in a few sentences.")
@click.option("--metadata", type=options.JSON_OBJECT, help="Facts for programs to read.")
@click.option("--report", metavar="TEXT", help="The full result, in Markdown.")
@click.option(
    "--report-file",
    type=options.TEXT_FILE,
    metavar="FILE",
    help="Read the report from a file; - is stdin.",
)
@_token_option
def complete(
    app: App,
    task_id: int | None,
    summary: str,
    metadata: Any,
    report: str | None,
    report_file: TextIO | None,
    token: str | None,
) -> None:
    """Hand off finished work. The task is done once its checks pass."""
    limits = Limits()  # A run cannot open the board. Its worker applies the board's own limits.
    if not app.inside_run:
        limits = app.board.limits
    report = options.read_text_option(report, report_file, limits.text)
    _hand_in(app, task_id, token, "complete", Complete(summary, report or "", metadata or {}))


@command("block", '"Which database should this use?" --choice SQLite --choice PostgreSQL')
@click.argument("words", nargs=-1, required=True, metavar="[ID] REASON")
@click.option("--choice", multiple=True, help="An answer to offer. Repeatable.")
@click.option("--host", "hosts", metavar="HOST", multiple=True, help="Ask to connect to this host.")
@click.option("--read", metavar="PATH", multiple=True, help="Ask to read this path.")
@click.option("--write", metavar="PATH", multiple=True, help="Ask to change this path.")
@click.option(
    "--port", "ports", type=int, metavar="N", multiple=True, help="Ask for this port of localhost."
)
@_token_option
def block(
    app: App, words: tuple[str, ...], choice: tuple[str, ...], token: str | None, **access: Any
) -> None:
    """Stop a task with a question for a person.

    --host, --read, --write and --port ask for access outside the sandbox. Each is repeatable.
    """
    task_id, reason = _id_and_reason(words)
    _hand_in(app, task_id, token, "block", Block(reason, choice, **access))


@command("request-changes", '"The retry loop never gives up."')
@click.argument("words", nargs=-1, required=True, metavar="[ID] REASON")
@click.option("--to", metavar="STEP", help="Send it to this earlier step, not the usual one.")
@_token_option
def request_changes(app: App, words: tuple[str, ...], to: str | None, token: str | None) -> None:
    """As a reviewing step: send the work back."""
    task_id, reason = _id_and_reason(words)
    _hand_in(app, task_id, token, "request_changes", RequestChanges(reason, to=to))


@command(
    "delegate",
    '--summary "Split by module" --task explorer "Map src/api" --task explorer "Map src/db"',
)
@click.option("--summary", required=True, metavar="TEXT", help="Where the work stands.")
@click.option(
    "--task",
    "parts",
    type=(PROFILE, str),
    multiple=True,
    metavar="PROFILE TITLE",
    help="Repeatable.",
)
@click.option(
    "--file",
    type=options.TEXT_FILE,
    help="JSON Lines with title, to, body, key and after; - is stdin.",
)
def delegate(
    app: App, summary: str, parts: tuple[tuple[str, str], ...], file: TextIO | None
) -> None:
    """Inside a run: hand out subtasks, and resume with their handoffs."""
    _require_run(app)
    tasks = [{"to": to, "title": title} for to, title in parts]
    if file:
        tasks += _read_subtasks(file)
    subtask_ids = socket.call("delegate", summary=summary, tasks=tasks)["ids"]
    listed = ", ".join(f"#{task_id}" for task_id in subtask_ids)
    app.reply([app.show(task_id) for task_id in subtask_ids], f"Delegated {listed}")


@command("sharpen", '"Cache the price list for an hour" --to implementer')
@click.argument("title")
@click.option(
    "--body",
    default="",
    metavar="TEXT",
    help="The goal, its bounds, and how to tell that it is done.",
)
@click.option("--to", type=PROFILE, required=True, help="The profile that does it.")
def sharpen(app: App, **arguments: str) -> None:
    """Inside a run that triages: rewrite the idea as one task for one profile."""
    _require_run(app)
    app.reply(socket.send("sharpen", arguments), "")


@command("remember", '"The export API allows 100 rows a page"')
@click.argument("text")
@click.option("--replaces", type=OTHER_ID, metavar="NOTE", help="The note that this one corrects.")
def remember(app: App, text: str, replaces: int | None) -> None:
    """Inside a run: keep a note for its profile's later tasks."""
    _require_run(app)
    app.reply(socket.call("remember", text=text, replaces=replaces), "")


@command("recall", "", "請求書の締め日")
@click.argument("words", nargs=-1)
def recall(app: App, words: tuple[str, ...]) -> None:
    """Inside a run: search its profile's notes."""
    _require_run(app)
    notes = socket.call("recall", query=" ".join(words))["notes"]
    app.reply(notes, "\n".join(f"[{note['id']}] {note['text']}" for note in notes))


def _read_subtasks(file: TextIO) -> list[dict[str, Any]]:
    from tasuki.config import files
    from tasuki.domain import sheets
    from tasuki.importers import jsonl

    limit = Limits().line
    with files.errors_naming(Path(file.name)):
        text = file.read(limit + 1)
        if len(text) > limit:
            raise Invalid("claims.subtasks_too_long", limit=limit)
        return [task for _, task in jsonl.records(sheets.lines_in(text))]


def _require_run(app: App) -> None:
    if not app.inside_run:
        raise Refused("claims.only_inside_run", command=click.get_current_context().info_name)


def _id_and_reason(words: tuple[str, ...]) -> tuple[int | None, str]:
    """Parse the arguments `[ID] REASON`."""
    if len(words) == 1:
        return None, words[0]
    if len(words) == 2:
        with suppress(Invalid):
            return parse_task_id(words[0]), words[1]
    raise options.usage_error(Message("claims.reason_not_quoted"))


def _hand_in(
    app: App,
    task_id: int | None,
    token: str | None,
    tool_name: str,
    call: Complete | Block | RequestChanges,
) -> None:
    """Give a verdict: through the run's worker, with a claim's token, or as a person."""
    if app.inside_run:
        socket.require_own(task_id)
        socket.send(tool_name, asdict(call))
        if app.json:
            app.reply(app.show(None), "")
        return

    from tasuki.secrets.masking import Mask
    from tasuki.services import claims

    masked_arguments = Mask(os.environ).everywhere(asdict(call))
    verdict = definitions.verdict_of(type(call)(**masked_arguments))
    if token:
        task_id = claims.hand_in(app.board, token, task_id, verdict)
    elif task_id is not None:
        claims.hand_in_unclaimed(app.board, task_id, verdict)
    else:
        raise options.usage_error(Message("claims.task_or_token_needed"))
    app.print_changed(task_id, "Handed in")
