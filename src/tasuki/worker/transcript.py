"""Collects what a run says and spends, and stores it in batches."""

import threading
import time
from collections import deque
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import get_transcript
from tasuki.board.runs.progress import Progress, append_transcript, cut_transcript, record_progress
from tasuki.domain.runs import Entry, Speaker, Usage
from tasuki.domain.text import clip, one_line, size
from tasuki.secrets.masking import Mask

_CUT = "[… the middle of this transcript is cut (limits.transcript) …]"
_BATCH = 1 << 20


class Transcript:
    def __init__(self, board: Board, run: int, mask: Mask, workspace: Path) -> None:
        self._workspace = f"{workspace}/"
        self._board, self._run, self._mask = board, run, mask
        self._lock = threading.RLock()
        self._largest = min(64 << 10, board.limits.transcript // 8)
        self._pending: list[tuple[Speaker, list[str]]] = []
        self._pending_size = self._last_size = 0
        self._activity: str | None = None
        self._earlier_turns = self.spent = Usage()
        self._denied: list[str] = []
        self._news = self._new_spending = False
        self._head_room = board.limits.transcript // 2 - size(_CUT)
        self._tail: deque[tuple[int, int]] = deque()  # ids and sizes
        self._tail_size = 0
        self._note: int | None = None
        self.conversation_id: str | None = None
        self.last_sign_of_life = time.monotonic()
        self._bound([(entry.id, size(entry.text)) for entry in get_transcript(board, run)])

    def entry(self, kind: Speaker, text: str) -> str:
        text = self._mask(text.replace(self._workspace, "") if kind is Speaker.TOOL else text)
        kept = text if len(text) * 4 < self._largest else clip(text, self._largest)
        with self._lock:
            joins = kind is Speaker.OUTPUT and self._pending and self._pending[-1][0] is kind
            if not joins or self._last_size + size(kept) > self._largest:
                self._pending.append((kind, []))
                self._last_size = 0
            self._pending[-1][1].append(kept)
            self._last_size += size(kept) + 1
            self._pending_size += len(kept) + 1
            if kind is not Speaker.RESULT and text.strip():
                self._activity = text[:500]
            if self._pending_size > _BATCH:
                self.flush()
        return text

    def progress(self, text: str) -> None:
        with self._lock:
            self._activity, self._news = self._mask(text), True

    def alive(self) -> None:
        self.last_sign_of_life = time.monotonic()

    def conversation(self, conversation: str) -> None:
        with self._lock:
            self.conversation_id, self._news = conversation, True
            self.flush()  # at once: without it a successor could not resume

    def usage(self, usage: Usage) -> None:
        with self._lock:
            self.spent, self._new_spending = self._earlier_turns + usage, True
            self.flush()  # at once: other runs draw on the same budget

    def denied(self, what: str) -> None:
        with self._lock:
            self._denied.append(one_line(self._mask(what).replace(self._workspace, ""), 300))
            self.entry(Speaker.TASUKI, f"Denied: {self._denied[-1]}")

    def next_turn(self) -> None:
        self._earlier_turns = self.spent

    def flush(self) -> None:
        with self._lock:
            if not (self._pending or self._news or self._new_spending):
                return
            entries = [Entry(kind, "\n".join(lines)) for kind, lines in self._pending]
            activity = self._activity and one_line(self._activity, 200)
            usage = self.spent if self._new_spending else None
            store = record_progress if usage else append_transcript
            ids = store(
                self._board,
                self._run,
                Progress(entries, activity, self.conversation_id, usage, self._denied),
            )
            self._denied = []
            self._pending, self._pending_size, self._news, self._new_spending = [], 0, False, False
            self._bound(
                [(stored, size(entry.text)) for stored, entry in zip(ids, entries, strict=True)]
            )

    def _bound(self, stored: list[tuple[int, int]]) -> None:
        """Half of the limit goes to the beginning; the other half is a window on the end."""
        for entry, amount in stored:
            self._head_room -= amount
            if self._head_room < 0:
                self._tail.append((entry, amount))
                self._tail_size += amount
        last_cut = None
        while self._tail_size > self._board.limits.transcript // 2:
            last_cut, amount = self._tail.popleft()
            self._tail_size -= amount
            self._note = self._note or last_cut
        if self._note and last_cut:
            cut_transcript(self._board, self._run, self._note, last_cut, _CUT)
