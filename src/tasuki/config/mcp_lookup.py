"""Decides which MCP servers a profile gets, and which definition each of its names stands for."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from tasuki.config import mcp_sources, trust
from tasuki.config.mcp_sources import Definition, Sources
from tasuki.domain import mcp_rules
from tasuki.domain.errors import Invalid, NotFound, Refused
from tasuki.domain.messages import Message, unknown
from tasuki.domain.profiles import Profile
from tasuki.git import checkouts
from tasuki.host import vendors

_DIGEST_LENGTH = 20


class ServerLookup:
    """Looks servers up for one task. It reads no more files than it has to."""

    def __init__(self, home: Path, folder: Path | None, repo: Path | None) -> None:
        """The task works on the user's `folder`. The user was in `repo` when they created it."""
        self.notices: list[Message] = []  # These tell the person what was left out, and why.
        self.folder = folder
        self._home = home
        self._repo = repo
        self._places = list(dict.fromkeys(place for place in (folder, repo) if place))
        self._sources = Sources()

    @classmethod
    def for_task(cls, home: Path, user_folder: str | None, repo: str | None) -> Self:
        folder = None
        if user_folder:
            folder = checkouts.top_of(Path(user_folder)) or Path(user_folder)
        if not repo:
            return cls(home, folder, None)
        return cls(home, folder, Path(repo))

    def for_profile(self, profile: Profile) -> list[Definition]:
        """Return the servers of a profile that has its runner."""
        if profile.mcp is None:
            return self._of_folder(profile.runner)

        definitions = []
        for name in mcp_rules.named_servers(profile.mcp):
            try:
                definitions.append(self._named(name, profile))
            except NotFound:
                # A file that was written for another tool often names servers of its author's.
                if not profile.identity:
                    raise
                self.notices.append(
                    Message("mcp_settings.left_out", profile=profile.name, name=name)
                )
        return definitions

    def _of_folder(self, runner: str | None) -> list[Definition]:
        if not self.folder:
            return []
        definitions = self._sources.of_repo(self.folder)
        self.notices += self._sources.problems
        if not definitions:
            return []

        turned_off = {item.name for item in self._of_tasuki if not item.settings.enabled}
        by_name: dict[str, Definition] = {}
        for definition in _own_agent_first(definitions, runner):
            by_name.setdefault(definition.name, definition)

        usable = []
        untrusted = []
        for definition in by_name.values():
            if definition.name in turned_off or not definition.settings.enabled:
                continue
            if definition.problem:
                self.notices.append(definition.problem)
            elif self._untrusted(definition):
                untrusted.append(definition.name)
            else:
                usable.append(definition)
        if untrusted:
            notice = Message("mcp_settings.untrusted", names=untrusted, repo=self.folder)
            self.notices.append(notice)
        return usable

    def _named(self, name: str, profile: Profile) -> Definition:
        known = set()
        for definition in self._candidates(profile):
            if definition.name == name:
                return self._usable(definition)
            known.add(definition.name)

        raise NotFound(
            "mcp_settings.unknown",
            unknown=unknown("mcp_server", name, known),
            profile=profile.name,
            name=name,
            settings=self._home / "config.toml",
            problems=self._sources.problems,
        )

    def _usable(self, definition: Definition) -> Definition:
        if definition.problem:
            raise Invalid(definition.problem)
        if not definition.settings.enabled:
            raise Refused("mcp_settings.turned_off", name=definition.name, place=definition.source)
        untrusted = self._untrusted(definition)
        if untrusted:
            raise Refused("catalog.needs_trust", privileges=untrusted, repo=definition.repo)
        return definition

    def _candidates(self, profile: Profile) -> Iterator[Definition]:
        """Yield every server that a profile can name, from the strongest to the weakest."""
        yield from in_agent_file(profile, self._repo)
        yield from self._of_tasuki
        yield from _own_agent_first(self._of_agents_and_repos, profile.runner)

    @cached_property
    def _of_tasuki(self) -> list[Definition]:
        return self._sources.of_tasuki(self._home)

    @cached_property
    def _of_agents_and_repos(self) -> list[Definition]:
        definitions = self._sources.of_agents(self._places)
        for place in self._places:
            definitions += self._sources.of_repo(place)
        return definitions

    def _untrusted(self, definition: Definition) -> list[Message]:
        if not definition.repo:
            return []
        return trust.not_granted(self._home, definition.repo, privileges([definition]))


def in_agent_file(profile: Profile, repo: Path | None) -> list[Definition]:
    """Return the servers that another tool's agent file defines for itself.

    They are read again for each run, because a definition may hold a secret and the board must not.
    """
    source = Path(profile.source)
    if not profile.identity or not profile.mcp or not source.is_file():
        return []

    from tasuki.config import mcp_agent_files, vendor_profiles

    vendor = profile.identity.partition(":")[0]
    if source.is_relative_to(vendors.user_folder(vendor)):
        repo = None
    elif not repo:
        return []
    servers = mcp_agent_files.servers_in(vendor_profiles.read_settings(vendor, source))
    return [
        replace(mcp_sources.define(vendor, source, name, written), repo=repo)
        for name, written in servers.items()
        if written
    ]


def privileges(definitions: Iterable[Definition]) -> list[Message]:
    """Return what a repository asks for with these servers. Any change to one needs trust again."""
    return [
        Message(
            "privileges.mcp_server",
            name=definition.name,
            path=definition.source.name,
            start=describe(definition),
            digest=_digest(definition),
        )
        for definition in definitions
        if definition.settings.enabled and not definition.problem
    ]


def describe(definition: Definition) -> str:
    """Return a server's command line or its address as it is written, without its secrets."""
    from tasuki.secrets import mcp_secrets

    server = definition.settings
    words = [f"{name}={value}" for name, value in server.env.items()]
    words += [server.command or server.url, *server.args]
    words += [f"{name}: {value}" for name, value in server.headers.items()]
    text = shlex.join(words)
    if server.cwd:
        text = f"cd {shlex.quote(server.cwd)} && {text}"
    written = [secret for secret in mcp_secrets.in_settings(server) if "${" not in secret]
    return str(mcp_secrets.hide(text, written))


def _digest(definition: Definition) -> str:
    import hashlib

    text = json.dumps([vars(definition.settings), definition.tools], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def _own_agent_first(definitions: Sequence[Definition], runner: str | None) -> list[Definition]:
    """Put the user's before a repository's, and within each the run's own agent first."""
    return sorted(definitions, key=lambda item: (item.repo is not None, item.vendor != runner))
