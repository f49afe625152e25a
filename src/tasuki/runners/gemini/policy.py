"""Writes the policy that holds Gemini CLI to a run's rights.

That policy outranks all other rules, so it must repeat their restrictions.
"""

from collections.abc import Iterator

from tasuki.domain.profiles import Tool
from tasuki.runners.gemini import rules as gemini_rules
from tasuki.runners.gemini.rules import SHELL, Rule, new_rule
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.rights import Rights, Wish

TOOLS = {
    Tool.READ: ["read_file", "read_many_files", "list_directory", "glob", "grep_search"],
    Tool.EDIT: ["write_file", "replace"],
    Tool.SHELL: [SHELL],
    Tool.WEB: ["web_fetch", "google_web_search"],
}
# These also read the instructions in the folders that they use. So do the tools that edit.
READS_WITH_CONTEXT = ["read_file", "read_many_files", "list_directory"]
SKILL = "activate_skill"
SUBAGENT = "invoke_agent"
_MCP = "mcp_*"  # Only the run's own servers are started.
_BACKGROUND_TOOLS = ["list_background_processes", "read_background_output"]
_PLAN_TOOLS = {"enter_plan_mode": ["default"], "exit_plan_mode": ["plan"]}  # These are the modes.
_PLANNING_SUBAGENTS = ("codebase_investigator", "cli_help")
# These change nothing but the agent's own notes.
_OWN_TOOLS = [
    "write_todos",
    "update_topic",
    "complete_task",
    "get_internal_docs",
    "list_mcp_resources",
    "read_mcp_resource",
    "tracker_create_task",
    "tracker_update_task",
    "tracker_get_task",
    "tracker_list_tasks",
    "tracker_add_dependency",
    "tracker_visualize",
]
_CONDITIONS = ("argsPattern", "commandPrefix", "commandRegex", "mcpName", "toolAnnotations")

# The rules that the policy repeats rank above its own. Each has a second rank, for subagents.
_DENY_ALL_PRIORITY = 800
_RIGHTS_PRIORITY = 810
_HIGHEST_PRIORITY = 999

# A request shows only the beginning of a fetch's text, so a second address could go unseen.
_ONE_ADDRESS_AT_A_TIME = {
    "toolName": "web_fetch",
    "argsPattern": "://.*://",
    "decision": "deny",
    "priority": _HIGHEST_PRIORITY,
    "denyMessage": "Fetch one address at a time.",
}


def tool_of(call: JsonObject) -> str:
    """Return the name of the tool that a call uses, with which its id begins."""
    return str(call["toolCallId"]).partition("__")[0]


def kind_of(tool_name: str) -> Tool | None:
    return next((tool for tool, names in TOOLS.items() if tool_name in names), None)


class Policy:
    def __init__(
        self, rights: Rights, rules: list[Rule], subagents: list[str], *, always_asks: bool
    ) -> None:
        """With `always_asks`, Tasuki hears of every call before it runs."""
        self.subagents = subagents
        self._rights = rights
        self._rules = rules
        self._always_asks = always_asks
        self._priorities = sorted({rule["priority"] for rule in rules})

        self._tools = [name for tool in rights.offered for name in TOOLS[tool]]
        self._tools += [*_OWN_TOOLS, SKILL, SUBAGENT, _MCP]
        if rights.shell:
            self._tools += _BACKGROUND_TOOLS
        if Tool.EDIT in rights.tools:  # It leaves plan mode only after it has written a plan.
            self._tools += _PLAN_TOOLS

    def gives(self, tool_name: str) -> bool:
        """Say whether the run has a tool. The subagents that it has never lead to a request."""
        if tool_name == SUBAGENT:
            return False
        return tool_name in self._tools or tool_name.startswith("mcp_")

    def text(self) -> str:
        """Return the text of the policy file."""
        import tomlkit

        rules = [new_rule("*", "deny", _DENY_ALL_PRIORITY)]
        for name in self._tools:
            for rule in self._rules_for_tool(name):
                rules += [rule, *self._for_subagents(rule)]
        for name in self.subagents:  # A rule names a subagent as if it were a tool.
            rules += self._rules_for_tool(name)

        # A rule of the user's for one subagent can only restrict it further.
        for rule in self._rules:
            if "subagent" in rule and rule["decision"] != "allow":
                rules.append(rule | {"priority": _HIGHEST_PRIORITY})
        not_for_planning = [name for name in self.subagents if name not in _PLANNING_SUBAGENTS]
        rules.append(
            new_rule([SHELL, *not_for_planning], "deny", _HIGHEST_PRIORITY) | {"modes": ["plan"]}
        )
        rules.append(new_rule("*", "allow", _HIGHEST_PRIORITY) | {"mcpName": "tasuki"})
        if not self._rights.web:
            rules.append(_ONE_ADDRESS_AT_A_TIME)
        return tomlkit.dumps({"rule": rules})

    def wants_question(self, call: JsonObject, request: Wish) -> bool:
        """Say whether a rule in the agent's own settings wants a person to be asked."""
        tool_name = tool_of(call)
        if kind_of(tool_name) and "rawInput" not in call and not self._asks_tasuki(tool_name):
            return True  # Tasuki's own rules would not have asked.
        return gemini_rules.wants_question(self._rules, tool_name, request, call.get("rawInput"))

    def _asks_tasuki(self, tool_name: str) -> bool:
        """Say whether Gemini CLI asks before each use of a tool, whatever the rules allow."""
        if tool_name in self.subagents:  # Over ACP, it refuses a subagent instead of asking.
            return False
        if self._always_asks or tool_name == SUBAGENT:  # Only its browser goes by that name.
            return True
        if tool_name == _MCP:  # Over ACP, it matches no call with a rule that names the server.
            restrictions = [rule for rule in self._rules if rule["decision"] != "allow"]
            return any(gemini_rules.names_within(rule, _MCP) for rule in restrictions)
        if self._rights.view and tool_name in (SKILL, *READS_WITH_CONTEXT):
            return True
        tool = kind_of(tool_name)
        return tool is not None and not self._rights.always_allows(tool)

    def _rules_for_tool(self, tool_name: str) -> Iterator[Rule]:
        """Yield Tasuki's rule for a tool, and above it the configured rules in their own order."""
        usual_decision = "ask_user" if self._asks_tasuki(tool_name) else "allow"
        limits: Rule = {}
        if tool_name in _PLAN_TOOLS:
            limits = {"modes": _PLAN_TOOLS[tool_name]}
        match_all = {}
        if tool_name == SHELL:
            # Without a pattern, Gemini CLI would pass the commands that it considers harmless.
            match_all = {"argsPattern": "."}
        yield new_rule(tool_name, usual_decision, _RIGHTS_PRIORITY) | match_all | limits

        for rule in self._rules:
            names = gemini_rules.names_within(rule, tool_name)
            if not names or "subagent" in rule:
                continue

            decision = rule["decision"]
            if decision == "allow":  # It only lifts weaker restrictions, never the run's rights.
                decision = usual_decision
            rank = 1 + self._priorities.index(rule["priority"])
            priority = min(_RIGHTS_PRIORITY + 2 * rank, _HIGHEST_PRIORITY - 2)
            conditions = {key: rule[key] for key in _CONDITIONS if key in rule}
            yield new_rule(names, decision, priority) | (conditions or match_all) | limits

    def _for_subagents(self, rule: Rule) -> Iterator[Rule]:
        """A subagent's question would never arrive over ACP, so Tasuki's hook judges its calls."""
        if rule["decision"] != "ask_user":
            return
        changes = {"decision": "allow", "priority": rule["priority"] + 1}
        changes |= {"allowRedirection": True, "allowCommandSubstitution": True}
        for name in self.subagents:
            yield rule | changes | {"subagent": name}
