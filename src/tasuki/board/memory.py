"""What a profile knows from earlier tasks: its notes and its own handoffs, apart for each tenant."""

from tasuki.board.connection import Transaction
from tasuki.board.runs import acting
from tasuki.domain.errors import Invalid, NotFound, OverLimit
from tasuki.domain.memory import Note, search
from tasuki.domain.profiles import key
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Kind, Task
from tasuki.store import memory, runs

_RECENT, _LOOKED_AT = 5, 50


def remember(
    tx: Transaction, profile: str, tenant: str | None, text: str, replaces: int | None = None, run: int | None = None
) -> Note:
    """A tenant of None is a person's, who may correct any tenant's note."""
    task = acting(tx, run).task if run else None
    if not (text := text.strip()):
        raise Invalid("The note is empty.")
    tx.limits.check("note", "note", len(text), "characters")
    tx.limits.check_text("note", text)
    tx.limits.check_text("tenant", tenant or "")
    if replaces is not None:
        note = _own(tx, profile, tenant, replaces).id
    else:
        known = memory.of_profile(tx.db, key(profile), tenant or "")
        note = next((other.id for other in known if other.text == text), 0)
        if not note and len(known) >= tx.limits.notes:
            raise OverLimit(f"{profile} has {len(known):,} notes, the most allowed (limits.notes). Replace an old one.")
    values = {"text": text, "task": task, "written_at": tx.now}
    if note:
        memory.update(tx.db, note, **values)
    else:
        note = memory.insert(tx.db, profile=key(profile), tenant=tenant or "", **values)
    if task:
        tx.event(task, "remembered", note=note)
    return _own(tx, profile, tenant, note)


def forget(tx: Transaction, profile: str, tenant: str | None, notes: list[int]) -> list[Note]:
    found = [_own(tx, profile, tenant, note) for note in dict.fromkeys(notes)]
    for note in found:
        memory.delete(tx.db, note.id)
    return found


def recall(tx: Transaction, profile: str, tenant: str | None, query: str | None = None) -> list[Note]:
    notes = memory.of_profile(tx.db, key(profile), tenant)
    return search(notes, query) if query and query.strip() else notes


def recent_work(tx: Transaction, task_id: int) -> list[tuple[Task, Run]]:
    """The profile's latest results on other tasks. One repository's or folder's stay out of another's briefings."""
    task = tx.task(task_id)
    place = _place(tx, task)
    found: dict[int, tuple[Task, Run]] = {}
    for run in runs.completed_by(tx.db, task.assignee or "", task.tenant or "", _LOOKED_AT):
        other = tx.task(run.task)
        if len(found) < _RECENT and other.top != task.top and _place(tx, other) == place:
            found.setdefault(other.id, (other, run))
    return list(found.values())


def _place(tx: Transaction, task: Task) -> str | None:
    workspace = tx.workspace(task.workspace)
    return workspace.repo or (workspace.path if workspace.kind is Kind.DIR else None)


def _own(tx: Transaction, profile: str, tenant: str | None, note: int) -> Note:
    found = memory.get(tx.db, note)
    if not found or found.profile != key(profile) or tenant not in (None, found.tenant):
        raise NotFound(f"{profile} has no note {note}.")
    return found
