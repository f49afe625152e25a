"""A profile is a named role: who does a task, with which instructions and which rights."""

from dataclasses import replace
from enum import StrEnum

from tasuki.domain import mcp_rules
from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

COMMAND = "command"  # This runner starts a shell command, and no agent.
API = "api"  # This runner is the built-in agent, which needs only a model.
PERSON = "person"  # A run that a person did has this as its profile.

# Tasuki gives work to these profiles automatically.
DECOMPOSER = "decomposer"
RESOLVER = "resolver"
COMMITTER = "committer"
REVIEWER = "reviewer"


class Access(StrEnum):
    READ_ONLY = "read-only"
    EDIT = "edit"


class Tool(StrEnum):
    """A kind of tool, whatever each agent calls it."""

    READ = "read"
    EDIT = "edit"
    SHELL = "shell"
    WEB = "web"


@immutable
class Profile:
    name: str
    description: str = ""
    instructions: str = ""
    runner: str | None = None
    command: str | None = None  # Its runner starts this command line.
    model: str | None = None
    access: Access = Access.EDIT
    tools: tuple[Tool, ...] | None = None  # It never gets other tools, even by a person's answer.
    allow: tuple[str, ...] = ()  # It may also run these shell commands.
    deny: tuple[str, ...] = ()  # It may never run these shell commands.
    web: bool = False  # It may search the web and fetch pages without asking.
    sandbox: bool | None = (
        None  # It runs inside the sandbox, or outside. With None, Tasuki decides.
    )
    # It gets these MCP tools (see mcp_rules.py). With None, it gets the repository's servers.
    mcp: tuple[str, ...] | None = None
    skills: tuple[str, ...] = ()
    fallback: tuple[str, ...] = ()  # These runners take over while its own has no quota or credit.
    env: tuple[str, ...] = ()  # Its runs also get the environment variables with these names.
    needs: tuple[str, ...] = ()  # On a shared board, its host must have these resources.
    concurrency: int | None = None  # At most this many of its runs are live at once.
    daily_budget: float | None = None  # It may spend this many US dollars in a day.
    source: str = ""  # It was read from this file.
    # A profile from another tool's file always has this name, whichever other profiles exist.
    identity: str | None = None

    @property
    def memory_key(self) -> str:
        """Return the name under which its notes are stored."""
        return self.identity or self.name

    @property
    def possible_tools(self) -> frozenset[Tool]:
        """Return all the tools that it can ever be given.

        A read-only profile gets its shell only in the sandbox, where the workspace stays unchanged.
        """
        if self.access is Access.EDIT:
            if self.tools is None:
                return frozenset(Tool)
            return frozenset(self.tools)

        if self.tools is not None:
            return frozenset(self.tools) - {Tool.EDIT}
        if self.web:
            return frozenset({Tool.READ, Tool.SHELL, Tool.WEB})
        return frozenset({Tool.READ, Tool.SHELL})

    def limited_to(self, caller: "Profile") -> "Profile":
        """Return this profile without the rights that `caller` lacks."""
        access = self.access
        if caller.access is not Access.EDIT:
            access = caller.access
        return replace(
            self.without_sandbox_exemption(),
            access=access,
            tools=tuple(sorted(self.possible_tools & caller.possible_tools)),
            allow=tuple(command for command in self.allow if command in caller.allow),
            deny=tuple(dict.fromkeys([*self.deny, *caller.deny])),
            web=self.web and caller.web,
            mcp=mcp_rules.within(self.mcp, caller.mcp),
        )

    def without_sandbox_exemption(self) -> "Profile":
        """Return this profile without `sandbox: false`, for a chooser who may not grant that."""
        if self.sandbox is False:
            return replace(self, sandbox=None)
        return self

    def on_runner(self, runner: str) -> "Profile":
        """Return this profile for a runner that may not be its own.

        One vendor's model and command mean nothing to another vendor's agent, so they are dropped.
        """
        if runner == self.runner:
            return self
        others = tuple(name for name in self.fallback if name != runner)
        return replace(self, runner=runner, command=None, model=None, fallback=others)


def key(name: str) -> str:
    """Return the form in which names are compared.

    Names that differ only in case, in width or in how their words are joined are the same name.
    """
    return "-".join(folded(name).removeprefix("@").split())


def quota_key(runner: str, profile: Profile | None) -> str:
    """Return the name of the quota that a run uses.

    One runner can start several agents, each by its own command. Each of those has its own quota.
    """
    if profile and profile.command and profile.runner == runner and runner != COMMAND:
        return profile.command
    return runner
