"""Reads and copies skills, which are folders with a SKILL.md.

Every agent gets a skill in the same way: as text in its briefing, and as a copy that it can read.
"""

import os
import re
import zlib
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message
from tasuki.host import input_files

FILE = "SKILL.md"
_FRONT_MATTER = re.compile(r"\A\s*---[^\S\n]*\n.*?^---[^\S\n]*$", re.DOTALL | re.MULTILINE)


def instructions(folder: Path) -> str:
    """Return the text of a skill, without its front matter."""
    path = folder / FILE
    if not path.is_file():
        raise Invalid("board_tools.skill_file_missing", folder=folder, file=FILE)
    try:
        text = input_files.read_text(path, errors="replace")
    except Invalid as error:
        raise Invalid("board_tools.skill_unreadable", path=path, error=error) from None
    return _FRONT_MATTER.sub("", text).strip()


def place_of(folder: Path, inputs_folder: Path) -> Path:
    """Return where a run's copy of a skill is. A checksum keeps skills of the same name apart."""
    checksum = zlib.crc32(os.fsencode(folder))
    return inputs_folder / f"{folder.name}-{checksum:x}"


def copy(folder: Path, inputs_folder: Path, limits: Limits) -> None:
    """Copy a skill for a run. Links stay links, so that none brings along a file from outside."""
    import shutil

    instructions(folder)  # This refuses a folder that is not a skill.
    subject = Message("board_tools.skill_named", name=folder.name)
    total_bytes = 0

    def copy_within_limit(source: str, target: str) -> None:
        import shutil

        nonlocal total_bytes
        total_bytes += Path(source).stat().st_size
        limits.check("attachment", subject, total_bytes)
        shutil.copy2(source, target)

    destination = place_of(folder, inputs_folder)
    ignored = shutil.ignore_patterns(".git", "node_modules", ".venv")
    shutil.copytree(
        folder, destination, symlinks=True, ignore=ignored, copy_function=copy_within_limit
    )

    # SKILL.md may itself be a link, and the agent has to be able to read it.
    (destination / FILE).unlink()
    shutil.copyfile(folder / FILE, destination / FILE)
