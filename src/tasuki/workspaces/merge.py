"""Brings other work into a workspace: the results that a task builds on."""

import os
from collections.abc import Sequence

from tasuki.board.read.workspaces import code_sources
from tasuki.domain.errors import Refused
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.git import snapshots
from tasuki.git.command import Git
from tasuki.workspaces import replace_files
from tasuki.workspaces.workspace import Workspace

_NOTE = ".conflict"
_WITHOUT_MARKERS = """\
{name} has a conflict that markers cannot show: it is binary, or one side deleted or moved it.
The workspace holds only one side. The two are:

    git show {ours}:'{name}'
    git show {theirs}:'{name}'

Make it what it should be, and then delete this note.
"""


class Conflict(Refused):
    code = "conflict"

    def __init__(self, message: str, sides: Sequence[int]) -> None:
        """`sides` are the tasks whose work meets in it."""
        super().__init__(message)
        self.ending = Ending(
            Outcome.CONFLICT, facts=RunFacts(sides=tuple(dict.fromkeys(sides))), error=message
        )


def prepare(workspace: Workspace) -> None:
    """Make it ready for a run: there, and holding its dependencies' results."""
    workspace.open()
    if not workspace.record.repo:
        return
    with workspace.locked():
        sources = code_sources(workspace.board, workspace.task.id)
        workspace.gather(*sources)
        sides = [source.id for source in sources]
        require_resolved(workspace, sides)
        for source in sources:
            record, git = workspace.record, workspace.git
            assert source.saved and record.saved and record.base
            if has_landed(git, source, record.saved) or git.contains(record.saved, source.saved):
                continue
            if record.landed_as and has_landed(git, source, record.landed_as):
                continue  # It landed no later than this work. Clean-up may have dropped the history that shows that.
            # What a dependency brings is part of the start; what a subtask brings is part of this task's work.
            brought = source.source != record.id and workspace.files() == git.tree_of(record.base)
            if conflicts := merge(workspace, source.saved, as_base=brought):
                where = f"in {some(conflicts, 20)}. Both versions are in {workspace.path}"
                raise Conflict(
                    f"The result of #{source.id} conflicts with the other work {where}.", sides
                )


def has_landed(git: Git, work: WorkspaceRecord, commit: str) -> bool:
    """Its saved files have landed, in the history of `commit`."""
    return work.landed == work.saved and git.contains(commit, work.landed_as or "")


def merge(workspace: Workspace, commit: str, *, as_base: bool = False) -> list[str]:
    """Return the files that now hold a conflict."""
    workspace.save()
    git, ours = workspace.git, workspace.record.saved or "HEAD"
    tree, conflicts = (
        (git.tree_of(commit), [])
        if git.contains(commit, ours)
        else snapshots.merge(git, ours, commit)
    )
    notes = {
        f"{name}{_NOTE}": os.fsencode(_WITHOUT_MARKERS.format(name=name, ours=ours, theirs=commit))
        for name in conflicts
        if not snapshots.has_markers(git.attempt("cat-file", "blob", f"{tree}:{name}")[1])
    }
    conflicts += notes
    merged = snapshots.record(git, snapshots.with_contents(git, tree, notes), ours, commit)
    replace_files.switch_to(
        workspace,
        merged,
        base=merged if as_base else workspace.record.base,
        conflicts=tuple(conflicts),
    )
    return conflicts


def unresolved(workspace: Workspace) -> str | None:
    paths = {name: workspace.path / name for name in workspace.record.conflicts}
    left = [
        name
        for name, path in paths.items()
        if path.is_file() and (path.suffix == _NOTE or snapshots.has_markers(path.read_bytes()))
    ]
    return (
        f"There is still a conflict marker or note in {some(left, 20)}, in {workspace.path}."
        if left
        else None
    )


def require_resolved(workspace: Workspace, sides: Sequence[int]) -> None:
    if left := unresolved(workspace):
        raise Conflict(left, sides)
    if workspace.record.conflicts:
        workspace.update(conflicts=())
