"""Lists the repository's and the user's skills, so that the model can read one when it applies."""

import os
from contextlib import suppress
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.text import clip, one_line
from tasuki.host import input_files, vendors
from tasuki.runners.api.runner import skill_folders
from tasuki.runners.file_access import FileAccess
from tasuki.runners.protocol import Turn

_INTRODUCTION = "## Skills\n\nIf one of these fits your task, read its file first, and follow it."
_LONGEST_DESCRIPTION = 300
_MOST_SKILLS = 200


def section(turn: Turn, room: int) -> str:
    """Return a section for the system prompt, or "" if there are no skills."""
    folders = [*vendors.skill_places(turn.workspace), *skill_folders(turn.env)]
    files = FileAccess(turn.workspace, turn.rights.readable)
    paths: dict[str, Path] = {}  # Of two skills with the same name, the first one wins.
    for folder in folders:
        for path in sorted(folder.glob("[!.]*/SKILL.md")):
            if files.may_read(str(path)):  # A run can write a link to any file.
                paths.setdefault(path.parent.name, path)

    lines = []
    for path in list(paths.values())[:_MOST_SKILLS]:
        with suppress(Invalid, OSError):
            lines += _describe(path, turn.workspace)
    if not lines:
        return ""
    return clip("\n".join([f"{_INTRODUCTION}\n", *lines]), room)


def _describe(path: Path, workspace: Path) -> list[str]:
    from tasuki.runners.claude import front_matter

    settings, _ = front_matter.split(input_files.read_text(path, errors="replace"))
    if settings.get("disable-model-invocation"):
        return []
    if path.is_relative_to(workspace):
        path = path.relative_to(workspace)
    name = os.fsencode(path).decode(errors="replace")
    return [f"- {name}: {one_line(str(settings.get('description', '')), _LONGEST_DESCRIPTION)}"]
