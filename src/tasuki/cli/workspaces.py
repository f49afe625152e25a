"""The gc command, which removes the workspaces of ended tasks."""

import click

from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.domain.text import count
from tasuki.sandbox import cache_folders
from tasuki.workspaces import cleanup


@command("gc", "--dry-run", "--uncommitted")
@click.option("--dry-run", is_flag=True, help="Only list what would be removed.")
@click.option(
    "--uncommitted",
    is_flag=True,
    help="Also worktrees whose work is saved only under refs/tasuki/.",
)
@click.option(
    "--discard",
    type=ID,
    multiple=True,
    metavar="ID",
    help=(
        "Remove this ended task's folder whatever it holds, and its saved files if it was "
        "cancelled. Can be repeated."
    ),
)
def gc(app: App, dry_run: bool, uncommitted: bool, discard: tuple[int, ...]) -> None:
    """Remove the workspaces of ended tasks, unless that would lose work.

    Of their saves under refs/tasuki/, only the last is kept. Branches with commits, the board's
    history and your own folders are never removed. The sandbox's caches are removed for a
    repository that is gone, or that no run has used for 30 days.
    """
    removed = []
    kept = []
    lines = []
    for swept in cleanup.clean_up(app.board, cleanup.CleanupOptions(uncommitted, dry_run, discard)):
        if swept.reason:
            kept.append({"id": swept.task_id, "path": swept.path, "reason": str(swept.reason)})
            lines.append(f"Kept #{swept.task_id}, {swept.path}: {swept.reason}")
        else:
            removed.append({"id": swept.task_id, "path": swept.path})

    caches = [str(path) for path in cache_folders.clean_up(app.board.folder.home, dry_run)]
    what = count(len(removed), "workspace")
    if caches:
        what += f" and {count(len(caches), 'folder')} of caches"
    if dry_run:
        lines.append(f"Would remove {what}.")
    else:
        lines.append(f"Removed {what}.")
    result = {"removed": removed, "kept": kept, "caches": caches, "dry_run": dry_run}
    app.reply(result, "\n".join(lines))
