"""Reads and changes the notes in a profile's memory, which is named by the profile."""

from tasuki.board import Board, memory
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.memory import Note
from tasuki.services.profiles import memory_key, note_repo


class ProfileNotes:
    """The notes of one profile. A note's id finds it under any tenant."""

    def __init__(self, board: Board, builder: TaskBuilder, profile_name: str) -> None:
        self._board = board
        self._cwd = builder.cwd
        self._key = memory_key(board, builder.catalog(), profile_name)

    def find(self, tenant: str | None, search: str | None, repo: str | None) -> list[Note]:
        return memory.find_notes(self._board, self._key, tenant, search, note_repo(self._cwd, repo))

    def add(self, text: str, tenant: str | None, repo: str | None) -> Note:
        """Add a note. Without a `repo`, it is available in every repository."""
        return memory.add_note(self._board, self._key, tenant, text, note_repo(self._cwd, repo))

    def correct(self, note_id: int, text: str, seen: str | None) -> Note:
        """Replace a note's text. `seen` is its `written_at` when the person read it."""
        return memory.correct_note(self._board, self._key, None, note_id, text, seen)

    def share(self, note_id: int, *, undo: bool) -> Note:
        """Make a note available in every repository, or keep it to its own again."""
        [note] = memory.share_notes(self._board, self._key, None, [note_id], shared=not undo)
        return note

    def delete(self, note_id: int) -> None:
        memory.delete_notes(self._board, self._key, None, [note_id])
