"""Agent files that were written for other tools, as profiles. A right that cannot be kept exactly is left out."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tasuki.config import files, profiles
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Access, Profile, Tool, key
from tasuki.domain.text import folded, some

_NAMES = {
    Tool.READ: "read grep glob ls list notebookread readfile readmanyfiles grepsearch searchfilecontent listdirectory",
    Tool.EDIT: "edit write multiedit notebookedit patch applypatch writefile replace",
    Tool.SHELL: "bash shell runshellcommand",
    Tool.WEB: "webfetch websearch googlewebsearch",
}
_TOOLS = {name: tool for tool, names in _NAMES.items() for name in names.split()}
_RIGHTS = ("tools", "allowedtools", "disallowedtools", "permission", "permissions", "permissionmode", "access", "hooks")
_NOT_APPLIED = (
    "hooks",
    "mcpservers",
    "maxturns",
    "steps",
    "timeoutmins",
    "temperature",
    "effort",
    "modelreasoningeffort",
)
_OTHER_KEYS = """name description model skills memory background isolation color initialprompt kind displayname
    agentcardurl mode disable"""
_KEYS = {*_RIGHTS, *_NOT_APPLIED, *_OTHER_KEYS.split()}


def read(vendor: str, path: Path) -> tuple[Profile, list[str]]:
    """With remarks on what of the file does not apply here."""
    with files.blaming(path):
        data, instructions = _codex(path) if vendor == "codex" else _markdown(vendor, path)
        if str(data.get("kind")).lower() == "remote" or "agentcardurl" in data:
            raise Invalid("it is a remote agent.")
        if _says(data.get("disable")) == "allow":
            raise Invalid("it is disabled.")
        for name in ("name", "description", "model"):
            if not isinstance(data.get(name, ""), str):
                data[name] = " ".join(map(str, data[name])) if isinstance(data[name], list) else str(data[name])
        grant = _Grant()
        grant.take(data)
        model = data.get("model", "").strip()
        profile = Profile(
            name=key(data.get("name", "")) or key(path.stem),
            description=data.get("description", "").strip(),
            instructions=instructions.strip(),
            runner=vendor,
            model=None if model.lower() in ("", "inherit") else model,
            access=Access.EDIT if Tool.EDIT in grant.tools else Access.READ_ONLY,
            tools=None if grant.tools == set(Tool) else tuple(sorted(grant.tools)),
            allow=tuple(grant.allow),
            deny=tuple(grant.deny),
            skills=tuple(_entries(data.get("skills", ""))) if vendor == "claude" else (),
            source=str(path),
        )
        profiles.check_name(profile.name)
    unused = [name for name in _NOT_APPLIED if name in data]
    return profile, [*grant.remarks, *[f"Not applied: {', '.join(unused)}."] * bool(unused)]


@dataclass
class _Grant:
    """Starts from everything, and is only ever narrowed."""

    tools: set[Tool] = field(default_factory=lambda: set(Tool))
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def take(self, data: dict[str, Any]) -> None:
        for name in ("tools", "allowedtools", "permission", "permissions"):
            if name in data and (isinstance(data[name], dict) or name.startswith("permission")):
                self._by_rules(data[name] if isinstance(data[name], dict) else {"*": data[name]})
            elif name in data:
                self._only(_entries(data[name]))
        for entry in _entries(data.get("disallowedtools", "")):
            self._without(*_split(entry))
        modes = {_bare(str(data.get(name))) for name in ("permissionmode", "sandboxmode", "access")}
        if modes & {"bypasspermissions", "dangerfullaccess"}:
            self.remarks.append("Its bypass of all permissions is not applied.")
        if guarded := "PreToolUse" in str(data.get("hooks")):
            self.remarks.append("It only reads, since the hooks that guard its tools are not run.")
        if guarded or modes & {"plan", "readonly"}:
            self.tools -= {Tool.EDIT, Tool.SHELL}
        if Tool.EDIT not in self.tools and (Tool.SHELL in self.tools or self.allow):
            self.remarks.append("It has no shell here, since it may not edit and a shell could.")
            self.tools, self.allow = self.tools - {Tool.SHELL}, []

    def _only(self, entries: list[str]) -> None:
        if "*" in entries:
            return
        named = [(entry, *_split(entry)) for entry in entries]
        self.tools &= {tool for _, tool, scope in named if not scope}
        for entry, tool, scope in named:
            if tool is Tool.SHELL and scope:
                self._allow(scope)
            elif tool and scope and tool not in self.tools:
                self.remarks.append(f"{entry} is left out, since it cannot be limited so here.")
        if others := [entry for entry, tool, _ in named if not tool]:
            self.remarks.append(f"Tools that a run does not have: {some(others)}.")

    def _without(self, tool: Tool | None, scope: str) -> None:
        if tool is Tool.SHELL and scope:
            self.deny.append(_stem(scope))
        elif tool:
            self.tools.discard(tool)
            self.allow = self.allow * (tool is not Tool.SHELL)
            self.remarks += [f"It has no {tool} tools at all, since {scope} cannot be excepted here."] * bool(scope)

    def _by_rules(self, rules: dict[str, Any]) -> None:
        """OpenCode's maps. Tasuki asks before a command or a fetch, but not before a read or an edit."""
        had_shell = Tool.SHELL in self.tools
        for tool in Tool:
            own = [rule for name, rule in rules.items() if _TOOLS.get(_bare(name)) is tool]
            kept = {"allow", "ask"} if tool in (Tool.SHELL, Tool.WEB) else {"allow"}
            for rule in own or [{}]:
                scoped = rule if isinstance(rule, dict) else {"*": rule}
                general = {} if "*" in scoped else {"*": rules.get("*", "allow")}
                for scope, answer in (general | scoped).items():  # the last that matches holds
                    if _says(answer) not in kept:
                        self._without(tool, scope * (scope != "*"))
                    elif tool is Tool.SHELL and had_shell and scope != "*" and _says(answer) == "allow":
                        self._allow(scope)

    def _allow(self, scope: str) -> None:
        if (
            "*" in (stem := _stem(scope).removesuffix("*")) or "*" not in scope
        ):  # `allow` takes any further arguments, and nothing else
            self.remarks.append(f"The command {scope} is not allowed ahead, since it cannot be limited so here.")
        else:
            self.allow.append(stem)


def _codex(path: Path) -> tuple[dict[str, Any], str]:
    data = {_bare(name): value for name, value in files.toml(path).items()}
    if not isinstance(instructions := data.get("developerinstructions"), str):
        raise Invalid("it has no developer_instructions.")
    if data.keys() & {"permissions", "defaultpermissions"}:
        data["sandboxmode"] = "read-only"  # its own rules for each path cannot be kept
    return {name: value for name, value in data.items() if name not in _RIGHTS}, instructions


def _markdown(vendor: str, path: Path) -> tuple[dict[str, Any], str]:
    text = path.read_text("utf-8-sig")
    if fenced := profiles.FENCED.match(text):
        return _front_matter(fenced[1]), fenced[2]
    if vendor != "opencode" or re.search(r"^\s*(---|(tools|permission)\s*:)", text, re.MULTILINE | re.IGNORECASE):
        raise Invalid("it has no front matter at its very top, between two lines of `---`.")
    return {}, text


def _front_matter(text: str) -> dict[str, Any]:
    """People's files are often no valid YAML, so it is cut at the known keys, and each piece is read by itself."""
    starts = list(re.finditer(r"""^["']?([\w-]+)["']?[ \t]*:""", text, re.MULTILINE))
    known = [found for found in starts if _bare(found[1]) in _KEYS]
    names = [_bare(found[1]) for found in known]
    if twice := [name for name in _RIGHTS if names.count(name) > 1]:
        raise Invalid(f"it gives {twice[0]} twice, so its rights are not clear.")
    if isinstance(whole := _yaml(text), list):
        raise Invalid("its front matter is a list, as that of remote agents is.")
    if isinstance(whole, dict):
        data = {_bare(name): value for name, value in whole.items()}
    else:
        data = {}
        for name, found in zip(names, known, strict=True):
            followers = known if name == "description" else starts
            end = next((other.start() for other in followers if other.start() > found.start()), None)
            piece = _yaml(text[found.start() : end])
            clean = isinstance(piece, dict) and len(piece) == 1
            if not clean and name in _RIGHTS and "\n" in text[found.end() : end].strip():
                raise Invalid(f"its {name} cannot be read, so its rights are not clear.")
            data.setdefault(name, piece.popitem()[1] if clean else text[found.end() : end].strip())
    stray = re.findall(r"^[ \t]+(tools|disallowedTools|permission)[ \t]*:", text, re.MULTILINE)
    if lost := [name for name in stray if _bare(name) not in data and not data.keys() & _RIGHTS]:
        raise Invalid(f"its line `{lost[0]}:` is indented, so its rights are not clear.")
    return data


def _yaml(text: str) -> Any:
    import yaml

    with suppress(yaml.YAMLError):
        return yaml.load(text, yaml.BaseLoader)
    return None


def _entries(value: Any) -> list[str]:
    """Of a list, or of words between commas or spaces."""
    if isinstance(value, dict):
        value = [name for name, wanted in value.items() if _says(wanted) == "allow"]
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return re.findall(r"[\w*][\w*.-]*(?:\s*\([^)]*\))?", text)


def _split(entry: str) -> tuple[Tool | None, str]:
    name, _, scope = entry.removesuffix(")").partition("(")
    return _TOOLS.get(_bare(name)), scope.strip() * (scope.strip() != "*")


def _stem(scope: str) -> str:
    return re.sub(r"[: ]\*$", "", scope)


def _says(value: Any) -> str:
    word = folded(str(value))
    return {"true": "allow", "yes": "allow"}.get(word, word)


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", folded(name))
