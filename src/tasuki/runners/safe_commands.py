"""Decides which shell commands an agent may run without asking."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.runners import shell_commands, wildcards
from tasuki.runners.file_access import FileAccess, may_name_guarded
from tasuki.runners.shell_commands import PlainLine, Words

_MAX_COMMANDS = 49
_MAX_FOLDER_CHANGES = 4  # Each one can double the folders in which the rest must be judged.

_READING_PROGRAMS = (
    *("cat", "cd", "echo", "find", "grep", "head", "ls"),
    *("nl", "pwd", "rg", "tail", "true", "wc"),
)
_READING_GIT_COMMANDS = ("blame", "diff", "log", "ls-files", "show", "status")
_SED_PRINTS_LINES = re.compile(r"[\d,]+p( [^ -]\S*)*")
_CREATING_PROGRAMS = ("mkdir", "touch")
_COPYING_PROGRAMS = ("cp", "mv")
_HARMLESS_FILE_OPTIONS = re.compile("-[prRf]+")
_UNSAFE_WORD = re.compile(
    r"""
      ^--(ou|pre\b|ext|hostname)    # These options write a file or start a program.
    | ^-(exec|ok|delete|fp|fls)     # So do these, of find.
    | ^-.*[/~]                      # A path is attached to an option.
    | ^~ | ^=[a-z]                  # The shell makes this a home folder, or zsh a program's path.
    | ^[^{]*+\{[^,.]*+[,.].*\}      # Braces can expand to any path.
    | (^|/)\.[*?[]                  # The pattern can match the parent folder.
    """,
    re.DOTALL | re.VERBOSE,
)


@immutable
class SafeCommands:
    """The commands that a run is allowed by name, and those that only use its own files."""

    files: FileAccess
    tools: frozenset[Tool]
    allowed: tuple[str, ...]
    may_remove_files: bool

    def includes(self, text: str) -> bool:
        """Say whether everything on a command line is safe."""
        if any(shell_commands.is_same_line(text, allowed) for allowed in self.allowed):
            return True

        line = shell_commands.plain_line(text)
        if line is None or not 0 < len(line.commands) <= _MAX_COMMANDS:
            return False
        folder_changes = [words for words in line.commands if words[0] == "cd"]
        if len(folder_changes) > _MAX_FOLDER_CHANGES:
            return False

        prefixes = [
            words for allowed in self.allowed for words in shell_commands.listed_commands(allowed)
        ]
        try:
            return self._are_safe(line, prefixes)
        except wildcards.TooManyFiles:
            return False

    def _are_safe(self, line: PlainLine, prefixes: list[Words]) -> bool:
        """Judge each command. After a `cd`, paths start in the new folder and must stay there."""
        for index, words in enumerate(line.commands):
            is_allowed = any(words[: len(prefix)] == prefix for prefix in prefixes)
            if not (is_allowed or self._is_safe(words, line.patterns)):
                return False
            if words[0] != "cd":
                continue

            if len(words) != 2 or words[1].startswith(("-", "+")) or words[1] in line.patterns:
                return False
            rest = replace(line, commands=line.commands[index + 1 :])
            if not self._after_cd(words[1])._are_safe(rest, prefixes):
                return False
            # With other operators the rest may also run in the old folder, as after `cd missing;`.
            if line.operators <= {"&&"}:
                break
        return True

    def _after_cd(self, folder: str) -> "SafeCommands":
        destination = self.files.resolve(folder)
        tools = self.tools
        if destination != self.files.root and not self.files.may_edit(folder):
            tools -= {Tool.EDIT}
        return replace(self, files=replace(self.files, folder=destination), tools=tools)

    def _is_safe(self, words: Words, patterns: set[str]) -> bool:
        """Say whether a simple command only reads or changes files that are open to it."""
        if Tool.SHELL not in self.tools or any(_UNSAFE_WORD.search(word) for word in words):
            return False

        # A pattern that matches nothing stays as it is, so each word itself is judged too.
        program, *arguments = words
        matches = []
        for word in arguments:
            if word in patterns:
                matches += wildcards.expand(word, self.files.folder)
        if any(path.startswith("-") for path in matches):
            return False

        removes_or_copies = program == "rm" or program in _COPYING_PROGRAMS
        if program in _CREATING_PROGRAMS or (removes_or_copies and self.may_remove_files):
            return self._is_safe_change(words, matches, patterns)

        if Tool.READ not in self.tools or not _only_reads(words):
            return False
        return all(self.files.may_read(path) for path in [*arguments, *matches])

    def _is_safe_change(self, words: Words, matches: list[str], patterns: set[str]) -> bool:
        """Say whether it may edit the paths, and all that would be copied or removed with them."""
        program, *arguments = words
        if Tool.EDIT not in self.tools:
            return False
        if any(may_name_guarded(word) for word in arguments if word in patterns):
            return False

        operands = [word for word in arguments if not _HARMLESS_FILE_OPTIONS.fullmatch(word)]
        if program in _COPYING_PROGRAMS and operands and operands[-1] in patterns:
            return False
        paths = [*matches, *operands]
        if any(path.startswith("-") or not self.files.may_edit(path) for path in paths):
            return False
        if program in _CREATING_PROGRAMS or not paths:
            return True

        trees = [self.files.resolve(path) for path in paths]
        is_copy = program in _COPYING_PROGRAMS
        if is_copy:
            target = trees.pop()
            trees += _destinations(paths[:-1], target)
        return all(self._may_change_tree(tree, through_links=is_copy) for tree in trees)

    def _may_change_tree(self, tree: Path, *, through_links: bool) -> bool:
        """Judge a folder and its contents. `rm` removes a link, but `cp` writes through it."""
        contents = wildcards.beneath(tree)
        if not self.files.may_edit(str(tree)) or any(map(self.files.is_guarded, contents)):
            return False
        if not through_links:
            return True
        return all(self.files.may_edit(str(path)) for path in contents if path.is_symlink())


def _only_reads(words: Words) -> bool:
    program, *arguments = words
    if program == "git":
        return bool(arguments) and arguments[0] in _READING_GIT_COMMANDS
    if words[:2] == ["sed", "-n"]:
        return bool(_SED_PRINTS_LINES.fullmatch(" ".join(words[2:])))
    return program in _READING_PROGRAMS


def _destinations(sources: list[str], target: Path) -> list[Path]:
    """Return where `cp` or `mv` would put each source."""
    if not os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on a name that is too long.)
        return [target]
    return [target / source.rstrip("/").rpartition("/")[2] for source in sources]
