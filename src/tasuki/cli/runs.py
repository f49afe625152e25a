"""Commands for whoever does a task: a run of Tasuki's own, a claimant with a token, or a person."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import click

from tasuki.agent_tools import definitions, socket
from tasuki.board.read.serializers import show_task
from tasuki.board.runs.by_hand import finish_by_hand, submit_verdict
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.late_writes import authenticate
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import renew_lease
from tasuki.cli import options
from tasuki.cli.app import App, command
from tasuki.cli.options import DURATION, ID, PROFILE, task_id
from tasuki.domain.errors import Invalid, Refused, TasukiError
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.times import iso, span

_token = click.option(
    "--token", envvar="TASUKI_TOKEN", help="From `tasuki claim` (or set TASUKI_TOKEN)."
)


@command("claim", "--as laptop", "7 --as laptop --lease 1h --json")
@click.argument("task", type=ID, metavar="[ID]", required=False)
@click.option("--as", "name", type=PROFILE, required=True, help="Who takes it.")
@click.option(
    "--lease",
    type=DURATION,
    metavar="D",
    help="How long it holds without a heartbeat. Default: 60s.",
)
def claim(app: App, task: int | None, name: str, lease: float | None) -> None:
    """Take a ready task for a worker that Tasuki did not start.

    Without an id, it takes the next task that is this profile's or nobody's. The token that it prints names the run:
    give it to heartbeat, complete and block. Once the lease has lapsed, the token is refused.
    """
    from tasuki.workspaces import merge
    from tasuki.workspaces.workspace import Workspace

    check_leases(app.board)  # so that claimants need no dispatcher to take over from each other
    run = claim_task(app.board, name, task, lease)
    try:
        merge.prepare(Workspace(app.board, run.task))
    except (TasukiError, OSError) as error:
        finish_run(
            app.board,
            run.id,
            error.ending
            if isinstance(error, merge.Conflict)
            else Ending(Outcome.FAILED, error=str(error)),
        )
        raise
    run, document = renew_lease(app.board, run.id), show_task(app.board, run.task)
    token = f"{run.id}.{run.token}"
    app.reply(
        document | {"token": token, "lease_until": iso(run.lease_until)},
        f"Claimed #{run.task}: {document['title']}\nWork in {document['workspace']['path']}\n"
        f"Run `{app.hint('heartbeat')}` at least every {span(run.lease or 0)}, with:\nexport TASUKI_TOKEN={token}",
    )


@command("heartbeat", '--token "$TOKEN"')
@_token
def heartbeat(app: App, token: str | None) -> None:
    """Keep a claim alive."""
    if app.inside_run:  # its worker keeps the lease
        app.reply(app.show(None), "")
        return
    if not token:
        raise click.UsageError(
            "Give the token that `tasuki claim` printed, with --token or TASUKI_TOKEN."
        )
    run = renew_lease(app.board, authenticate(app.board, token).id)
    app.reply(
        show_task(app.board, run.task) | {"lease_until": iso(run.lease_until)},
        f"#{run.task} is still yours.",
    )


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
@click.argument("task", type=ID, metavar="[ID]", required=False)
@click.option("--summary", required=True, metavar="TEXT", help="The result, in a few sentences.")
@click.option("--metadata", type=options.JSON_OBJECT, help="Facts for programs to read.")
@click.option("--report", metavar="TEXT", help="The full result, in Markdown.")
@click.option(
    "--report-file",
    type=options.TEXT_FILE,
    metavar="FILE",
    help="Read the report from a file; - is stdin.",
)
@_token
def complete(
    app: App,
    task: int | None,
    summary: str,
    metadata: Any,
    report: str | None,
    report_file: TextIO | None,
    token: str | None,
) -> None:
    """Hand off finished work. The task is done once its checks pass."""
    limit = (Limits() if app.inside_run else app.board.limits).text
    call = definitions.Complete(
        summary, options.text_of(report, report_file, limit) or "", metadata or {}
    )
    _give(app, task, token, "complete", call)


@command("block", '"Which database should this use?" --choice SQLite --choice PostgreSQL')
@click.argument("words", nargs=-1, required=True, metavar="[ID] REASON")
@click.option("--choice", multiple=True, help="An answer to offer. Repeatable.")
@_token
def block(app: App, words: tuple[str, ...], choice: tuple[str, ...], token: str | None) -> None:
    """Stop a task with a question for a person."""
    task, reason = _id_and_reason(words)
    _give(app, task, token, "block", definitions.Block(reason, choice))


@command("request-changes", '"The retry loop never gives up."')
@click.argument("words", nargs=-1, required=True, metavar="[ID] REASON")
@click.option("--to", metavar="STEP", help="An earlier step, if the fault is not the usual one's.")
@_token
def request_changes(app: App, words: tuple[str, ...], to: str | None, token: str | None) -> None:
    """As a reviewing step: send the work back."""
    task, reason = _id_and_reason(words)
    _give(app, task, token, "request_changes", definitions.RequestChanges(reason, to=to))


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
        tasks += _subtasks_in(file)
    made = socket.call("delegate", summary=summary, tasks=tasks)["ids"]
    app.reply(
        [app.show(task) for task in made], "Delegated " + ", ".join(f"#{task}" for task in made)
    )


@command("sharpen", '"Cache the price list for an hour" --to implementer')
@click.argument("title")
@click.option(
    "--body",
    default="",
    metavar="TEXT",
    help="The goal, its bounds, and how to tell that it is done.",
)
@click.option("--to", type=PROFILE, required=True, help="The profile that does it.")
def sharpen(app: App, **given: str) -> None:
    """Inside a run that triages: rewrite the idea as one task for one profile."""
    _require_run(app)
    app.reply(socket.send("sharpen", given), "")


@command("remember", '"The export API allows 100 rows a page"')
@click.argument("text")
@click.option("--replaces", type=ID, metavar="NOTE", help="The note that this one corrects.")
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


def _subtasks_in(file: TextIO) -> list[dict[str, Any]]:
    from tasuki.config import files
    from tasuki.domain import sheets
    from tasuki.importers import jsonl

    longest = Limits().line
    with files.blaming(Path(file.name)):
        text = file.read(longest + 1)
        if len(text) > longest:
            raise Invalid(f"it is longer than the {longest:,} characters allowed.")
        return [task for _, task in jsonl.records(sheets.lines_in(text))]


def _require_run(app: App) -> None:
    if not app.inside_run:
        raise Refused(f"`tasuki {click.get_current_context().info_name}` works only inside a run.")


def _id_and_reason(words: tuple[str, ...]) -> tuple[int | None, str]:
    try:
        if len(words) <= 2:
            return task_id(words[0]) if len(words) == 2 else None, words[-1]
    except Invalid:
        pass
    raise click.UsageError("Put the reason in quotes.")


def _give(
    app: App,
    task: int | None,
    token: str | None,
    tool: str,
    call: definitions.Complete | definitions.Block | definitions.RequestChanges,
) -> None:
    if app.inside_run:
        socket.require_own(task)
        socket.send(tool, asdict(call))
        app.reply(app.show(None) if app.json else None, "")
        return
    from tasuki.secrets.masking import Mask

    verdict = definitions.verdict(type(call)(**Mask(os.environ).everywhere(asdict(call))))
    if token:
        run = authenticate(app.board, token)
        if task not in (None, run.task):
            raise Refused(f"That token is for #{run.task}, not #{task}.")
        submit_verdict(app.board, run.id, verdict)
        task = run.task
    elif task is None:
        raise click.UsageError("Name the task, or give the token that `tasuki claim` printed.")
    else:
        finish_by_hand(app.board, task, verdict)
    app.changed(task, "Handed in")
