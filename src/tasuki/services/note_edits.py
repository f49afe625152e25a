"""Changes several of a profile's notes at once, optionally only among those of one tenant."""

from collections.abc import Sequence

from tasuki.board import Board, memory
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.memory import Note
from tasuki.services.profiles import memory_key


class NoteEditor:
    """If one of the ids names no note of this profile and tenant, nothing changes."""

    def __init__(
        self, board: Board, builder: TaskBuilder, profile_name: str, tenant: str | None
    ) -> None:
        self._board = board
        self._key = memory_key(board, builder.catalog(), profile_name)
        self._tenant = tenant

    def correct(self, note_id: int, text: str) -> Note:
        return memory.correct_note(self._board, self._key, self._tenant, note_id, text)

    def share(self, note_ids: Sequence[int], *, undo: bool) -> list[Note]:
        """Make notes available in every repository, or keep them to their own again."""
        ids = list(note_ids)
        return memory.share_notes(self._board, self._key, self._tenant, ids, shared=not undo)

    def delete(self, note_ids: Sequence[int]) -> list[Note]:
        """Delete notes, and return them as they were."""
        return memory.delete_notes(self._board, self._key, self._tenant, list(note_ids))
