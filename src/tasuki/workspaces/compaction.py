"""Drops what refs/tasuki/ still holds of an ended task beyond its result: earlier saves, and the user's own changes.

Every save is a commit on top of the last, so a file that was there for one run stays in the history. Compacting
replaces that history with one commit. git's own garbage collection then frees the space.
"""

import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.serializers import show_task
from tasuki.board.read.workspaces import live_runs_in, unsent_starts, workspaces_to_compact
from tasuki.board.workspaces import update_workspace
from tasuki.domain.errors import TasukiError
from tasuki.domain.states import Status
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import indexes, remotes, snapshots, task_branches
from tasuki.git.command import Git
from tasuki.workspaces.workspace import Workspace


def compact_ended(
    board: Board, uncommitted: bool, discard: Collection[int]
) -> Iterator[tuple[int, str]]:
    """Compact every workspace that is no longer in use, the latest first. Yield those that failed, with the cause."""
    owners = {record.id for record in workspaces_to_compact(board)}
    owners.update(owner for owner in discard if board.workspace(owner).saved)
    places: dict[tuple[Path, str | None], int] = {}
    for owner in sorted(owners, reverse=True):
        try:
            workspace = Workspace(board, owner)
            with workspace.locked():
                if _is_unused(workspace) and workspace.repo.folder.is_dir():
                    places[workspace.repo.folder, workspace.record.remote] = owner
                    _compact(workspace, uncommitted=uncommitted, discard=owner in discard)
        except (TasukiError, OSError) as error:
            yield owner, one_line(str(error))
    for (folder, remote), owner in places.items():
        try:
            indexes.remove_old_copies(Git(folder))
            if remote:
                remotes.withdraw_starts(
                    Git(folder), remote, board.uid, lambda: unsent_starts(board)
                )
        except (TasukiError, OSError) as error:
            yield owner, one_line(str(error))


def _is_unused(workspace: Workspace) -> bool:
    board, record = workspace.board, workspace.record
    if record.kind is WorkspaceKind.WORKTREE and workspace.path.exists():
        return False
    members = [record.id, *show_task(board, record.id)["subtasks"]]
    return all(board.task(member).status.ended for member in members) and not live_runs_in(
        board, record.id
    )


def _compact(workspace: Workspace, *, uncommitted: bool, discard: bool) -> None:
    board, repo, record = workspace.board, workspace.repo, workspace.record
    workspace.gather()
    assert record.saved and record.head
    is_delivered = _is_delivered(board, record)
    is_committed = repo.tree_of(record.saved) == repo.tree_of(record.head)
    if record.remote and not (is_delivered or is_committed or uncommitted or discard):
        return  # Another host may still have its worktree.
    shared = _shared_saves(workspace)
    changes: dict[str, Any]
    if discard and board.task(record.id).status is Status.CANCELLED:
        changes = dict.fromkeys(("base", "saved"), record.head)
        changes |= dict.fromkeys(("committed", "landed", "landed_as")) | {
            "touched": (),
            "conflicts": (),
        }
        shared = []
    elif record.saved in shared:
        return
    elif record.kind is WorkspaceKind.DIR:
        changes = _only_touched_files(workspace, shared)
    else:
        changes = _only_last_save(workspace, shared, is_delivered)

    # Until the board names the new commits, the ref keeps the old ones too.
    commits = [changes[name] for name in ("saved", "base")]
    workspace.pin(snapshots.record(repo, repo.tree_of(record.saved), record.saved, *commits))
    changes["tree"] = repo.tree_of(changes["saved"])
    changes["added"], changes["removed"] = snapshots.lines_changed(
        repo, changes["base"], changes["saved"]
    )
    if record.remote:  # From now on only this host has the files.
        changes |= {"host": record.home, "made": False, "pushed": None}
    update_workspace(board, record.id, **changes)
    workspace.pin(changes["saved"])
    if workspace.task.config.landing and record.landed_as == changes["saved"]:
        task_branches.delete_ref(repo, workspace.ref)  # The user's branch has all of it.
    if record.remote:
        remotes.withdraw(repo, record.remote, board.uid, record.id)
    if discard or uncommitted:
        for ref in repo(
            "for-each-ref", "--format=%(refname)", f"refs/tasuki/left/{board.uid}/{record.id}/"
        ).split():
            task_branches.delete_ref(repo, ref)
    shutil.rmtree(board.folder.notes_on(record.id) / "backups", ignore_errors=True)
    if not shared:  # Otherwise more can go when the other task has landed.
        update_workspace(board, record.id, compacted=changes["saved"])


def _is_delivered(board: Board, record: WorkspaceRecord) -> bool:
    """Say whether it has landed. Work that is only committed can still be merged, which needs its ancestry."""
    return record.landed == record.saved or bool(board.task(record.id).config.landing)


def _shared_saves(workspace: Workspace) -> list[str]:
    """Find its saves that unfinished or unlanded work is built on. Merging that work needs them as a base."""
    board, repo, record = workspace.board, workspace.repo, workspace.record
    assert record.saved
    own = repo("rev-list", "--first-parent", record.saved, f"^{record.base}").split()
    first = record.base if record.kind is WorkspaceKind.DIR else next(reversed(own), None)
    if not first:
        return []
    shared = []
    for ref in repo(
        "for-each-ref", "--format=%(refname)", f"--contains={first}", f"refs/tasuki/{board.uid}/"
    ).split():
        other = board.workspace(int(ref.rpartition("/")[2]))
        has_ended = board.task(other.id).status.ended
        if other.id != record.id and not (has_ended and _is_delivered(board, other)):
            shared += repo("merge-base", "--all", record.saved, ref).split()
    return [commit for commit in shared if not repo.contains(record.head or "", commit)]


def _only_last_save(workspace: Workspace, shared: list[str], is_delivered: bool) -> dict[str, Any]:
    repo, record = workspace.repo, workspace.record
    assert record.saved and record.base and record.head and record.start
    tree, base = repo.tree_of(record.saved), record.base
    parents = [record.head, *shared]
    if not is_delivered:  # It keeps the work of other tasks that was merged into it.
        for line in repo(
            "rev-list", "--first-parent", "--parents", record.saved, f"^{base}"
        ).splitlines():
            parents += line.split()[2:]
        parents += filter(None, [record.landed])
    elif not shared and not repo.contains(record.head, base):
        base = snapshots.record(repo, repo.tree_of(base), record.start)
    saved = snapshots.record(repo, tree, base, *parents)
    if (
        is_delivered
        and not shared
        and tree == repo.tree_of(record.head)
        and repo.contains(record.head, base)
    ):
        saved = record.head
    landed = record.landed
    if is_delivered and landed:
        landed = saved if landed == record.saved else None
    return {
        "base": base,
        "saved": saved,
        "landed": landed,
        "committed": record.committed and record.head,
    }


def _only_touched_files(workspace: Workspace, shared: list[str]) -> dict[str, Any]:
    """In the user's own checkout, keep the change that the work made, and none of their uncommitted changes."""
    repo, record = workspace.repo, workspace.record
    assert record.saved and record.base and record.head
    workflow = resolve_task(workspace.board, record.id).workflow
    touched = () if workflow and workflow.on_checkout else record.touched

    def reduced(commit: str, *parents: str) -> str:
        return snapshots.record(
            repo, snapshots.with_paths_of(repo, record.head or "", commit, touched), *parents
        )

    base = reduced(record.base, record.head)
    committed = record.committed and reduced(record.committed, base)
    return {
        "base": base,
        "committed": committed,
        "saved": reduced(record.saved, committed or base, *shared),
    }
