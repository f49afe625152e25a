"""What a profile knows from earlier tasks: its notes and its own handoffs.

Both are kept apart for each tenant and each repository. Only a person can share a note.
"""

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.errors import Invalid, NotFound, OverLimit, Refused
from tasuki.domain.memory import Note, search
from tasuki.domain.profiles import key
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.tenants import tenant_name
from tasuki.domain.times import iso
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.host import wakeups
from tasuki.store import memory, runs

_RECENT, _LOOKED_AT = 5, 50


@writes
def add_note(
    tx: Transaction, profile: str, tenant: str | None, text: str, repo: str | None = None
) -> Note:
    """Add a person's note. Without a `repo`, it is shared with every repository."""
    text = _checked(tx, text)
    tenant = tenant_name(tenant)
    if tenant:
        tx.limits.check_title(tenant, "tenant")
    notes = memory.of_profile(tx.db, key(profile), tenant or "")
    known = [note for note in notes if note.shared or note.repo == repo]
    for note in known:
        if note.text == text:
            return _rewrite(tx, note, text, None)
    return _insert(
        tx, known, Note(0, key(profile), tenant or "", text, None, tx.now, repo or "", not repo)
    )


@writes
def correct_note(
    tx: Transaction,
    profile: str,
    tenant: str | None,
    note_id: int,
    text: str,
    seen: str | None = None,
) -> Note:
    """Store a person's new text for a note. `seen` is the note's `written_at` when they read it."""
    note = _own(tx, profile, tenant, note_id)
    if seen not in (None, iso(note.written_at)):
        raise Refused("tasks.changed_since_read")
    return _rewrite(tx, note, _checked(tx, text), None)


@writes
def share_notes(
    tx: Transaction, profile: str, tenant: str | None, notes: list[int], *, shared: bool
) -> list[Note]:
    """Make notes available in every repository, or keep them to their own again."""
    for note in notes:
        memory.update(tx.db, _own(tx, profile, tenant, note).id, shared=shared)
    tx.channels.add(wakeups.WATCHER)
    return [_own(tx, profile, tenant, note) for note in dict.fromkeys(notes)]


@writes
def add_note_from_run(tx: Transaction, run_id: int, text: str, replaces: int | None = None) -> Note:
    """Store a run's note for the repository that the run works in."""
    task = tx.task(require_active_run(tx, run_id).task)
    profile, text = _memory_of(tx, task), _checked(tx, text)
    known = notes_for(tx, task.id)
    if replaces is None:
        earlier = next((note for note in known if note.text == text), None)
    else:
        earlier = next((note for note in known if note.id == replaces), None)
        if not earlier:
            raise NotFound(f"{profile} has no note {replaces}.")

    if not earlier:
        note = _insert(
            tx, known, Note(0, profile, task.tenant or "", text, task.id, tx.now, _place(tx, task))
        )
    elif not earlier.shared:
        note = _rewrite(tx, earlier, text, task.id)
    elif earlier.text == text:
        return earlier
    else:  # The new text would carry this repository's facts into all the others.
        raise Refused(
            f"Note {earlier.id} is shared, so only a person can change it. Write a new note."
        )
    tx.event(task.id, "remembered", note=note.id)
    return note


@reads
def notes_for(tx: Transaction, task_id: int, query: str | None = None) -> list[Note]:
    """Find the notes that a task's run may read."""
    task = tx.task(task_id)
    place, series = _place(tx, task), _series(tx, task.id)

    def may_read(note: Note) -> bool:
        if note.shared or note.repo == place:
            return True
        # A schedule can give each of its tasks a new folder, such as reports/{date}.
        return bool(series and note.task and _series(tx, note.task) == series)

    notes = memory.of_profile(tx.db, _memory_of(tx, task), task.tenant or "")
    return _matching(list(filter(may_read, notes)), query)


@writes
def delete_notes(tx: Transaction, profile: str, tenant: str | None, notes: list[int]) -> list[Note]:
    found = [_own(tx, profile, tenant, note) for note in dict.fromkeys(notes)]
    for note in found:
        memory.delete(tx.db, note.id)
    tx.channels.add(wakeups.WATCHER)
    return found


@reads
def find_notes(
    tx: Transaction,
    profile: str,
    tenant: str | None,
    query: str | None = None,
    repo: str | None = None,
) -> list[Note]:
    """Find notes for a person. A `tenant` or `repo` of None means any."""
    notes = memory.of_profile(tx.db, key(profile), tenant_name(tenant))
    if repo:
        notes = [note for note in notes if note.shared or note.repo == repo]
    return _matching(notes, query)


@reads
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


def _place(tx: Transaction, task: Task) -> str:
    """Return the task's repository or `dir:` folder, or "" if it has neither."""
    workspace = tx.workspace(task.workspace)
    if workspace.kind is WorkspaceKind.SCRATCH:
        return ""
    return workspace.repo or workspace.path


def _series(tx: Transaction, task_id: int) -> str | None:
    return tx.task(tx.task(task_id).top).config.series


def _memory_of(tx: Transaction, task: Task) -> str:
    """Return the name under which the task's profile keeps its notes."""
    profile = tx.profile(task)
    return key(profile.memory_key) if profile else ""


def _matching(notes: list[Note], query: str | None) -> list[Note]:
    if query and query.strip():
        return search(notes, query)
    return notes


def _checked(tx: Transaction, typed: str) -> str:
    text = typed.strip()
    if not text:
        raise Invalid("The note is empty.")
    tx.limits.check("note", "note", len(text), "characters")
    tx.limits.check_text("note", text)
    return text


def _insert(tx: Transaction, known: list[Note], note: Note) -> Note:
    if len(known) >= tx.limits.notes:
        raise OverLimit(
            f"{note.profile} has {len(known):,} notes, the most allowed (limits.notes). Replace an old one."
        )
    values = {name: value for name, value in vars(note).items() if name != "id"}
    tx.channels.add(wakeups.WATCHER)
    return _own(tx, note.profile, None, memory.insert(tx.db, **values))


def _rewrite(tx: Transaction, note: Note, text: str, task: int | None) -> Note:
    # The time also tells one version of the text from the next, so it never repeats.
    memory.update(tx.db, note.id, text=text, task=task, written_at=max(tx.now, note.written_at + 1))
    tx.channels.add(wakeups.WATCHER)
    return _own(tx, note.profile, None, note.id)


def _own(tx: Transaction, profile: str, tenant: str | None, note: int) -> Note:
    found = memory.get(tx.db, note)
    if (
        not found
        or found.profile != key(profile)
        or tenant_name(tenant) not in (None, found.tenant)
    ):
        raise NotFound(f"{profile} has no note {note}.")
    return found
