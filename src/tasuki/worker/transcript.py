"""Collects what a run says and spends, and stores it in batches."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import get_transcript
from tasuki.board.runs.progress import (
    MAX_REFUSALS,
    Progress,
    append_transcript,
    cut_transcript,
    record_progress,
)
from tasuki.domain.runs import Entry, Speaker, Usage
from tasuki.domain.sandbox import SandboxAccess, SandboxKind
from tasuki.domain.text import clip, one_line, size
from tasuki.secrets.masking import Mask

_CUT_NOTE = "[… the middle of this transcript is cut (limits.transcript) …]"
_LARGEST_BATCH = 1 << 20  # The unit is characters.
_LARGEST_ENTRY = 64 << 10  # The unit is bytes.
_MOST_BYTES_PER_CHARACTER = 4
_LONGEST_TARGET = 1000


class Transcript:
    """The `Observer` that a runner reports to. Any thread may call it."""

    def __init__(self, board: Board, run_id: int, mask: Mask, workspace: Path) -> None:
        self._board = board
        self._run_id = run_id
        self._mask = mask
        self._workspace_prefix = f"{workspace}/"
        self._largest_entry = min(_LARGEST_ENTRY, board.limits.transcript // 8)
        self._lock = threading.RLock()

        self.conversation_id: str | None = None
        self.last_sign_of_life = time.monotonic()
        self.is_busy = False
        self.spent = Usage()
        self.on_result: Callable[[str], None] | None = None  # It gets what each tool returns.
        self._spent_in_earlier_turns = Usage()
        self._activity: str | None = None
        self._sandbox: SandboxKind | None = None
        self._refused_so_far: set[SandboxAccess] = set()
        self._start_batch()

        self._trimmer = _Trimmer(board, run_id)
        self._trimmer.add([(entry.id, size(entry.text)) for entry in get_transcript(board, run_id)])

    def entry(self, kind: Speaker, text: str) -> str:
        """Add a text, and return it without secrets and terminal escapes."""
        if kind is Speaker.TOOL:
            text = text.replace(self._workspace_prefix, "")
        text = self._mask(text)
        shortened = text
        if len(text) * _MOST_BYTES_PER_CHARACTER >= self._largest_entry:
            shortened = clip(text, self._largest_entry)

        with self._lock:
            self._add_to_batch(kind, shortened)
            if kind is not Speaker.RESULT and text.strip():
                self._activity = text[:500]
            if self._batch_length > _LARGEST_BATCH:
                self.flush()
        if kind is Speaker.RESULT and self.on_result:
            self.on_result(shortened)
        return text

    def progress(self, text: str) -> None:
        """Set what the run is shown to be doing, without adding an entry."""
        with self._lock:
            self._activity = self._mask(text)
            self._has_new_status = True

    def alive(self) -> None:
        self.last_sign_of_life = time.monotonic()

    def busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy

    def conversation(self, conversation: str) -> None:
        """Store the conversation's id at once, because a later run needs it to resume."""
        with self._lock:
            self.conversation_id = conversation
            self._has_new_status = True
            self.flush()

    def usage(self, usage: Usage) -> None:
        """Store this turn's total at once, because other runs draw on the same budget."""
        with self._lock:
            self.spent = self._spent_in_earlier_turns + usage
            self._has_new_spending = True
            self.flush()

    def denied(self, what: str) -> None:
        """Note something that the agent was not allowed to do."""
        line = one_line(self._mask(what).replace(self._workspace_prefix, ""), 300)
        with self._lock:
            self._denied.append(line)
            self.entry(Speaker.TASUKI, f"Denied: {line}")

    def sandbox(self, kind: SandboxKind) -> None:
        """Record which sandbox the run has. Tasuki's is stored at once, as subtasks inherit it."""
        with self._lock:
            self._sandbox = kind
            self._has_new_status = True
            if kind is SandboxKind.TASUKI:
                self.flush()

    def refused(self, access: SandboxAccess) -> None:
        """Note something that the sandbox kept a command from. Repetitions are left out."""
        access = SandboxAccess(access.kind, self._mask(access.target[:_LONGEST_TARGET]))
        with self._lock:
            if access in self._refused_so_far or len(self._refused_so_far) >= MAX_REFUSALS:
                return
            self._refused_so_far.add(access)
            self._refused.append(access)
            self.denied(str(access.message))

    def next_turn(self) -> None:
        """Count the usage that is reported from here on in addition to that so far."""
        self._spent_in_earlier_turns = self.spent
        self.is_busy = False

    def flush(self) -> None:
        """Store what has been collected. If that fails, it is kept for the next call."""
        with self._lock:
            if not (self._batch or self._has_new_status or self._has_new_spending):
                return
            entries = [Entry(kind, "\n".join(lines)) for kind, lines in self._batch]
            ids = self._store(entries)
            self._start_batch()

            sizes = [size(entry.text) for entry in entries]
            self._trimmer.add(list(zip(ids, sizes, strict=True)))

    def _start_batch(self) -> None:
        self._batch: list[tuple[Speaker, list[str]]] = []
        self._batch_length = 0
        self._size_of_last_entry = 0
        self._denied: list[str] = []
        self._refused: list[SandboxAccess] = []
        self._has_new_status = False
        self._has_new_spending = False

    def _add_to_batch(self, kind: Speaker, text: str) -> None:
        """Join consecutive lines of output into one entry, for as long as they fit."""
        follows_output = bool(self._batch) and self._batch[-1][0] is Speaker.OUTPUT
        fits = self._size_of_last_entry + size(text) <= self._largest_entry
        if not (kind is Speaker.OUTPUT and follows_output and fits):
            self._batch.append((kind, []))
            self._size_of_last_entry = 0

        _, lines = self._batch[-1]
        lines.append(text)
        self._size_of_last_entry += size(text) + 1
        self._batch_length += len(text) + 1

    def _store(self, entries: list[Entry]) -> list[int]:
        progress = Progress(
            entries,
            activity=one_line(self._activity or "", 200),
            conversation=self.conversation_id,
            denied=self._denied,
            sandbox=self._sandbox,
            refused=self._refused,
        )
        if self._has_new_spending:
            return record_progress(self._board, self._run_id, replace(progress, usage=self.spent))
        return append_transcript(self._board, self._run_id, progress)


class _Trimmer:
    """Keeps a stored transcript within its limit: half for the beginning, and half for the end."""

    def __init__(self, board: Board, run_id: int) -> None:
        self._board = board
        self._run_id = run_id
        self._half = board.limits.transcript // 2
        self._room_at_beginning = self._half - size(_CUT_NOTE)
        self._end: deque[tuple[int, int]] = deque()
        self._size_of_end = 0
        self._note_id: int | None = None  # The note replaces the first entry that is cut.

    def add(self, stored: list[tuple[int, int]]) -> None:
        """Take the ids and sizes of new entries, and cut those that no longer fit."""
        for entry_id, entry_size in stored:
            self._room_at_beginning -= entry_size
            if self._room_at_beginning < 0:
                self._end.append((entry_id, entry_size))
                self._size_of_end += entry_size

        last_cut_id = None
        while self._size_of_end > self._half:
            last_cut_id, entry_size = self._end.popleft()
            self._size_of_end -= entry_size
            self._note_id = self._note_id or last_cut_id

        if self._note_id and last_cut_id:
            cut_transcript(self._board, self._run_id, self._note_id, last_cut_id, _CUT_NOTE)
