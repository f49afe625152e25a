"""Shows profiles with their rights and their load."""

from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.memory import find_notes
from tasuki.board.permissions import list_grants
from tasuki.board.read.records import count_by_profile
from tasuki.config.catalog import Catalog
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.states import Status
from tasuki.git import checkouts
from tasuki.host.folders import expanded, real

_LOAD_STATUSES = (Status.RUNNING, Status.READY, Status.TODO, Status.BLOCKED, Status.REVIEW)
_NOT_IN_OUTLINE = ("instructions", "identity")


def usable_names(catalog: Catalog) -> list[str]:
    """List the names of the profiles whose files could be read."""
    entries = catalog.profiles.items()
    return sorted(name for name, entry in entries if not isinstance(entry.item, Invalid))


def outlines(
    board: Board, catalog: Catalog, names: list[str] | None = None
) -> list[dict[str, Any]]:
    """Describe the named profiles as JSON, or else all that are usable."""
    load = count_by_profile(board)
    return [_outline(catalog, name, load) for name in names or usable_names(catalog)]


def show(board: Board, catalog: Catalog, name: str) -> dict[str, Any]:
    """Describe a profile as JSON, with its instructions, its grants and the count of its notes."""
    [outline] = outlines(board, catalog, [name])
    _, profile = catalog.entry(name)
    grants = [
        {"id": grant.id, "wish": str(grant.permission.message)}
        for grant in list_grants(board, outline["source"])
    ]
    return outline | {
        "instructions": profile.instructions,
        "grants": grants,
        "notes": len(find_notes(board, profile.memory_key, None)),
    }


def memory_key(board: Board, catalog: Catalog, name: str) -> str:
    """Return the name under which a profile's notes are kept. They outlive the profile's file."""
    try:
        _, profile = catalog.entry(name)
    except TasukiError:
        if not find_notes(board, name, None):
            raise
        return name
    return profile.memory_key


def note_repo(cwd: Path, typed: str | None) -> str | None:
    """Turn a path that a person typed into the name that notes use for that repository."""
    if typed is None:
        return None
    folder = real(cwd / expanded(typed))
    if not typed.strip() or not folder.is_dir():
        raise Invalid("profile_requests.no_folder", folder=typed)
    return str(checkouts.top_of(folder) or folder)


def _outline(catalog: Catalog, name: str, load: dict[tuple[str, str], int]) -> dict[str, Any]:
    entry, as_written = catalog.entry(name)
    profile = catalog.with_runner(entry, as_written)

    outline = {}
    for setting, value in vars(profile).items():
        if isinstance(value, tuple):
            value = list(value)
        if setting not in _NOT_IN_OUTLINE:
            outline[setting] = value

    remarks = [str(remark) for remark in entry.remarks]
    if entry.vendor not in (None, profile.runner):
        moved = Message("profile_requests.other_runner", vendor=entry.vendor, runner=profile.runner)
        remarks.append(str(moved))

    return outline | {
        "tools": sorted(profile.possible_tools),
        "remarks": remarks,
        "load": {status: load.get((profile.name, status), 0) for status in _LOAD_STATUSES},
    }
