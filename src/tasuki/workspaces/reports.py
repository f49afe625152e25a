"""Writes a task's report to a file in its workspace."""

from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import tool_caches, worktrees

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def write_report(workspace: "Workspace", name: str, text: str) -> None:
    """Write the file. The reports folder gets a .gitignore, so that no commit takes it."""
    path = worktrees.resolve_inside(workspace.path, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_in_reports_folder(name):
        if _is_tracked_in_checkout(workspace, name):
            return  # The user has a file of that name. The report is still on the board.
        gitignore = worktrees.resolve_inside(
            workspace.path, f"{tool_caches.REPORTS_FOLDER}/.gitignore"
        )
        if not gitignore.exists():
            gitignore.write_text("*\n")
    path.write_text(text.rstrip() + "\n", "utf-8")


def is_in_reports_folder(name: str) -> bool:
    return Path(name).parts[0] == tool_caches.REPORTS_FOLDER


def _is_tracked_in_checkout(workspace: "Workspace", name: str) -> bool:
    if workspace.record.kind is not WorkspaceKind.DIR or not workspace.in_git:
        return False
    return bool(workspace.git("ls-files", name))
