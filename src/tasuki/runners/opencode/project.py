"""Reads the repository's instructions, agents and skills in OpenCode's place.

OpenCode would follow any link in them, and it has a login. So it is told to leave the project
alone, and gets copies of what the run's commands could read too.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.domain.limits import MIB
from tasuki.runners.opencode import agent_files, settings
from tasuki.runners.opencode.settings import Settings
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import texts

# OpenCode takes the files of the first of these names that the project has.
INSTRUCTION_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")

_CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class Project:
    """Finds and reads the repository's files for one turn."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._workspace = turn.workspace.resolve()
        self._checkout = (turn.checkout or turn.workspace).resolve()

    def find(self, pattern: str) -> list[Path]:
        """List the matches from the repository's top down to where the task was created.

        A worktree lacks what git ignores, so that is taken from the user's checkout.
        """
        found = []
        if not self._turn.rights.disposable:
            for folder in reversed(self._workspace.parents):
                if folder.is_relative_to(self._checkout):
                    found += _matches(folder, pattern)

        subfolder = Path(self._turn.subfolder)
        for name in (*reversed(subfolder.parents), subfolder):
            matches = _matches(self._workspace / name, pattern)
            found += matches or _matches(self._checkout / name, pattern)
        return list(dict.fromkeys(found))

    def read(self, path: Path, limit: int = MIB) -> bytes | None:
        """Return a file's content, or None if it is too large or the run may not see it."""
        real_path = Path(os.path.realpath(path))
        with suppress(OSError):
            if not real_path.is_file() or not self._may_read(path, real_path):
                return None
            with os.fdopen(os.open(real_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                # A command of another run could have swapped in a link since the check.
                if (
                    self._turn.box
                    and Path(f"/proc/self/fd/{file.fileno()}").readlink() != real_path
                ):
                    return None
                if os.fstat(file.fileno()).st_size <= limit:
                    return file.read(limit)
        return None

    def instructions(self, patterns: list[str]) -> str:
        """Return the text of the usual files and of those that match relative patterns."""
        paths = self._usual_instructions()
        for pattern in patterns:
            paths += self.find(pattern)

        parts = [self._turn.instructions]
        for path in dict.fromkeys(paths):
            text = self._read_text(path)
            if text:
                parts.append(f"Instructions from: {path}\n{text}")
        return "\n".join(part for part in parts if part)

    def agents(self) -> dict[str, Settings]:
        """Return the definitions in the project's Markdown files, by the agents' names."""
        agents: dict[str, Settings] = {}
        for name in agent_files.FOLDERS:
            for folder in self.find(f".opencode/{name}"):
                for path in agent_files.files_in(folder):
                    text = self._read_text(path)
                    if text:
                        agents |= agent_files.parse(path.relative_to(folder), text)
        return agents

    def refuse_programs_in_markdown(self) -> None:
        """Without the sandbox, nothing keeps OpenCode from parsing the files in `.opencode`."""
        for folder in self.find(".opencode"):
            for path in agent_files.files_in(folder):
                if path.suffix.lower() == ".md" and path.is_file():
                    with path.open("rb") as file:
                        if agent_files.names_a_language(file.read(1024)):
                            raise Refused("opencode.program_in_markdown", path=path)

    def _usual_instructions(self) -> list[Path]:
        for name in INSTRUCTION_NAMES:
            paths = self.find(name)
            if paths and self._turn.instructions and name != "CONTEXT.md":
                return []  # The turn has their text already, with what they import.
            if paths:
                return paths
        return []

    def _read_text(self, path: Path) -> str:
        return (self.read(path) or b"").decode("utf-8-sig", "replace")

    def _may_read(self, path: Path, real_path: Path) -> bool:
        if ".git" in real_path.parts:
            return False
        box = self._turn.box
        if box and box.view.can_read(real_path):
            return True
        if not box and (real_path.is_relative_to(self._workspace) or real_path.suffix == ".md"):
            return True
        in_checkout = path.is_relative_to(self._checkout) and path == real_path
        return in_checkout and not path.is_relative_to(self._workspace)


def instruction_settings(turn: Turn, project: Project, copy: Path) -> list[str]:
    """Write the project's instructions into `copy`, and return the setting that names them all."""
    layers = settings.read_layers(turn.env, turn.checkout)
    named = [name for layer in layers for name in texts(layer.get("instructions"))]
    elsewhere = [name for name in named if name.startswith(("/", "~/", "http://", "https://"))]
    patterns = [name for name in named if name not in elsewhere]
    copy.write_text(project.instructions(patterns), "utf-8", "replace")
    return [str(copy), *elsewhere]


def _matches(folder: Path, pattern: str) -> list[Path]:
    paths = []
    for alternative in _without_choices(pattern):
        if alternative.endswith("**"):
            alternative += "/*"
        with suppress(OSError, ValueError, IndexError, NotImplementedError):
            paths += sorted(folder.glob(alternative))
    return paths


def _without_choices(pattern: str) -> Iterator[str]:
    """Turn `*.{md,txt}` into `*.md` and `*.txt`."""
    match = _CHOICES.search(pattern)
    if not match:
        yield pattern
        return
    for choice in match[1].split(","):
        yield from _without_choices(pattern[: match.start()] + choice + pattern[match.end() :])
