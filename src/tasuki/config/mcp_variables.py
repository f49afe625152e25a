"""Names the variables that a board's MCP servers may need, for a dispatcher in the background."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tasuki.config import mcp_lookup, trust
from tasuki.config.mcp_sources import Sources
from tasuki.domain import mcp_rules
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Profile


def possible_variables(home: Path, profiles: Sequence[Profile]) -> set[str]:
    """`profiles` are those of the board that name a server. A run reports any broken file."""
    sources = Sources()
    definitions = []
    with suppress(Invalid):
        definitions += sources.of_tasuki(home)
    for repo in trust.trusted_folders(home):
        definitions += sources.of_repo(repo)

    names = {name for profile in profiles for name in mcp_rules.named_servers(profile.mcp or ())}
    if names:
        definitions += [item for item in sources.of_agents(None) if item.name in names]
    for profile in profiles:
        with suppress(Invalid):
            definitions += mcp_lookup.in_agent_file(profile, Path(profile.source).parent)
    return {name for definition in definitions for name in definition.settings.variables}
