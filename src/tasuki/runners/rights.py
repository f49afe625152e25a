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
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.runners.file_access import FileAccess
from tasuki.runners.restrictions import PathRule
from tasuki.sandbox.mounts import View

# Tasuki itself commits and publishes, and all worktrees of a repository share one stash.
# In the sandbox these commands are harmless, because git is private there and has no login.
NEVER = ("git commit", "git push", "git stash", "gh pr")


@immutable
class Wish:
    """One thing that an agent asks permission for. Other packages' runners use this name."""

    tool: Tool | None  # It is None for a tool that is none of the four.
    target: str  # This is a command, a path, an address or a query.
    by_rule: bool = False  # A rule in the agent's own settings wants a person to be asked.
    # The run has this tool beside the four, as with an MCP server's. Only a rule asks about it.
    is_given: bool = False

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
    asks: bool = True  # If False, only a rule in the agent's own settings leads to a question.
    view: View | None = None  # Its commands run in Tasuki's sandbox, which shows these files.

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

    @property
    def forbidden(self) -> tuple[str, ...]:
        """Return the patterns of all commands that it may never run."""
        if self.view:
            return self.denied
        return (*NEVER, *self.denied)

    @property
    def runs_any_command(self) -> bool:
        """Say whether every command that is not forbidden runs without a question."""
        return Tool.SHELL in self.tools and not self.asks

    def always_allows(self, tool: Tool) -> bool:
        """Say whether Tasuki accepts every use of a tool that the agent's own rules let through."""
        return tool is Tool.READ or (tool is Tool.WEB and self.web)

    def judge(self, wish: Wish) -> bool | None:
        """Return True to allow a request, False to deny it, or None if a person must decide."""
        if self._is_denied_by_pattern(wish) or self.is_beyond_view(wish):
            return False
        if wish.is_given or self._is_automatic(wish):
            return None if wish.by_rule else True
        if not self._may_ask_for(wish.tool):
            return False
        if self.asks:
            return None

        # The web tools and unknown tools work outside the sandbox, which cannot hold them.
        if self.view and wish.tool in (Tool.WEB, None):
            return False
        if wish.by_rule or self._is_restricted_file(wish):
            return None
        return True

    def is_beyond_view(self, wish: Wish) -> bool:
        """Say whether a file tool, which works outside, would reach more than a command inside."""
        if not self.view or wish.tool not in (Tool.READ, Tool.EDIT):
            return False
        files = FileAccess(self.workspace)
        if files.is_in_git_folder(wish.target):  # Its settings can hold a token.
            return True
        path = files.resolve(wish.target)
        if wish.tool is Tool.EDIT:
            return not self.view.can_write(path)

        # A search reads all that a folder holds, also what the sandbox hides in it.
        searched = [path]
        if not path.is_relative_to(files.root):
            searched += [mount.path for mount in self.view.mounts if path in mount.path.parents]
        return not all(map(self.view.can_read, searched))

    def missing_access(self, wish: Wish) -> SandboxAccess | None:
        """Return what a person would have to open in the sandbox to allow a denied request."""
        if not self.view or wish.tool not in self.tools:
            return None
        if wish.tool is Tool.WEB:
            host = _host_name(wish.target.strip())
            if host and not self.asks:
                return SandboxAccess(AccessKind.HOST, host)
            return None

        files = FileAccess(self.workspace)
        if not self.is_beyond_view(wish) or files.is_in_git_folder(wish.target):
            return None
        path = files.resolve(wish.target)
        if path == Path("/"):  # Its meaning is not certain, so no grant would help.
            return None
        kind = AccessKind.READ if wish.tool is Tool.READ else AccessKind.WRITE
        return SandboxAccess(kind, str(path))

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

        if wish.tool is not Tool.SHELL or not self.forbidden:
            return False
        for words in shell_commands.possible_commands(wish.target.strip()):
            command = " ".join(words)
            for pattern in self.forbidden:
                if fnmatchcase(command, pattern) or fnmatchcase(command, f"{pattern} *"):
                    return True
        return False

    def _is_restricted_file(self, wish: Wish) -> bool:
        if wish.tool not in (Tool.READ, Tool.EDIT):
            return False
        path = FileAccess(self.workspace).resolve(wish.target)
        return any(rule.covers(path) for rule in self.restricted if rule.binds(wish.tool))

    def _is_automatic(self, wish: Wish) -> bool:
        """Say whether a request is one that needs no question."""
        from tasuki.runners.safe_commands import SafeCommands

        if wish.tool is Tool.SHELL and self.runs_any_command:
            return True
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
        # The agents read a backslash as a slash, as browsers do.
        return urlsplit(address.replace("\\", "/")).hostname
    except ValueError:
        return None
