"""Makes what a tool returns fit a model's context."""

import json
from typing import Any

from tasuki.agent_tools.definitions import Part
from tasuki.board import Board
from tasuki.board.read.handoffs import handoffs_of
from tasuki.board.read.records import get_body, get_timeline, get_transcript
from tasuki.board.read.serializers import show_task
from tasuki.domain.text import clip, size

BUDGET = 32_000
_PAGE = 10_000  # characters, of up to three bytes each


def encoded(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def text_of(board: Board, task: int, part: Part, asking_run: int | None = None) -> str:
    if part is Part.BODY:
        return get_body(board, task)
    if part is Part.COMMENTS:
        return "\n\n".join(
            f"{note['author']}: {note['body']}" for note in show_task(board, task)["comments"]
        )
    if part is Part.REPORT:
        return "\n\n".join(
            handoff.report or handoff.run.summary for handoff in handoffs_of(board, task)
        )
    others = [run for _, runs in get_timeline(board, task) for run in runs if run.id != asking_run]
    return "\n".join(entry.text for run in others[-1:] for entry in get_transcript(board, run.id))


def page(text: str, offset: int) -> str:
    end = offset + _PAGE
    return text[offset:end] + f"\n[… of {len(text):,} characters; go on with offset {end} …]" * (
        end < len(text)
    )


def listing(items: list[Any], more: int, name: str = "tasks") -> dict[str, Any]:
    """As many as fit, and how many more there are."""
    shown, room = [], BUDGET
    for item in items:
        if (room := room - size(encoded(item)) - 2) < 0:
            break
        shown.append(item)
    return {name: shown, "more": more + len(items) - len(shown)}


def within_budget(document: dict[str, Any], budget: int = BUDGET) -> Any:
    shortened: Any = document
    for text, items in ((8000, 50), (2000, 20), (500, 10), (200, 3)):
        if size(encoded(shortened)) <= budget:
            break
        shortened = {key: _shorten(value, text, items) for key, value in document.items()}
    return shortened


def _shorten(value: Any, text: int, items: int) -> Any:
    if isinstance(value, str):
        return clip(value, text, "ask for it as a part")
    if isinstance(value, list):
        return [_shorten(item, text, items) for item in value[-items:]]
    if isinstance(value, dict):
        return {
            key[:200]: _shorten(item, text, items)
            for key, item in list(value.items())[: items * 10]
        }
    return value
