"""Frees the disk space of ended tasks, wherever that loses nothing."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tasuki.board import Board
from tasuki.domain.errors import TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.tasks import Kind
from tasuki.domain.text import one_line, some
from tasuki.host import locks, tree
from tasuki.tools.workplace import Workplace
from tasuki.workspaces import commits, snapshots, worktrees

_NEW_LOCK_MS = 3_600_000  # a dispatcher may be about to claim with it


@immutable
class Swept:
    task: int
    path: str
    kept: str | None  # why


def sweep(board: Board, *, uncommitted: bool, dry_run: bool) -> Iterator[Swept]:
    """With `uncommitted`, a worktree also goes if its work is only saved under refs/tasuki/."""
    yield from _sweep(board, _numbered(board.folder.workspace(0).parent), uncommitted=uncommitted, dry_run=dry_run)
    if not dry_run:
        _sweep_leftovers(board)


def sweep_landed(board: Board, task: int) -> Iterator[Swept]:
    """The worktrees that a landing has emptied: its own, the task's, its subtasks', and those that it took along."""
    owner = board.task(task).owner
    own, others = board.lineage(owner)
    members = [owner, *(step.id for step, _ in board.timeline(owner))]
    landings = [part for member in members for part in board.show(member)["subtasks"] if board.task(part).orders.lands]
    landed = [workspace.id for workspace in [*own, *others] if workspace.landed] + landings
    return _sweep(board, [found for found in dict.fromkeys(landed) if board.folder.workspace(found).exists()])


def _sweep(board: Board, owners: list[int], *, uncommitted: bool = False, dry_run: bool = False) -> Iterator[Swept]:
    occupied = [Path(folder) for folder in tree.working_folders()]
    for owner in owners:
        path = board.folder.workspace(owner)
        try:
            workplace = Workplace(board, owner)
            with workplace.locked():
                if not path.exists() or not board.task(owner).status.ended or board.runs_in(owner):
                    continue
                in_use = any(folder.is_relative_to(path) for folder in occupied)
                kept = "a process is working in it" if in_use else _precious(workplace, uncommitted)
                if not kept and not dry_run:
                    _remove(workplace)
        except (TasukiError, OSError) as error:
            kept = one_line(str(error))
        yield Swept(owner, str(path), kept)


def _precious(workplace: Workplace, uncommitted: bool) -> str | None:
    """What would be lost with the folder."""
    if workplace.record.kind is not Kind.WORKTREE or not workplace.in_git:
        names = sorted(entry.name for entry in workplace.path.iterdir())
        return f"its files are nowhere else: {some(names, 3)}" if names else None
    if workplace.task.orders.lands:  # what a resolver did there is saved, and the rest is the checks'
        return None
    git, files = workplace.git, workplace.files()
    with snapshots.private_index(git, files) as private:
        unsaved = snapshots.untracked(private, workplace.left_out(), ignored_too=True)
    for name in workplace.record.copied:
        copy, original = workplace.path / name, workplace.repo.folder / name
        if copy.is_file() and not (original.is_file() and copy.read_bytes() == original.read_bytes()):
            unsaved.append(name)
    board = workplace.board
    runs = [run for _, own in board.timeline(workplace.record.id) for run in own]
    reports = {(board.report(run.id) or run.summary).strip() for run in runs} | {"*"}
    for note in (workplace.path / snapshots.NOTES).rglob("*"):
        if note.is_file() and note.read_text("utf-8", errors="replace").strip() not in reports:
            unsaved.append(str(note.relative_to(workplace.path)))
    if unsaved:
        return f"git does not hold {some(unsaved, 3)}"
    if commits.inner_changes(git) or b" 160000 " in workplace.changes("--raw"):
        return "a submodule in it has changed"
    landed = workplace.record.landed and files == git.tree_of(workplace.record.landed)
    if files != git.tree_of("HEAD") and not uncommitted and not landed:
        return "its work is not committed (--uncommitted removes it; `tasuki diff` still shows it)"
    return None


def _remove(workplace: Workplace) -> None:
    if workplace.save():
        record, repo = workplace.record, workplace.repo
        with locks.holding(workplace.board.folder.lock("worktrees")):
            worktrees.remove(repo, workplace.path)
        holds_nothing = (
            record.landed_as
            and record.head
            and (record.head == record.start or repo.contains(record.landed_as, record.head))
        )
        if record.head and (holds_nothing or workplace.task.orders.lands):
            repo.maybe("update-ref", "-d", f"refs/heads/{record.branch}", record.head)
    else:
        workplace.path.rmdir()


def _sweep_leftovers(board: Board) -> None:
    """What killed workers and dispatchers left."""
    folders = _numbered(board.folder.run(0).parent)
    live = board.live_runs()
    for run in set(folders) - {run.id for run in live}:
        shutil.rmtree(board.folder.run(run), ignore_errors=True)
    for lock in board.folder.lock("_").parent.glob("[0-9a-f]" * 40):
        old = lock.stat().st_mtime * 1000 < board.now() - _NEW_LOCK_MS
        if old and lock.name not in {run.token for run in live} and not locks.is_held(lock):
            lock.unlink(missing_ok=True)


def _numbered(folder: Path) -> list[int]:
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal() and not path.is_symlink())
