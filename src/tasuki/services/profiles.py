"""Profiles as they are shown: with their rights, their load and their notes."""

from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.memory import find_notes
from tasuki.board.permissions import list_grants
from tasuki.board.read.records import count_by_profile
from tasuki.config.catalog import Catalog
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.states import Status
from tasuki.git import checkouts
from tasuki.host.folders import expanded

_LOAD = (Status.RUNNING, Status.READY, Status.TODO, Status.BLOCKED, Status.REVIEW)


def usable(catalog: Catalog) -> list[str]:
    return sorted(
        name for name, entry in catalog.profiles.items() if not isinstance(entry.item, Invalid)
    )


def outlines(
    board: Board, catalog: Catalog, names: list[str] | None = None
) -> list[dict[str, Any]]:
    load = count_by_profile(board)
    return [_outline(catalog, name, load) for name in names or usable(catalog)]


def show(board: Board, catalog: Catalog, name: str) -> dict[str, Any]:
    [found], written = outlines(board, catalog, [name]), catalog.entry(name)[1]
    grants = [
        {"id": grant.id, "wish": str(grant.permission.message)}
        for grant in list_grants(board, found["source"])
    ]
    return found | {
        "instructions": written.instructions,
        "grants": grants,
        "notes": len(find_notes(board, written.memory_key, None)),
    }


def memory_key(board: Board, catalog: Catalog, name: str) -> str:
    """Under which name its notes are kept. They outlive their profile's file."""
    try:
        return catalog.entry(name)[1].memory_key
    except TasukiError:
        if not find_notes(board, name, None):
            raise
        return name


def note_repo(cwd: Path, typed: str | None) -> str | None:
    """Turn a path that a person typed into the name that notes have for that repository or folder."""
    if typed is None:
        return None
    folder = (cwd / expanded(typed)).resolve()
    if not typed.strip() or not folder.is_dir():
        raise Invalid(f"There is no folder {typed!r}.")
    return str(checkouts.top_of(folder) or folder)


def _outline(catalog: Catalog, name: str, load: dict[tuple[str, str], int]) -> dict[str, Any]:
    entry, written = catalog.entry(name)
    profile = catalog.staffed(entry, written)
    facts = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in vars(profile).items()
    }
    del facts["instructions"], facts["identity"]
    moved = [f"{entry.vendor} is not installed, so {profile.runner} runs it, with its own model."]
    return facts | {
        "tools": sorted(profile.ceiling),
        "remarks": [*entry.remarks, *moved * (entry.vendor not in (None, profile.runner))],
        "load": {status: load.get((profile.name, status), 0) for status in _LOAD},
    }
