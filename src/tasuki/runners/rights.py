"""Decides what an agent may do, what it may never do, and what a person must be asked about.

Every runner uses these rules.
"""

import shlex
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from tasuki.domain.immutable import immutable
from tasuki.domain.permissions import Permission
from tasuki.domain.profiles import Tool
from tasuki.runners.file_access import FileAccess
from tasuki.runners.restrictions import PathRule

# Tasuki itself commits and publishes, and all worktrees of a repository share one stash.
NEVER = ("git commit", "git push", "git stash", "gh pr")


@immutable
class Wish:
    """One thing that an agent asks permission for. Other packages' runners use this name."""

    tool: Tool | None  # It is None for a tool that is none of the four.
    target: str  # This is a command, a path, an address or a query.
    by_rule: bool = False  # A rule in the agent's own settings wants a person to be asked.

    def __str__(self) -> str:
        return str(self.permission.message)

    @property
    def permission(self) -> Permission:
        """Return what a person is asked about, and what `always` grants, with nothing invisible."""
        target = self.target.strip()
        if self.tool is Tool.WEB:
            target = _host_name(target) or "search"
        return Permission("".join(map(_make_visible, target)), self.tool)


@immutable
class Rights:
    """What one run may do."""

    workspace: Path
    tools: frozenset[Tool]
    allowed: tuple[str, ...] = ()  # It may run these shell commands, with any further arguments.
    denied: tuple[str, ...] = ()  # These are patterns of commands that it may never run.
    web: bool = False  # It may use the web without asking.
    disposable: bool = False  # The workspace is Tasuki's own, not a folder of the user's.
    readable: tuple[Path, ...] = ()  # It may also read these folders.
    restricted: tuple[PathRule, ...] = ()  # These files count as outside the workspace.

    @property
    def shell(self) -> bool:
        """Say whether it runs commands. Without the shell tool it still runs those in `allowed`."""
        return Tool.SHELL in self.tools or bool(self.allowed)

    @property
    def offered(self) -> list[Tool]:
        """Return the tools that the agent is given."""
        return [tool for tool in Tool if tool in self.tools or (tool is Tool.SHELL and self.shell)]

    @property
    def writes(self) -> bool:
        """Say whether it has any way to change files."""
        return Tool.EDIT in self.tools or self.shell

    @property
    def narrowed(self) -> bool:
        """Say whether it has less than the usual rights of an agent that edits."""
        return bool(self.denied) or not {Tool.EDIT, Tool.SHELL} <= self.tools

    def always_allows(self, tool: Tool) -> bool:
        """Say whether Tasuki accepts every use of a tool that the agent's own rules let through."""
        return tool is Tool.READ or (tool is Tool.WEB and self.web)

    def judge(self, wish: Wish) -> bool | None:
        """Return True to allow a request, False to deny it, or None if a person must decide."""
        if self._is_denied_by_pattern(wish):
            return False
        if self._is_automatic(wish):
            return None if wish.by_rule else True
        if self._may_ask_for(wish.tool):
            return None
        return False

    def touches(self, wish: Wish, rules: tuple[PathRule, ...]) -> bool:
        """Say whether a request would need a question if the files in `rules` were restricted."""
        return bool(rules) and replace(self, restricted=rules).judge(wish) is None

    def command_in(self, folder: str | None, command: str) -> str:
        """Put the agent's implicit `cd` before a command, so that it is judged where it runs."""
        if not folder:
            return command
        files = FileAccess(self.workspace)
        if files.resolve(folder) == files.root:
            return command
        return f"cd {shlex.quote(folder)} && {command}"

    def _is_denied_by_pattern(self, wish: Wish) -> bool:
        from tasuki.runners import shell_commands

        if wish.tool is not Tool.SHELL:
            return False
        for words in shell_commands.possible_commands(wish.target.strip()):
            command = " ".join(words)
            for pattern in (*NEVER, *self.denied):
                if fnmatchcase(command, pattern) or fnmatchcase(command, f"{pattern} *"):
                    return True
        return False

    def _is_automatic(self, wish: Wish) -> bool:
        """Say whether a request is one that needs no question."""
        from tasuki.runners.safe_commands import SafeCommands

        if wish.tool is not Tool.SHELL and wish.tool not in self.tools:
            return False
        if wish.tool is Tool.WEB:
            return self.web

        files = FileAccess(self.workspace, self.readable, self.restricted).with_linked_settings()
        if wish.tool is Tool.READ:
            return files.may_read(wish.target)
        if wish.tool is Tool.EDIT:
            return files.may_edit(wish.target)
        safe_commands = SafeCommands(files, self.tools, self.allowed, self.disposable)
        return safe_commands.includes(wish.target.strip())

    def _may_ask_for(self, tool: Tool | None) -> bool:
        """Say whether a person can allow a tool. An unknown one might get around narrow rights."""
        if tool is None:
            return not self.narrowed
        return tool in self.tools


def _make_visible(character: str) -> str:
    if character.isprintable() or character in "\n\t　":
        return character
    return ascii(character)[1:-1]


def _host_name(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None
