"""A named role."""

from dataclasses import replace
from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

COMMAND = "command"  # the runner that is no agent
DECOMPOSER, RESOLVER = "decomposer", "resolver"  # the roles that Tasuki calls on by itself
PERSON = "person"  # the profile of a run that a person did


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
    command: str | None = None
    model: str | None = None
    access: Access = Access.EDIT
    tools: tuple[Tool, ...] | None = (
        None  # the most that it can be given, also by a person's answer
    )
    allow: tuple[str, ...] = ()  # further shell commands that it may run
    deny: tuple[str, ...] = ()  # shell commands that it may never run
    web: bool = False  # may search and fetch without asking
    skills: tuple[str, ...] = ()
    fallback: tuple[str, ...] = ()  # runners that take over while its own is out of quota
    env: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # resources of its host, on a shared board
    concurrency: int | None = None
    daily_budget: float | None = None
    source: str = ""
    identity: str | None = (
        None  # for another tool's file: the name that it has whatever else there is
    )

    @property
    def memory_key(self) -> str:
        """Whose notes it has."""
        return self.identity or self.name

    @property
    def ceiling(self) -> frozenset[Tool]:
        if self.access is Access.EDIT:
            return frozenset(Tool if self.tools is None else self.tools)
        if self.tools is None:
            return frozenset({Tool.READ, Tool.WEB} if self.web else {Tool.READ})
        return frozenset(self.tools) & {Tool.READ, Tool.WEB}

    def within(self, caller: "Profile") -> "Profile":
        """With no right that the caller lacks."""
        return replace(
            self,
            access=self.access if caller.access is Access.EDIT else caller.access,
            tools=tuple(sorted(self.ceiling & caller.ceiling)),
            allow=tuple(command for command in self.allow if command in caller.allow),
            deny=tuple(dict.fromkeys([*self.deny, *caller.deny])),
            web=self.web and caller.web,
        )

    def on(self, runner: str) -> "Profile":
        """Given to an agent that may be another than its own. One vendor's model means nothing to another."""
        if runner == self.runner:
            return self
        others = tuple(name for name in self.fallback if name != runner)
        return replace(self, runner=runner, command=None, model=None, fallback=others)


def key(name: str) -> str:
    """Names that differ only in case, width or the joining of their words are the same name."""
    return "-".join(folded(name).removeprefix("@").split())


def quota(runner: str, profile: Profile | None) -> str:
    """Whose quota a run draws on. Agents behind one runner that are named by their commands each have their own."""
    return (
        profile.command
        if profile and profile.command and profile.runner == runner != COMMAND
        else runner
    )
