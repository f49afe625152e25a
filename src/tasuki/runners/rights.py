"""What an agent may do unasked, what it may never do, and what is a person's to decide. The same for every runner."""

import os
import re
import shlex
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from tasuki.domain.immutable import immutable
from tasuki.domain.permissions import Permission
from tasuki.domain.profiles import Tool
from tasuki.host.folders import expanded
from tasuki.runners import wildcards
from tasuki.runners.restrictions import PathRule, pattern_for

NEVER = (
    "git commit",
    "git push",
    "git stash",
    "gh pr",
)  # Tasuki's to do; and all worktrees share one stash
_LOOKING = (
    *["cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "rg", "tail", "true", "wc"],
    *(f"git {verb}" for verb in ("blame", "diff", "log", "ls-files", "show", "status")),
)
# Options that write or start a program, and words that the shell could turn into a path outside.
_NOT_ONLY_LOOKING = re.compile(
    r"^--(ou|pre\b|ext|hostname)|^-(exec|ok|delete|fp|fls)|^-.*[/~]|^~|^=[a-z]|^[^{]*+\{[^,.]*+[,.].*\}|(^|/)\.[*?[]",
    re.DOTALL,
)
_GUARDED = {
    ".git",
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".tasuki",
    ".mcp.json",
    ".vscode",
}
_MOST_FOLDER_CHANGES = 4
_JOINS = {"&&", "||", ";", "|"}
_QUOTED_OR_OPERATOR = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|([();<>|&`\n]+)""", re.DOTALL)
_HARMLESS_REDIRECTION = re.compile(r"(?<!\s)\s++(2>&1|2?>\s*/dev/null)(?=\s|;|$)")


@immutable
class Wish:
    tool: Tool | None  # None for one that is none of the four
    target: str  # a command, a path, an address or a query
    by_rule: bool = False  # a rule in the agent's own settings wants a person to be asked

    def __str__(self) -> str:
        return str(self.permission.message)

    @property
    def permission(self) -> Permission:
        """Return what a person is asked about, and what `always` grants. Nothing in it is invisible."""
        target = self.target.strip()
        if self.tool is Tool.WEB:
            target = _site(target) or "search"
        shown = "".join(
            char if char.isprintable() or char in "\n\t　" else ascii(char)[1:-1] for char in target
        )
        return Permission(shown, self.tool)


@immutable
class Rights:
    workspace: Path
    tools: frozenset[Tool]
    allowed: tuple[str, ...] = ()  # shell commands, with any further arguments
    denied: tuple[str, ...] = ()
    web: bool = False
    disposable: bool = False  # the workspace is Tasuki's own, not a folder of the user's
    readable: tuple[Path, ...] = ()  # further folders
    restricted: tuple[
        PathRule, ...
    ] = ()  # files of the workspace that are treated as if they lay outside

    @property
    def shell(self) -> bool:
        """Without the shell tool, it still runs the commands that are named for it."""
        return Tool.SHELL in self.tools or bool(self.allowed)

    @property
    def offered(self) -> list[Tool]:
        return [tool for tool in Tool if tool in self.tools or (tool is Tool.SHELL and self.shell)]

    def unasked(self, tool: Tool) -> bool:
        """Every use of it that the agent's own rules let through is fine."""
        return tool is Tool.READ or (tool is Tool.WEB and self.web)

    @property
    def writes(self) -> bool:
        return Tool.EDIT in self.tools or self.shell

    @property
    def narrowed(self) -> bool:
        """Has less than an editing agent's usual rights."""
        return bool(self.denied) or not {Tool.EDIT, Tool.SHELL} <= self.tools

    def judge(self, wish: Wish) -> bool | None:
        """None if it is for a person to say."""
        verdict = replace(self, restricted=(*self.restricted, *self._linked_settings()))._judge(
            wish
        )
        return None if verdict and wish.by_rule else verdict

    def touches(self, wish: Wish, rules: tuple[PathRule, ...]) -> bool:
        """Say whether a wish would need a question if the files that some rules name were kept from the agent."""
        return bool(rules) and replace(self, restricted=rules).judge(wish) is None

    def command_in(self, folder: str | None, command: str) -> str:
        """Return a command with the `cd` that its agent does first, so that it is judged where it will run."""
        if not folder or self._resolved(folder) == self.workspace.resolve():
            return command
        return f"cd {shlex.quote(folder)} && {command}"

    def _linked_settings(self) -> list[PathRule]:
        """Return rules for the files that guarded names link to, such as `.claude` to `config/claude`."""
        targets = {self._resolved(name) for name in _GUARDED} - {
            self._home / name for name in _GUARDED
        }
        return [
            PathRule(Tool.EDIT, pattern_for(path)) for path in targets if self._home in path.parents
        ]

    def _judge(self, wish: Wish) -> bool | None:
        if wish.tool is Tool.SHELL:
            return self._judge_command(wish.target)
        if wish.tool is None:
            return False if self.narrowed else None
        if wish.tool not in self.tools:
            return False
        if wish.tool is Tool.WEB:
            return self.web or None
        return (
            self._reads(wish.target) if wish.tool is Tool.READ else self._edits(wish.target)
        ) or None

    def _judge_command(self, command: str) -> bool | None:
        command = _HARMLESS_REDIRECTION.sub("", command.strip())
        parts = parts_of(command)
        if any(_forbids(rule, part) for rule in (*NEVER, *self.denied) for part in parts):
            return False
        if command in self.allowed or self._runs_unasked(command, parts):
            return True
        return None if Tool.SHELL in self.tools else False

    def _runs_unasked(self, command: str, parts: list[list[str]]) -> bool:
        joins = _cut(command)[1]
        if not 0 < len(parts) < 50 or re.search(r"[$`\n]|(^|\s)#", command) or not joins <= _JOINS:
            return False
        if sum(words[0] == "cd" for words in parts) > _MOST_FOLDER_CHANGES:
            return False
        try:
            return self._all_run(parts, _patterns_in(command), cd_holds=joins <= {"&&"})
        except wildcards.TooManyFiles:
            return False

    def _all_run(self, parts: list[list[str]], patterns: set[str], *, cd_holds: bool) -> bool:
        """After a `cd`, paths start there, and must stay there.

        Unless `cd_holds`, the rest may also run where it was before, as it does after `cd missing;`.
        """
        for index, words in enumerate(parts):
            if not self._runs(words, patterns):
                return False
            if words[0] == "cd":
                if len(words) != 2 or words[1].startswith(("-", "+")) or words[1] in patterns:
                    return False
                if not self._moved_to(words[1])._all_run(
                    parts[index + 1 :], patterns, cd_holds=cd_holds
                ):
                    return False
                if cd_holds:
                    break
        return True

    def _moved_to(self, folder: str) -> "Rights":
        guarded = not self._edits(folder) and self._resolved(folder) != self.workspace.resolve()
        tools = self.tools - {Tool.EDIT} if guarded else self.tools
        return replace(self, workspace=self._resolved(folder), tools=tools)

    def _runs(self, words: list[str], patterns: set[str]) -> bool:
        if any(
            words[: len(stem)] == stem for command in self.allowed for stem in parts_of(command)
        ):
            return True
        if Tool.SHELL not in self.tools or any(map(_NOT_ONLY_LOOKING.search, words)):
            return False
        # A pattern that matches nothing stays as it is, so the word itself is judged too.
        given = words[1:]
        matched = [
            path
            for word in given
            if word in patterns
            for path in wildcards.expand(word, self.workspace)
        ]
        if any(path.startswith("-") for path in matched):
            return False
        if words[0] in ("mkdir", "touch") or (self.disposable and words[0] in ("cp", "mv", "rm")):
            if any(_may_name_guarded(word) for word in given if word in patterns):
                return False
            paths = [word for word in given if not re.fullmatch("-[prRf]+", word)]
            if words[0] in ("cp", "mv") and paths and paths[-1] in patterns:
                return False
            return Tool.EDIT in self.tools and self._changes(words[0], [*matched, *paths])
        prints = words[:2] == ["sed", "-n"] and re.fullmatch(
            r"[\d,]+p( [^ -]\S*)*", " ".join(words[2:])
        )
        looks = prints or any(words[: len(stem)] == stem for stem in map(str.split, _LOOKING))
        return bool(looks) and Tool.READ in self.tools and all(map(self._reads, [*given, *matched]))

    def _changes(self, program: str, paths: list[str]) -> bool:
        """Say whether it may edit the paths, and all that the program would copy, move or remove with them."""
        if any(path.startswith("-") or not self._edits(path) for path in paths):
            return False
        if program in ("mkdir", "touch") or not paths:
            return True
        trees = [self._resolved(path) for path in paths]
        if program != "rm":
            trees += self._copies(paths[:-1], trees.pop())
        for tree in trees:
            inside = wildcards.beneath(tree)
            if not self._edits(str(tree)) or any(map(self._is_guarded, inside)):
                return False
            # `rm` removes only the link, but a copy is written through it.
            if program != "rm" and not all(
                self._edits(str(path)) for path in inside if path.is_symlink()
            ):
                return False
        return True

    def _copies(self, sources: list[str], target: Path) -> list[Path]:
        """Return where `cp` or `mv` would put each source."""
        if not os.path.isdir(target):  # noqa: PTH112 (it does not raise on a name that is too long)
            return [target]
        return [target / source.rstrip("/").rpartition("/")[2] for source in sources]

    def _reads(self, path: str) -> bool:
        found = self._resolved(path)
        if any(rule.tool is Tool.READ and rule.covers(found) for rule in self.restricted):
            return False
        return any(
            found.is_relative_to(folder.resolve()) for folder in (self.workspace, *self.readable)
        )

    def _edits(self, path: str) -> bool:
        """Not where an edit would make a program run later."""
        found = self._resolved(path)
        if not found.is_relative_to(self._home) or found == self._home:
            return False
        as_written = Path(
            os.path.normpath(self._home / path)
        )  # a guarded name may itself be a link
        if as_written.is_relative_to(self._home) and self._is_guarded(as_written):
            return False
        return not self._is_guarded(found)

    def _is_guarded(self, path: Path) -> bool:
        """Say whether a path in the workspace is one that it may not edit without asking."""
        if not _GUARDED.isdisjoint(part.lower() for part in path.parts[len(self._home.parts) :]):
            return True
        return any(rule.covers(path) for rule in self.restricted)

    @cached_property
    def _home(self) -> Path:
        return self.workspace.resolve()

    def _resolved(self, path: str) -> Path:
        try:
            return (self.workspace / expanded(path)).resolve()
        except (OSError, RuntimeError, ValueError):
            return Path("/")


def parts_of(command: str) -> list[list[str]]:
    """The words of each simple command. None at all if its quotes do not close."""
    try:
        return [words for piece in _cut(command)[0] if (words := shlex.split(piece))]
    except ValueError:
        return []


def _cut(command: str) -> tuple[list[str], set[str]]:
    """The pieces between the operators that are not quoted, and those operators."""
    marks = [found for found in _QUOTED_OR_OPERATOR.finditer(command) if found[1]]
    starts, ends = (
        [0, *(mark.end() for mark in marks)],
        [*(mark.start() for mark in marks), len(command)],
    )
    return [command[start:end] for start, end in zip(starts, ends, strict=True)], {
        mark[1] for mark in marks
    }


def _patterns_in(command: str) -> set[str]:
    """Return the words that the shell will expand, because they have a wildcard outside quotes."""
    unquoted = _QUOTED_OR_OPERATOR.sub(
        lambda found: found[1] or re.sub(r"[*?[]", "_", found[0]), command
    )
    pairs = zip(chain(*parts_of(command)), chain(*parts_of(unquoted)), strict=True)
    return {word for word, bare in pairs if wildcards.has_wildcard(bare)}


def _may_name_guarded(pattern: str) -> bool:
    """Say whether a pattern such as `.git*` aims at a guarded name, whether or not that exists yet."""
    hidden = [part for part in pattern.split("/") if part.startswith(".")]
    return any(wildcards.may_match(name, part) for part in hidden for name in _GUARDED)


def _forbids(rule: str, words: list[str]) -> bool:
    return any(fnmatchcase(" ".join(words), pattern) for pattern in (rule, f"{rule} *"))


def _site(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None
