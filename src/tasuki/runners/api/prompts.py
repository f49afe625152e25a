"""What the built-in agent is told beside its briefing. Each vendor's program has such texts."""

import os

from tasuki.agent_loop.whole_files import FILES_HEADING
from tasuki.domain.profiles import Tool
from tasuki.domain.text import clip
from tasuki.runners.protocol import Turn

HOW_TO_WORK = (
    "You act only by calling tools. What you write as plain text changes no file, and reaches "
    "nobody. Never guess what a file holds: read it."
)
_FIRST_STEP = "First read the files that your task concerns, once each."
_THEN_EDIT = (
    "Then make the changes that your task asks for, with `write`. Nobody has made them yet. "
    "Call `complete` only after that, and leave out `report` unless your role asks for one."
)
_THEN_REPORT = (
    "Then call `complete` with what your role asks for, in a few short lines. Others make the "
    "changes later."
)
_LONGEST_LISTING = 600  # The unit is bytes.


def with_files(turn: Turn, briefing: str, *, is_small: bool) -> str:
    """Add the names at the top of the workspace. That saves most tasks their first request."""
    if Tool.READ not in turn.rights.tools:
        return briefing

    names = []
    with os.scandir(turn.workspace) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            name = os.fsencode(entry.name).decode(errors="replace")
            names.append(f"{name}/" if entry.is_dir(follow_symlinks=False) else name)
    listing = clip(", ".join(sorted(names)), _LONGEST_LISTING)
    if not listing:
        return briefing
    briefing += f"\n## {FILES_HEADING}\n\n{listing}\n"
    if is_small:  # A small model would otherwise hand off at once, with what it guesses.
        then = _THEN_EDIT if Tool.EDIT in turn.rights.tools else _THEN_REPORT
        briefing += f"\n{_FIRST_STEP} {then}\n"
    return briefing
