"""Skills: folders with a SKILL.md. Every agent gets them the same way, in its briefing and as a copy to read."""

import os
import re
import shutil
import zlib
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits
from tasuki.host import input_files

FILE = "SKILL.md"
_FRONT_MATTER = re.compile(r"\A\s*---[^\S\n]*\n.*?^---[^\S\n]*$", re.DOTALL | re.MULTILINE)


def instructions(folder: Path) -> str:
    path = folder / FILE
    if not path.is_file():
        raise Invalid(
            f"The skill {folder} has no {FILE}. Put it back, or name another with `tasuki edit`."
        )
    try:
        text = input_files.read_text(path, errors="replace")
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None
    return _FRONT_MATTER.sub("", text).strip()


def place_of(folder: Path, given: Path) -> Path:
    return given / f"{folder.name}-{zlib.crc32(os.fsencode(folder)):x}"


def copy(folder: Path, given: Path, limits: Limits) -> None:
    """Links stay links, so that none brings a file from outside along."""
    instructions(folder)
    total = 0

    def counted(source: str, target: str) -> None:
        nonlocal total
        total += Path(source).stat().st_size
        limits.check("attachment", f"skill {folder.name}", total)
        shutil.copy2(source, target)

    ignored = shutil.ignore_patterns(".git", "node_modules", ".venv")
    shutil.copytree(
        folder, place_of(folder, given), symlinks=True, ignore=ignored, copy_function=counted
    )
    (own := place_of(folder, given) / FILE).unlink()
    shutil.copyfile(folder / FILE, own)
