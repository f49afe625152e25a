"""The entries of a profile's `mcp`, which say which MCP tools its runs get.

calendar            every tool of a server
tracker/get_*       the tools that match, where `*` stands for any text
!tracker/delete_*   never these, whatever other entries say; here the server may be `*`
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable

BOARD_SERVER = "tasuki"  # The board's own tools have this name, so no other server can.
ALL = "*"

_ENTRY = r"!?[^/\s*!]+(/[^\s\[\]?]+)?|!\*/[^\s\[\]?]+"
_LONGEST_ENTRY = 200


@immutable
class Rule:
    server: str
    tools: str = ALL  # This is a pattern.
    excludes: bool = False

    @staticmethod
    def parse(entry: str) -> "Rule":
        server, _, tools = entry.removeprefix("!").partition("/")
        if server != ALL:
            server = server_name(server)
        return Rule(server, tools or ALL, entry.startswith("!"))

    def __str__(self) -> str:
        entry = f"{self.server}/{self.tools}".removesuffix(f"/{ALL}")
        if self.excludes:
            return f"!{self.server}/{self.tools}"
        return entry

    def matches(self, server: str, tool: str) -> bool:
        """Say whether it is about a tool, or about all the tools that match another pattern."""
        return self.server in (server, ALL) and fnmatchcase(tool, self.tools)


def server_name(name: str) -> str:
    """Return a server's name with only the characters that every agent accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def check_name(name: str) -> None:
    """Refuse a name that no server can have."""
    if not name.isascii():  # `server_name` would make two such names the same.
        raise Invalid("mcp_settings.not_ascii", name=name)
    if name == BOARD_SERVER:
        raise Invalid("mcp_settings.reserved_name", name=name)


def is_entry(text: str) -> bool:
    return len(text) <= _LONGEST_ENTRY and bool(re.fullmatch(_ENTRY, text))


def check(entries: Iterable[str]) -> None:
    for entry in entries:
        if not is_entry(entry):
            raise Invalid("mcp_settings.bad_entry", entry=entry[:_LONGEST_ENTRY])
        check_name(entry.removeprefix("!").partition("/")[0])


def named_servers(entries: Iterable[str]) -> list[str]:
    rules = map(Rule.parse, entries)
    return list(dict.fromkeys(rule.server for rule in rules if not rule.excludes))


def allows(entries: Iterable[str], server: str, tool: str) -> bool:
    matching = [rule for rule in map(Rule.parse, entries) if rule.matches(server, tool)]
    return bool(matching) and not any(rule.excludes for rule in matching)


def within(own: tuple[str, ...] | None, limit: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """Return entries that allow nothing but what both allow.

    None stands for the repository's servers. Only a run can tell which those are, so they have
    nothing in common with any list.
    """
    if own is None and limit is None:
        return None
    own_rules = [Rule.parse(entry) for entry in own or ()]
    limit_rules = [Rule.parse(entry) for entry in limit or ()]

    kept = [*_covered(own_rules, limit_rules), *_covered(limit_rules, own_rules)]
    if kept:
        kept += [rule for rule in (*own_rules, *limit_rules) if rule.excludes]
    return tuple(dict.fromkeys(map(str, kept)))


def _covered(rules: list[Rule], by: list[Rule]) -> list[Rule]:
    """Return the rules that allow no more than one of the others does."""
    allowing = [other for other in by if not other.excludes]
    return [
        rule
        for rule in rules
        if not rule.excludes and any(other.matches(rule.server, rule.tools) for other in allowing)
    ]
