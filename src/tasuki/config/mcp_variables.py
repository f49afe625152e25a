"""Names the variables that MCP servers may need, for a process that gets only what is named."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.config import mcp_lookup, trust
from tasuki.config.mcp_sources import Definition, Sources
from tasuki.domain import mcp_rules
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Profile


def possible_variables(home: Path, profiles: Sequence[Profile]) -> set[str]:
    """`profiles` are those of a board that name a server. Without any, no agent's file is read."""
    definitions = _of_tasuki_and_repos(home)
    names = {name for profile in profiles for name in mcp_rules.named_servers(profile.mcp or ())}
    if names:
        definitions += [item for item in Sources().of_agents(None) if item.name in names]
    for profile in profiles:
        with suppress(Invalid):
            definitions += mcp_lookup.in_agent_file(profile, Path(profile.source).parent)
    return _variables_of(definitions)


def of_all_servers(home: Path) -> set[str]:
    return _variables_of([*_of_tasuki_and_repos(home), *Sources().of_agents(None)])


def _of_tasuki_and_repos(home: Path) -> list[Definition]:
    sources = Sources()
    definitions = []
    with suppress(Invalid):  # A run reports the mistake.
        definitions += sources.of_tasuki(home)
    for repo in trust.trusted_folders(home):
        definitions += sources.of_repo(repo)
    return definitions


def _variables_of(definitions: Sequence[Definition]) -> set[str]:
    return {name for definition in definitions for name in definition.settings.variables}
