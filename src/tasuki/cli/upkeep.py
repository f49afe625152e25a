"""Commands that look after a board."""

from pathlib import Path
from typing import Any

import click

from tasuki.board.backup import back_up
from tasuki.board.read.stats import get_stats
from tasuki.cli import options, output
from tasuki.cli.app import App, command
from tasuki.cli.describing import cost
from tasuki.domain.errors import Refused
from tasuki.domain.text import count, dollars
from tasuki.domain.times import span
from tasuki.host.folders import expanded


@command("stats", "", "--since 7d")
@click.option(
    "--since", type=options.DURATION, metavar="D", help="Only runs that started this recently."
)
def stats(app: App, since: float | None) -> None:
    """Show spend, outcomes and durations, by profile."""
    found = get_stats(app.board, app.board.now() - int(since * 1000) if since else 0)

    def row(name: str, part: dict[str, Any]) -> list[object]:
        durations = [
            None if part[key] is None else span(part[key])
            for key in ("mean_seconds", "longest_seconds")
        ]
        spent = cost(part["cost_usd"] or None, part["cost_estimated"])
        return [
            name,
            part["runs"],
            *durations,
            f"{part['tokens']:,}",
            spent,
            _tally(part["outcomes"]),
        ]

    rows = [*(row(part["profile"], part) for part in found["profiles"]), row("all", found)]
    lines = [
        f"Tasks: {_tally(found['tasks']) or 'none'}",
        f"Today: {dollars(found['today']['cost_usd'])} of {dollars(found['today']['budget_usd'])}\n",
        output.table(["PROFILE", "RUNS", "MEAN", "LONGEST", "TOKENS", "COST", "OUTCOMES"], rows),
        *(
            ["~ holds estimates, for runs whose agent reported no cost."]
            if found["cost_estimated"]
            else []
        ),
    ]
    app.reply(found, "\n".join(lines))


@command("backup", "board-2027-01-01.db")
@click.argument("file", type=options.FILE)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def backup(app: App, file: Path, force: bool) -> None:
    """Copy the board into one file, also while it is in use.

    To restore it, put the file in a new folder under the home's boards/, named board.db.
    """
    board, file = app.board, expanded(file).resolve()
    if not board.exists:
        raise Refused("There is nothing to back up.")
    with output.replacing(file, board.folder, force=force) as partial:
        back_up(board, partial)
    app.reply({"path": str(file), "bytes": file.stat().st_size}, f"Backed up to {file}.")


@command("gc", "--dry-run", "--uncommitted")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option(
    "--uncommitted",
    is_flag=True,
    help="Also worktrees whose work is saved only under refs/tasuki/.",
)
@click.option(
    "--discard",
    type=options.ID,
    multiple=True,
    metavar="ID",
    help="Remove this ended task's folder whatever it holds, and its saved files if it was cancelled. Can be repeated.",
)
def gc(app: App, dry_run: bool, uncommitted: bool, discard: tuple[int, ...]) -> None:
    """Remove the workspaces of ended tasks, unless that would lose work.

    Of their saves under refs/tasuki/, only the last is kept. Branches with commits, the board's history and your own
    folders are never removed.
    """
    from tasuki.workspaces import cleanup

    swept = list(cleanup.sweep(app.board, cleanup.Options(uncommitted, dry_run, discard)))
    removed = [item for item in swept if not item.kept]
    lines = [f"Kept #{item.task}, {item.path}: {item.kept}" for item in swept if item.kept]
    lines.append(f"{'Would remove' if dry_run else 'Removed'} {count(len(removed), 'workspace')}.")
    document = {
        "removed": [{"id": item.task, "path": item.path} for item in removed],
        "kept": [
            {"id": item.task, "path": item.path, "reason": item.kept} for item in swept if item.kept
        ],
        "dry_run": dry_run,
    }
    app.reply(document, "\n".join(lines))


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{amount:,} {name}" for name, amount in counts.items())
