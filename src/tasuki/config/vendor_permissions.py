"""The rights that another tool's agent file gives. One that cannot be kept exactly is left out, never widened."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from tasuki.config.front_matter import bare, refuse_repeats
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Tool
from tasuki.domain.text import folded, some

KEYS = (
    "tools",
    "allowedtools",
    "disallowedtools",
    "permission",
    "permissions",
    "permissionmode",
    "access",
    "hooks",
)
_NAMES = {
    Tool.READ: "read grep glob ls list readfile readmanyfiles grepsearch searchfilecontent listdirectory",
    Tool.EDIT: "edit write multiedit patch applypatch writefile replace",
    Tool.SHELL: "bash shell runshellcommand",
    Tool.WEB: "webfetch websearch googlewebsearch",
}
_TOOLS = {name: tool for tool, names in _NAMES.items() for name in names.split()}
_EVERYTHING = ("*", "all", "alltools")
_ENTRY = re.compile(r"(?:[^\s,、，;()]|(?<!\s)\s*+\((?:[^()]|\([^()]*+\))*+\))+")


@dataclass
class Narrowing:
    """Starts from everything."""

    tools: set[Tool] = field(default_factory=lambda: set(Tool))
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def take(self, data: dict[str, Any]) -> None:
        for name in ("tools", "allowedtools", "permission", "permissions"):
            if name in data and (isinstance(data[name], dict) or name.startswith("permission")):
                self._by_rules(data[name] if isinstance(data[name], dict) else {"*": data[name]})
            elif name in data:
                self._only(entries(data[name]))
        for entry in entries(data.get("disallowedtools", "")):
            name, scope = _split(entry)
            for tool in _matching(name) | ({Tool.EDIT} if name == "notebookedit" else set()):
                self._without(tool, scope)
        modes = {bare(str(data.get(name))) for name in ("permissionmode", "sandboxmode", "access")}
        if modes & {"bypasspermissions", "dangerfullaccess"}:
            self.remarks.append("Its bypass of all permissions is not applied.")
        if guarded := "PreToolUse" in str(data.get("hooks")):
            self.remarks.append("It only reads, since the hooks that guard its tools are not run.")
        if guarded or modes & {"plan", "readonly"}:
            self.tools -= {Tool.EDIT, Tool.SHELL}
        if Tool.EDIT not in self.tools and (Tool.SHELL in self.tools or self.allow):
            self.remarks.append("It has no shell here, since it may not edit and a shell could.")
            self.tools, self.allow = self.tools - {Tool.SHELL}, []
        self.remarks += ["It has no tools but the board's."] * (not self.tools)

    def _only(self, listed: list[str]) -> None:
        if bare("".join(listed)) in _EVERYTHING or "*" in listed:
            return
        if any(
            bare(entry) in ("except", "but", "no", "not", "without") or entry[0] in "!-"
            for entry in listed
        ):
            raise Invalid(
                "its tools are given in words, so its rights are not clear. List them, or use disallowedTools."
            )
        named = [(entry, _TOOLS.get(_split(entry)[0]), _split(entry)[1]) for entry in listed]
        had_shell = Tool.SHELL in self.tools
        self.tools &= {tool for _, tool, scope in named if not scope}
        for entry, tool, scope in named:
            if tool is Tool.SHELL and scope and had_shell and _is_prefix(scope):
                self.allow.append(_stem(scope).removesuffix("*"))
            elif tool and scope and tool not in self.tools:
                self.remarks.append(f"{entry} is left out, since it cannot be limited so here.")
        if others := [entry for entry, tool, _ in named if not tool]:
            self.remarks.append(f"Tools that a run does not have: {some(others)}.")

    def _without(self, tool: Tool, scope: str) -> None:
        if tool is Tool.SHELL and scope:
            self.deny.append(_stem(scope))
            return
        self.tools.discard(tool)
        self.allow *= tool is not Tool.SHELL
        self.remarks += [
            f"It has no {tool} tools at all, since {scope} cannot be excepted here."
        ] * bool(scope)

    def _by_rules(self, rules: dict[str, Any]) -> None:
        """OpenCode's maps, in which the last rule that matches holds."""
        refuse_repeats(rules)
        flat = [
            (bare(name), scope, _says(answer))
            for name, rule in rules.items()
            for scope, answer in (rule if isinstance(rule, dict) else {"*": rule}).items()
        ]
        if any(answer not in ("allow", "ask", "deny") for *_, answer in flat):
            raise Invalid("a rule is none of allow, ask and deny, so its rights are not clear.")
        had_shell = Tool.SHELL in self.tools
        for tool in Tool:
            named = {name for name, *_ in flat if _TOOLS.get(name) is tool} or set(
                _NAMES[tool].split()
            )
            for name in sorted(named):
                own = [
                    (scope, answer) for pattern, scope, answer in flat if fnmatchcase(name, pattern)
                ]
                last_general = max(
                    (index for index, (scope, _) in enumerate(own) if scope == "*"), default=0
                )
                self._follow(tool, own[last_general:], may_allow=had_shell and tool is Tool.SHELL)

    def _follow(self, tool: Tool, rules: list[tuple[str, str]], *, may_allow: bool) -> None:
        """Tasuki asks before a command or a fetch, but not before a read or an edit."""
        for index, (scope, answer) in enumerate(rules):
            if answer == "deny" or (answer == "ask" and tool in (Tool.READ, Tool.EDIT)):
                self._without(tool, scope * (scope != "*"))
            elif answer == "allow" and may_allow and _is_prefix(scope):
                stem = _stem(scope).removesuffix("*")
                asked = [
                    other.partition("*")[0] for other, later in rules[index:] if later == "ask"
                ]
                if not any(
                    other.startswith(stem) or stem.startswith(other.strip()) for other in asked
                ):
                    self.allow.append(stem)


def entries(value: Any) -> list[str]:
    """Of a list, or of words between commas or spaces."""
    if isinstance(value, dict):
        refuse_repeats(value)
        value = [name for name, wanted in value.items() if _says(wanted) == "allow"]
    text = (
        ",".join(map(str, value))
        if isinstance(value, list)
        else str(value).strip().removeprefix("[").removesuffix("]")
    )
    if re.search("[()]", _ENTRY.sub("", text)):
        raise Invalid("a bracket in its tools does not close, so its rights are not clear.")
    return [
        entry for found in _ENTRY.findall(text) if (entry := found.strip(" \"'")) not in ("", "-")
    ]


def _matching(pattern: str) -> set[Tool]:
    return {
        tool
        for name, tool in _TOOLS.items()
        if fnmatchcase(name, pattern) or pattern in _EVERYTHING
    }


def _split(entry: str) -> tuple[str, str]:
    name, _, scope = entry.removesuffix(")").partition("(")
    return bare(name), scope.strip() * (scope.strip() != "*")


def _stem(scope: str) -> str:
    return re.sub(r"[: ]\*$", "", scope)


def _is_prefix(scope: str) -> bool:
    """`allow` takes a command with any further arguments, and nothing else."""
    return scope != "*" and scope.endswith("*") and "*" not in scope[:-1]


def _says(value: Any) -> str:
    word = folded(str(value))
    return {"true": "allow", "yes": "allow", "false": "deny", "no": "deny"}.get(word, word)
