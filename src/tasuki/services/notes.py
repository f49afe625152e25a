"""Reads and changes the notes in a profile's memory, which is named by the profile."""

from collections.abc import Sequence

from tasuki.board import Board, memory
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.memory import Note
from tasuki.services.profiles import memory_key, note_repo


class ProfileNotes:
    """The notes of one profile, for one tenant or for any.

    If one of several ids names no such note, nothing changes.
    """

    def __init__(
        self, board: Board, builder: TaskBuilder, profile_name: str, tenant: str | None = None
    ) -> None:
        self._board = board
        self._cwd = builder.cwd
        self._key = memory_key(board, builder.catalog(), profile_name)
        self._tenant = tenant

    def find(self, search: str | None, repo: str | None) -> list[Note]:
        folder = note_repo(self._cwd, repo)
        return memory.find_notes(self._board, self._key, self._tenant, search, folder)

    def add(self, text: str, repo: str | None) -> Note:
        """Add a note. Without a `repo`, it is available in every repository."""
        folder = note_repo(self._cwd, repo)
        return memory.add_note(self._board, self._key, self._tenant, text, folder)

    def correct(self, note_id: int, text: str, seen: str | None = None) -> Note:
        """Replace a note's text. `seen` is its `written_at` when the person read it."""
        return memory.correct_note(self._board, self._key, self._tenant, note_id, text, seen)

    def share(self, note_ids: Sequence[int], *, undo: bool) -> list[Note]:
        """Make notes available in every repository, or keep them to their own again."""
        ids = list(note_ids)
        return memory.share_notes(self._board, self._key, self._tenant, ids, shared=not undo)

    def delete(self, note_ids: Sequence[int]) -> list[Note]:
        """Delete notes, and return them as they were."""
        return memory.delete_notes(self._board, self._key, self._tenant, list(note_ids))
