"""Protects the user's untracked files while a task works in their own checkout."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from tasuki.domain.tasks import Kind
from tasuki.tools.unsaved import Source
from tasuki.workspaces import snapshots
from tasuki.workspaces.indexes import private_index

if TYPE_CHECKING:
    from tasuki.tools.workplace import Workplace


def back_up(workplace: "Workplace") -> None:
    """Copy them before a run that edits. A worktree has none."""
    if workplace.record.kind is Kind.DIR and workplace.in_git:
        unsaved = workplace.unsaved()
        names = _not_ignored(workplace, unsaved.recorded_as(Source.USER, Source.USER_LATER))
        unsaved.back_up(names, workplace.board.limits.attachment)


def keep_overwritten(workplace: "Workplace") -> None:
    """After such a run, add those that it has changed or deleted to the files that the work started from.

    The diff then shows what became of them, and a commit does not take their earlier lines for the task's.
    """
    unsaved = workplace.unsaved()
    changed = unsaved.changed_files_of_user()
    visible = _not_ignored(workplace, changed)
    originals = {}
    for name in changed:
        content = unsaved.backup_of(name)
        if content is not None or name in visible:
            originals[name] = content or b""
    if originals:
        _add_to_start(workplace, originals)
    unsaved.drop_backups()


def created_between_runs(workplace: "Workplace") -> list[str]:
    """List those that the user has added since the work began."""
    return sorted(_not_ignored(workplace, workplace.unsaved().recorded_as(Source.USER_LATER)))


def _add_to_start(workplace: "Workplace", originals: dict[str, bytes]) -> None:
    git, record = workplace.git, workplace.record
    assert record.base and record.saved

    def amended(commit: str, *other_parents: str) -> str:
        tree = snapshots.with_contents(git, git.tree_of(commit), originals)
        return snapshots.record(git, tree, commit, *other_parents)

    base = amended(record.base)
    committed = amended(record.committed) if record.committed else None
    saved = amended(record.saved, base, committed or base)
    workplace.update(base=base, committed=committed, saved=workplace.pin(saved))
    workplace.adopt(originals)


def _not_ignored(workplace: "Workplace", unsaved: Collection[str]) -> set[str]:
    """Pick the unsaved files that exist and that git does not ignore, whether or not they are staged."""
    if not unsaved:
        return set()
    with private_index(workplace.git, workplace.record.saved) as private:
        return {name for name in snapshots.untracked(private) if not name.endswith("/")}.intersection(unsaved)
