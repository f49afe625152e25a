"""The gc command, which removes the workspaces of ended tasks."""

import click

from tasuki.cli import output
from tasuki.cli.app import App, command
from tasuki.cli.options import ID
from tasuki.domain.folder_changes import shown_name
from tasuki.domain.messages import Message, some_of
from tasuki.domain.text import count
from tasuki.sandbox.user_tools import cache_folders
from tasuki.workspaces import cleanup
from tasuki.workspaces.own_folder import checkpoint_expiry, guarded_files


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
        "Remove this ended task's folder whatever it holds, its checkpoints, and its saved files "
        "if it was cancelled. Can be repeated."
    ),
)
def gc(app: App, dry_run: bool, uncommitted: bool, discard: tuple[int, ...]) -> None:
    """Remove the workspaces of ended tasks, unless that would lose work.

    Of their saves under refs/tasuki/, only the last is kept. Branches with commits, the board's
    history and your own folders are never removed. The sandbox's caches are removed for a
    repository that is gone, or that no run has used for 30 days. The checkpoints of your own
    folders are removed after 30 days.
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

    checkpoints, notices = _clean_up_own_folders(app, discard, dry_run)
    lines += notices

    caches = [str(path) for path in cache_folders.clean_up(app.board.folder.home, dry_run)]
    what = count(len(removed), "workspace")
    if caches:
        what += f" and {count(len(caches), 'folder')} of caches"
    if checkpoints:
        what += f" and {count(len(checkpoints), 'checkpoint')}"
    if dry_run:
        lines.append(f"Would remove {what}.")
    else:
        lines.append(f"Removed {what}.")
    result = {"removed": removed, "kept": kept, "caches": caches, "dry_run": dry_run}
    app.reply(result | {"checkpoints": checkpoints}, "\n".join(lines))


def _clean_up_own_folders(
    app: App, discard: tuple[int, ...], dry_run: bool
) -> tuple[list[dict[str, object]], list[str]]:
    """Return the checkpoints that are dropped, and a line for each that held removed files."""
    checkpoints: list[dict[str, object]] = []
    lines = []
    for dropped in checkpoint_expiry.clean_up(app.board, discard, dry_run=dry_run):
        folder = shown_name(str(dropped.folder))
        checkpoints.append({"run": dropped.run, "folder": folder, "removed": dropped.removed})
        if dropped.removed:
            files = some_of(dropped.removed)
            notice = Message("own_folder.expired", run=dropped.run, folder=folder, files=files)
            lines.append(str(notice))

    if not dry_run:
        renamed = [shown_name(str(path)) for path in guarded_files.set_aside_abandoned(app.board)]
        if renamed:
            output.note(Message("own_folder.set_aside", files=some_of(renamed)))
    return checkpoints, lines
