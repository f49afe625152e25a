"""Writes the copy from which Claude Code loads a repository's instructions, skills and settings.

Claude Code works outside the sandbox, and loads these files again whenever they change. So it never
reads them from the workspace, which a run can write. It gets a folder that stands in for the
workspace. That has no links, no import that leads out, and no hook that the user has not trusted.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tasuki.domain.limits import MIB
from tasuki.domain.messages import Message, some_of
from tasuki.host import disk
from tasuki.runners.claude import front_matter, imports, user_files
from tasuki.runners.claude.hooks import TrustedHooks
from tasuki.runners.claude.rules import user_folder
from tasuki.runners.claude.sources import INSTRUCTION_NAMES, Source, Sources
from tasuki.runners.file_access import GUARDED_NAMES
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, pattern_for

_MOST_BYTES = 50 * MIB
_MEMORY = (
    "These are your notes from the user's own sessions in this repository. Their files are in "
    "{folder}. You cannot change them here.\n\n{index}"
)


@contextmanager
def new_folder(turn: Turn, sources: Sources) -> Iterator[Path]:
    """Yield an empty folder for the copy, among the files that the agent may read."""
    folder = turn.folder.resolve() / "given" / "claude"
    if folder.is_relative_to(sources.top):  # Claude Code refuses a folder there.
        with TemporaryDirectory(prefix="tasuki-claude-") as temporary:
            yield Path(temporary).resolve()
        return

    disk.delete_folder(folder)
    folder.mkdir(parents=True)
    yield folder


class ProjectCopy:
    """The copy for one turn."""

    def __init__(self, turn: Turn, sources: Sources, folder: Path) -> None:
        self._turn = turn
        self._sources = sources
        self.folder = folder
        self._top = folder / "project"
        self._start = self._top / sources.workspace.relative_to(sources.top)
        self._hooks = TrustedHooks(turn, folder)
        self._instructions: set[Path] = set()  # These have been copied, with their imports.
        self._bytes_left = _MOST_BYTES

    @property
    def arguments(self) -> list[str]:
        """Return the options that make Claude Code use the copy."""
        pair = [str(self._sources.top), str(self._top)]
        return ["--checkout-stand-in", *pair, f"--project-config-root={self._start}"]

    @property
    def excluded(self) -> list[str]:
        """Return patterns for the instructions above the workspace. The copy has the checkout's."""
        own_folder = user_folder(self._turn.env).resolve()
        patterns = []
        for folder in self._sources.top.parents:
            start = pattern_for(folder).rstrip("/")
            patterns += [f"{start}/{name}" for name in INSTRUCTION_NAMES]
            if (folder / ".claude").resolve() != own_folder:
                patterns += [f"{start}/.claude/{name}" for name in ("*.md", "rules/**")]
        return patterns

    @property
    def advice(self) -> str:
        """Return what the model must know about the copy, if it sees any of its paths."""
        if not any(self._top.rglob("*.md")):
            return ""
        return (
            f"The instructions and skills in {self._top} are read-only copies. "
            f"The repository itself is in {self._sources.top}."
        )

    @property
    def notices(self) -> Iterator[Message]:
        if self._sources.left_out:
            yield Message("claude.files_left_out", files=some_of(self._sources.left_out))
        if self._hooks.unsupported:
            yield Message("claude.hooks_left_out", hooks=some_of(self._hooks.unsupported))

    def write(self, settings: JsonObject) -> None:
        """Fill the copy. `settings` are those of the repository that a run keeps."""
        (self._top / ".git").mkdir(parents=True)  # The search for skills goes no further up.
        settings = settings | {"hooks": self._hooks.for_settings()}
        self._write(self._start / ".claude/settings.json", json.dumps(settings).encode())

        sources = self._sources.in_repository()
        instructions = [source for source in sources if _is_instruction(source.name)]
        self._copy_instructions(instructions)
        self._copy_users_imports()
        self._copy_from_above()
        self._copy_memory()
        self._add_at_start(instructions)

        for source in sources:
            self._copy(source)
            if source.name.name == "SKILL.md" and (self._top / source.name).exists():
                self._copy_files_of_skill(source)

    def _copy(self, source: Source) -> None:
        target = self._top / source.name
        if source.name in self._instructions:
            return
        content = self._sources.read(source)
        if content is not None:
            self._write(target, self._cleaned(source, content), is_program=_is_program(source))

    def _copy_files_of_skill(self, skill: Source) -> None:
        for source in self._sources.beside(skill):
            if _is_instruction(source.name):
                self._copy_instructions([source])
            else:
                self._copy(source)

    def _copy_instructions(self, sources: list[Source]) -> None:
        pending = sources[::-1]
        while pending:
            source = pending.pop()
            if source.name in self._instructions or not _can_be_imported(source.name):
                continue
            self._instructions.add(source.name)
            content = self._sources.read(source)
            if content is None:
                continue

            text = self._cleaned(source, content).decode(errors="replace")
            names = self._write_instructions(self._top / source.name, text, _is_program(source))
            pending += self._sources.imported(source, names)

    def _cleaned(self, source: Source, content: bytes) -> bytes:
        """Remove what gives rights from a file that can define a skill or a subagent."""
        if not _can_define(source.name):
            return content
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        settings, body = front_matter.split(text)
        # Scripts often find the repository by their own path, so they run where they really are.
        body = body.replace("${CLAUDE_PROJECT_DIR}", str(self._sources.workspace))
        if not source.is_users:
            body = body.replace("${CLAUDE_SKILL_DIR}", str(source.path.parent))
        hooks = self._hooks.for_definition(source.name)
        return front_matter.join(settings, body, hooks).encode(errors="replace")

    def _add_at_start(self, instructions: list[Source]) -> None:
        """Load the instructions of the person's subfolder at once, or else another vendor's."""
        names = [source.name for source in self._sources.at_start(instructions)]
        if self._start == self._top:
            self._add_imports("subfolder.md", [name for name in names if not _is_at_top(name)])

        has_own = any(name.name != "CLAUDE.local.md" for name in names)
        has_rules = any(source.name.parts[:2] == (".claude", "rules") for source in instructions)
        if self._turn.instructions and not has_own and not has_rules:
            self._add_rule("repository.md", self._turn.instructions)

    def _copy_users_imports(self) -> None:
        """Add the user's own instructions that lie in the repository, where none is read."""
        top = self._sources.top
        own_folder = user_folder(self._turn.env).resolve()
        names = []
        for path in map(Path.resolve, user_files.instructions(self._turn.env)):
            if not path.is_relative_to(top) or not path.exists():
                continue
            name = path.relative_to(top)
            self._copy_instructions([Source(top, name, path.is_relative_to(own_folder))])
            names.append(name)
        self._add_imports("user.md", names)

    def _copy_from_above(self) -> None:
        """Add the instructions from above the checkout as rules, which are loaded in any folder."""
        for number, source in enumerate(self._sources.above_repository()):
            content = self._sources.read(source)
            if content:
                text = content.decode("utf-8-sig", errors="replace")
                self._add_rule(f"above-{number:03}-{source.name.name}", text)

    def _copy_memory(self) -> None:
        """Show Claude Code's own memory of the checkout, which a run must not change."""
        folder = self._top / ".claude/memory"
        notes = user_files.memory(self._turn.env, self._sources.checkout)
        for name, text in notes.items():
            self._add_text(folder / name, text)
        if "MEMORY.md" in notes:
            self._add_rule("memory.md", _MEMORY.format(folder=folder, index=notes["MEMORY.md"]))

    def _add_imports(self, rule_name: str, names: list[Path]) -> None:
        lines = [f"@../../../{name}".replace(" ", "\\ ") for name in names]
        if lines:
            self._add_rule(rule_name, "\n".join(lines))

    def _add_rule(self, name: str, text: str) -> None:
        self._add_text(self._top / ".claude/rules/tasuki" / name, text)

    def _add_text(self, target: Path, text: str) -> None:
        """Write instructions that are no file of the repository, and copy what they import."""
        importer = Source(self._top, target.relative_to(self._top))
        names = self._write_instructions(target, text)
        self._copy_instructions(self._sources.imported(importer, names))

    def _write_instructions(self, target: Path, text: str, is_program: bool = False) -> list[Path]:
        """Write a file whose imports Claude Code follows, and return the names of those."""
        home = home_folder(self._turn.env)
        text, names = imports.follow(text, target.parent, self._top, home, self._is_writable)
        self._write(target, text.encode(errors="replace"), is_program=is_program)
        return names

    def _is_writable(self, path: Path) -> bool:
        if self._turn.box:
            return self._turn.box.view.can_write(path)
        return Path(os.path.realpath(path)).is_relative_to(self._sources.workspace)

    def _write(self, target: Path, content: bytes, *, is_program: bool = False) -> None:
        self._bytes_left -= len(content)
        with suppress(OSError):  # One name can be a file in the checkout, and a folder here.
            if self._bytes_left >= 0:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
                if is_program:
                    target.chmod(0o700)
                return
        self._sources.left_out.append(str(target.relative_to(self._top)))


def _is_instruction(name: Path) -> bool:
    return name.name in INSTRUCTION_NAMES or "/.claude/rules/" in f"/{name}"


def _is_at_top(name: Path) -> bool:
    return name.parts[0] in (*INSTRUCTION_NAMES, ".claude")


def _can_define(name: Path) -> bool:
    """Say whether Claude Code could take a file for a skill, a command or a subagent."""
    pattern = r"/\.claude/((agents|commands|output-styles)/.*|skills/.*skill)\.md$"
    return bool(re.search(pattern, f"/{name}".lower(), re.DOTALL))


def _can_be_imported(name: Path) -> bool:
    """Keep an import from bringing settings or a plug-in's manifest into the copy."""
    lowered = Path(str(name).lower())
    guarded = [
        part for part in lowered.parts if part in GUARDED_NAMES or part.startswith(".claude")
    ]
    if not guarded or lowered.suffix == ".md":
        return True
    return len(guarded) == 1 and "/.claude/skills/" in f"/{lowered}"


def _is_program(source: Source) -> bool:
    return os.access(source.path, os.X_OK)
