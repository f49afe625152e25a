"""What a person must decide before files go into a commit. Each function returns the question, or None to go on."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.records import get_timeline
from tasuki.board.read.workspaces import get_lineage
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import commits, snapshots, worktrees
from tasuki.worker.context import RunContext
from tasuki.workspaces import user_files
from tasuki.workspaces.unsaved_files import Source
from tasuki.workspaces.workspace import Workspace

INCLUDE, LEAVE_OUT = "include", "leave-out"
RETRY, ALLOW = "retry", "allow"
_SHOWN = 30  # paths in a question


def about_ignored_files(ctx: RunContext, workspace: Workspace) -> Ending | None:
    """The checks saw the files that the work wrote and git ignores, but a clone would not."""
    with workspace.locked():  # Clean-up may be about to remove another task's worktree.
        names = workspace.unsaved_work() if workspace.in_git else []
        if not names:
            return None
        choice = _choice(ctx, _subject("ignored", names))
        if not choice:
            return _ask_about_ignored(names, workspace)
        if choice == INCLUDE:
            _include(workspace, names)
        else:
            workspace.unsaved().mark(names, Source.LEFT_OUT)
    return None


def about_inherited_files(ctx: RunContext, owner: int) -> Ending | None:
    """Ask the same about the subtasks and dependencies whose work goes into this commit."""
    board, target = ctx.board, ctx.workspace
    own, others = get_lineage(board, owner)
    for record in [*own, *others]:
        if (
            record.id == owner
            or record.kind is not WorkspaceKind.WORKTREE
            or record.landed == record.saved
        ):
            continue
        source = Workspace(board, record.id, target.git.base_env)
        with source.locked():
            written = source.unsaved_work() if source.in_git else []
        names = [name for name in written if not os.path.lexists(target.path / name)]
        if not names:
            continue
        choice = _choice(ctx, _subject("ignored", names))
        if not choice:
            return _ask_about_ignored(names, source)
        if choice == INCLUDE:
            _copy(names, source.path, target.path)
            _include(target, names)
    return None


def about_users_changes(ctx: RunContext) -> Ending | None:
    """In the user's own checkout, files can change between runs. Those that are to be included become the work's."""
    workspace = ctx.workspace
    if workspace.record.kind is not WorkspaceKind.DIR:
        return None
    changed = commits.others_changes(workspace.git, workspace.record, workspace.files())
    names = sorted({*changed, *user_files.created_between_runs(workspace)})
    if not names:
        return None
    subject = _subject("changed", names)
    choice = _choice(ctx, subject)
    if not choice:
        text = f"Changed in the checkout, but not by this work: {some(names, _SHOWN)}. Should the commit hold that too?"
        return Ending(Outcome.BLOCKED, text, choices=(LEAVE_OUT, INCLUDE), subject=subject)
    if choice == INCLUDE:
        with workspace.locked():
            workspace.adopt(names)
    return None


def about_secrets(ctx: RunContext, found: Mapping[str, set[str]], remedy: str) -> Ending | None:
    """`found` has the secrets by file. A person can allow exactly these, since a value may only look like a secret."""
    if not found:
        return None
    names = sorted(found)
    subject = _subject("secret", [f"{name}={secret}" for name in names for secret in found[name]])
    if _choice(ctx, subject) == ALLOW:
        return None
    text = (
        f"Tasuki has stopped, because there is a secret in {some(names, _SHOWN)}: a key, or a value from your "
        f"environment or your .env files. {remedy} If it is no secret, answer `{ALLOW}`."
    )
    return Ending(Outcome.BLOCKED, text, choices=(RETRY, ALLOW), subject=subject)


def _ask_about_ignored(names: list[str], place: Workspace) -> Ending:
    text = (
        f"The work wrote files that git ignores: {_by_folder(names)}. The checks could use them, but a commit would "
        f"not have them. Answer `{INCLUDE}` to commit them too, or `{LEAVE_OUT}` to commit without them. "
        f"To commit only some, first delete the others in {place.path}."
    )
    return Ending(
        Outcome.BLOCKED, text, choices=(INCLUDE, LEAVE_OUT), subject=_subject("ignored", names)
    )


def _copy(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        if snapshots.is_file(source / name):
            copy = worktrees.inside(target, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, copy, follow_symlinks=False)


def _include(workspace: Workspace, names: list[str]) -> None:
    with workspace.locked():
        workspace.include(names)
        workspace.adopt(names)
        workspace.save()


def _by_folder(names: Sequence[str]) -> str:
    """Name folders in place of their files, so that one full folder does not hide a single file elsewhere."""
    for depth in (100, 4, 3, 2, 1):
        groups: dict[str, list[str]] = {}
        for name in names:
            groups.setdefault("/".join(name.split("/")[:depth]), []).append(name)
        if len(groups) <= _SHOWN:
            break
    shown = [
        files[0] if len(files) == 1 else f"{folder}/ ({len(files):,} files)"
        for folder, files in groups.items()
    ]
    return some(shown, _SHOWN)


def _subject(topic: str, names: Sequence[str]) -> str:
    """An answer holds for exactly these files, however many of them the question's text has room for."""
    import hashlib

    listed = "\0".join(sorted(names)).encode(errors="surrogateescape")
    return f"{topic}:{hashlib.sha256(listed).hexdigest()[:16]}"


def _choice(ctx: RunContext, subject: str) -> str | None:
    """Find the latest answer on this subject, from any step of the workflow, or of the task that is being landed."""
    board, task = ctx.board, ctx.job.task
    owners = [task.owner]
    if task.config.landing and task.part_of:
        owners.append(board.task(task.part_of).owner)
    parts = [part for owner in owners for part, _ in get_timeline(board, owner)]
    answers = [
        answer
        for part in parts
        for answer in get_briefing_data(board, part.id).answers
        if answer.subject == subject
    ]
    return max(answers, key=lambda answer: answer.id).choice if answers else None
