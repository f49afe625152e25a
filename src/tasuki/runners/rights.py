"""What an agent may do unasked, what it may never do, and what is a person's to decide. The same for every runner."""

import re
import shlex
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host.folders import expanded

NEVER = ("git commit", "git push", "git stash", "gh pr")  # Tasuki's to do; and all worktrees share one stash
_LOOKING = (
    *["cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "rg", "tail", "true", "wc"],
    *(f"git {verb}" for verb in ("blame", "diff", "log", "ls-files", "show", "status")),
)
# Options that write or start a program, and words that the shell could turn into a path outside.
_NOT_ONLY_LOOKING = re.compile(
    r"^--(ou|pre\b|ext|hostname)|^-(exec|ok|delete|fp|fls)|^-.*[/~]|^~|\{.*[,.].*\}|(^|/)\.[*?[]"
)
_GUARDED = {".git", ".agents", ".claude", ".codex", ".gemini", ".opencode", ".tasuki", ".mcp.json", ".vscode"}
_JOINS = {"&&", "||", ";", "|"}
_QUOTED_OR_OPERATOR = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|([();<>|&`\n]+)""", re.DOTALL)
_HARMLESS_REDIRECTION = re.compile(r"\s+(2>&1|2?>\s*/dev/null)(?=\s|;|$)")
_VERBS = {Tool.READ: "read", Tool.EDIT: "change", Tool.SHELL: "run", Tool.WEB: "use the web", None: "use"}


@immutable
class Wish:
    tool: Tool | None  # None for one that is none of the four
    target: str  # a command, a path, an address or a query

    def __str__(self) -> str:
        """What a person is asked about, and what `always` grants. Nothing in it is invisible."""
        target = self.target.strip()
        if self.tool is Tool.WEB:
            target = _site(target) or "search"
        shown = "".join(char if char.isprintable() or char in "\n\t　" else ascii(char)[1:-1] for char in target)
        return f"{_VERBS[self.tool]}: {shown}"


@immutable
class Rights:
    workspace: Path
    tools: frozenset[Tool]
    allowed: tuple[str, ...] = ()  # shell commands, with any further arguments
    denied: tuple[str, ...] = ()
    web: bool = False
    disposable: bool = False  # the workspace is Tasuki's own, not a folder of the user's
    readable: tuple[Path, ...] = ()  # further folders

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
        if wish.tool is Tool.SHELL:
            return self._judge_command(wish.target)
        if wish.tool is None:
            return False if self.narrowed else None
        if wish.tool not in self.tools:
            return False
        if wish.tool is Tool.WEB:
            return self.web or None
        return (self._reads(wish.target) if wish.tool is Tool.READ else self._edits(wish.target)) or None

    def _judge_command(self, command: str) -> bool | None:
        command = _HARMLESS_REDIRECTION.sub("", command.strip())
        parts = parts_of(command)
        if any(_forbids(rule, part) for rule in (*NEVER, *self.denied) for part in parts):
            return False
        plain = 0 < len(parts) < 50 and not re.search(r"[$`\n]|(^|\s)#", command) and _cut(command)[1] <= _JOINS
        if command in self.allowed or (plain and self._all_run(parts)):
            return True
        return None if Tool.SHELL in self.tools else False

    def _all_run(self, parts: list[list[str]]) -> bool:
        """After a `cd`, paths start there, and must stay there."""
        match parts:
            case [["cd", folder] as first, *rest] if self._runs(first):
                guarded = not self._edits(folder) and self._resolved(folder) != self.workspace.resolve()
                tools = self.tools - {Tool.EDIT} if guarded else self.tools
                return replace(self, workspace=self._resolved(folder), tools=tools)._all_run(rest)
            case [first, *rest]:
                return self._runs(first) and self._all_run(rest)
        return True

    def _runs(self, words: list[str]) -> bool:
        if any(words[: len(stem)] == stem for command in self.allowed for stem in parts_of(command)):
            return True
        if Tool.SHELL not in self.tools or words in (["cd"], ["cd", "-"]) or any(map(_NOT_ONLY_LOOKING.search, words)):
            return False
        if words[0] in ("mkdir", "touch", *("cp", "mv", "rm") * self.disposable):
            paths = [word for word in words[1:] if not re.fullmatch("-[prRf]+", word)]
            return Tool.EDIT in self.tools and all(not path.startswith("-") and self._edits(path) for path in paths)
        prints = words[:2] == ["sed", "-n"] and re.fullmatch(r"[\d,]+p( [^ -]\S*)*", " ".join(words[2:]))
        looks = prints or any(words[: len(stem)] == stem for stem in map(str.split, _LOOKING))
        return bool(looks) and Tool.READ in self.tools and all(map(self._reads, words[1:]))

    def _reads(self, path: str) -> bool:
        return any(self._resolved(path).is_relative_to(folder.resolve()) for folder in (self.workspace, *self.readable))

    def _edits(self, path: str) -> bool:
        """Not where an edit would make a program run later."""
        found, home = self._resolved(path), self.workspace.resolve()
        inside = found.is_relative_to(home) and found != home
        return inside and _GUARDED.isdisjoint(part.lower() for part in found.relative_to(home).parts)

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
    starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(command)]
    return [command[start:end] for start, end in zip(starts, ends, strict=True)], {mark[1] for mark in marks}


def _forbids(rule: str, words: list[str]) -> bool:
    return any(fnmatchcase(" ".join(words), pattern) for pattern in (rule, f"{rule} *"))


def _site(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None
