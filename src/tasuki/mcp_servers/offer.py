"""A third party's server as a run's agent sees it, with only the tools that the run may use."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from tasuki.config.mcp_sources import Definition
from tasuki.domain import mcp_rules
from tasuki.domain.errors import ProgramFailed, TasukiError
from tasuki.domain.mcp_rules import ALL, Rule
from tasuki.domain.messages import Message, some_of
from tasuki.mcp_servers.link import Link
from tasuki.mcp_servers.session import JsonObject, Request, RpcError, no_such_method, text_result

_MOST_NAMED_TOOLS = 40
# This gives the key under which each method returns its list.
_LISTINGS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


class Offer:
    takes_turns = False

    def __init__(
        self,
        definition: Definition,
        link: Link,
        entries: Sequence[str],
        on_activity: Callable[[], None],
        *,
        only_reading: bool,
    ) -> None:
        """`entries` are a profile's `mcp`. `on_activity` is called for as long as a call lasts."""
        self.definition = definition
        self.link = link
        self._name = definition.name
        self._entries = entries
        self._on_activity = on_activity
        self._only_reading = only_reading
        self._all_tools: list[JsonObject] = []
        self._is_up_to_date = False
        self._listings: dict[str, JsonObject] = {}  # These stand in for a stopped server.

    @property
    def tools(self) -> list[JsonObject]:
        return [tool for tool in self._all_tools if self._allows(tool)]

    @property
    def capabilities(self) -> JsonObject:
        """Resources and prompts go only to a run that may use the whole server."""
        capabilities: JsonObject = {"tools": {"listChanged": True}}
        if mcp_rules.allows(self._entries, self._name, ALL):
            offered = self.link.introduction.get("capabilities", {})
            capabilities |= {kind: {} for kind in ("resources", "prompts") if kind in offered}
        return capabilities

    def list_tools(self, on_tick: Callable[[], None]) -> None:
        """Ask the server for its tools, unless they are known."""
        if not self._is_up_to_date:
            self._all_tools = self.link.request("tools/list", {}, on_tick)["tools"]
            self._is_up_to_date = True

    def stop_until_called(self, on_tick: Callable[[], None]) -> None:
        """Stop the server. What an agent lists as it starts does not start the server again."""
        for method, key in _LISTINGS.items():
            if self._offers(method):
                entries = []
                with suppress(ProgramFailed, RpcError):
                    entries = self.link.request(method, {}, on_tick)[key]
                self._listings[method] = {key: entries}
        self.link.close()

    def forget_tools(self) -> None:
        self._is_up_to_date = False

    def unmatched_entries(self) -> list[Message]:
        """Say which of the profile's patterns match no tool, since those are probably mistakes."""
        names = [tool["name"] for tool in self._all_tools]
        known = some_of(sorted(names), _MOST_NAMED_TOOLS)
        return [
            Message("mcp_servers.no_match", entry=str(rule), tools=known)
            for rule in map(Rule.parse, self._entries)
            if rule.server == self._name and rule.tools != ALL and not rule.excludes
            if not any(rule.matches(self._name, name) for name in names)
        ]

    def introduction(self) -> JsonObject:
        unnamed = {"serverInfo": {"name": self._name, "version": "1"}}
        return unnamed | self.link.introduction | {"capabilities": self.capabilities}

    def answer(self, request: Request) -> JsonObject:
        if not self._offers(request.method):
            raise no_such_method()

        def on_tick() -> None:
            self._on_activity()
            if request.is_cancelled:
                raise ProgramFailed("mcp_servers.cancelled")

        if request.method == "tools/list":
            if self.link.is_open:  # An agent asks as it starts, when no project's code may run.
                self.list_tools(on_tick)
            return {"tools": self.tools}
        if request.method in self._listings and not self.link.is_open:
            return self._listings[request.method]
        if request.method != "tools/call":
            return self.link.request(request.method, request.params, on_tick)

        name = request.params.get("name")
        if not any(tool["name"] == name for tool in self.tools):
            return text_result(str(Message("mcp_servers.not_offered", tool=name)), is_error=True)
        try:
            return self.link.request(
                request.method, request.params, on_tick, request.report_progress
            )
        except TasukiError as error:
            failure = Message("mcp_servers.call_failed", name=self._name, error=error)
            return text_result(str(failure), is_error=True)

    def _offers(self, method: str) -> bool:
        return method.partition("/")[0] in self.capabilities

    def _allows(self, tool: JsonObject) -> bool:
        is_read_only = (tool.get("annotations") or {}).get("readOnlyHint")
        if self._only_reading and not is_read_only:
            return False
        in_its_file = [
            f"!{self._name}/{pattern[1:]}" if pattern.startswith("!") else f"{self._name}/{pattern}"
            for pattern in self.definition.tools
        ]
        limits = (self._entries, in_its_file)
        return all(mcp_rules.allows(entries, self._name, tool["name"]) for entries in limits)
