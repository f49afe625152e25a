"""Lists the MCP servers that profiles can name here, and the mistakes that show without a start."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from tasuki.config import mcp_lookup, trust
from tasuki.config.catalog import Catalog
from tasuki.config.mcp_sources import Definition, Sources
from tasuki.domain.errors import TasukiError
from tasuki.domain.mcp_settings import OF_THE_RUN
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile


def findings(catalog: Catalog) -> Iterator[tuple[str, Message]]:
    """Yield each finding after its status, which is one of those that `doctor` shows."""
    sources = Sources()
    own = sources.of_tasuki(catalog.home)
    definitions = [*own, *sources.of_agents([catalog.repo] if catalog.repo else [])]
    if catalog.repo:
        definitions += sources.of_repo(catalog.repo)

    usable = [item for item in definitions if item.settings.enabled and not item.problem]
    for _, group in groupby(usable, attrgetter("source")):
        yield _of_one_file(catalog, list(group))

    for problem in [*sources.problems, *(item.problem for item in definitions if item.problem)]:
        yield "warning", problem
    for definition in own:
        if definition.settings.enabled:
            yield from (("warning", problem) for problem in _missing_for(definition))
    yield from _of_profiles(catalog)


def _missing_for(definition: Definition) -> Iterator[Message]:
    name, server = definition.name, definition.settings
    known = (*os.environ, *OF_THE_RUN)
    missing = [variable for variable in server.required_variables if variable not in known]
    if missing:
        yield Message("mcp_settings.missing_variables", name=name, variables=missing)

    # Only a run can find a program by a variable, a relative path or the server's own PATH.
    is_plain = re.fullmatch(r"/[^$]+|[^/$]+", server.command) and "PATH" not in server.env
    if is_plain and not shutil.which(server.command):
        yield Message("mcp_settings.missing_program", name=name, program=server.command)


def _of_one_file(catalog: Catalog, definitions: list[Definition]) -> tuple[str, Message]:
    names = [definition.name for definition in definitions]
    source, repo = definitions[0].source, definitions[0].repo
    if repo and trust.not_granted(catalog.home, repo, mcp_lookup.privileges(definitions)):
        return "absent", Message("mcp_settings.found_untrusted", names=names, place=source)
    return "ok", Message("mcp_settings.found", names=names, place=source)


def _of_profiles(catalog: Catalog) -> Iterator[tuple[str, Message]]:
    lookup = mcp_lookup.ServerLookup(catalog.home, catalog.repo, catalog.repo)
    for entry in catalog.profiles.values():
        if isinstance(entry.item, Profile) and entry.item.mcp and not entry.vendor:
            try:
                lookup.for_profile(catalog.with_runner(entry, entry.item))
            except TasukiError as error:
                yield "warning", error.message
