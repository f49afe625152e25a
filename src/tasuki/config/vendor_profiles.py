"""Reads an agent file that was written for another tool, such as Claude Code, as a profile.

The settings of such a file are looked up by their bare keys, without case or word breaks.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.config import files, front_matter, mcp_agent_files, profiles
from tasuki.config.front_matter import bare
from tasuki.config.vendor_permissions import KEYS as _PERMISSION_KEYS
from tasuki.config.vendor_permissions import VendorRights, entries
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Access, Profile, Tool, key
from tasuki.domain.text import plain
from tasuki.host import input_files

Settings = dict[str, Any]

# A remark tells the person that these have no effect in Tasuki.
_UNAPPLIED_KEYS = (
    "hooks",
    "maxturns",
    "steps",
    "timeoutmins",
    "temperature",
    "effort",
    "modelreasoningeffort",
)
_OTHER_KEYS = """
    name description model skills memory background isolation color initialprompt kind displayname
    mcpservers agentcardurl mode disable sandboxmode
"""
_KNOWN_KEYS = {*_PERMISSION_KEYS, *_UNAPPLIED_KEYS, *_OTHER_KEYS.split()}

_KEY = r"""^["']?([\w-]+)["']?[ \t]*:"""
_KEY_WITH_ODD_SPACING = r"^[\u200b\ufeff]*(\w+)[ \xa0　]*[:：][ \xa0　]*"
_INDENTED_PERMISSION_KEY = r"^[ \t]+(tools|disallowedTools|permission)[ \t]*:"
_START_OF_TEXT_BLOCK = r":[ \t]*[|>][-+]?$"
_MISPLACED_SETTINGS = r"^[^\S\n]*(---|(tools|permission)\s*:)"


def read(vendor: str, path: Path) -> tuple[Profile, list[Text]]:
    """Return the profile, and remarks on the parts of the file that do not apply in Tasuki."""
    with files.errors_naming(path):
        settings, instructions = _read_file(vendor, path)
        _refuse_unusable_agent(settings)

        name = _text_setting(settings, "name")
        if len(name) > profiles.LONGEST_NAME:  # Refuse it before any work is spent on it.
            profiles.check_name(name)
        rights = VendorRights()
        rights.apply(settings)

        profile = Profile(
            name=key(name) or name_by_path(vendor, path),
            description=_text_setting(settings, "description").strip(),
            instructions=instructions.strip(),
            runner=vendor,
            model=_model(settings),
            access=Access.EDIT if Tool.EDIT in rights.tools else Access.READ_ONLY,
            tools=_tool_limit(rights),
            allow=tuple(rights.allow),
            deny=tuple(rights.deny),
            mcp=mcp_agent_files.mcp_of(settings),
            skills=_skills(vendor, settings),
            source=str(path),
        )
        profiles.check_name(profile.name)

    remarks: list[Text] = [*rights.remarks]
    unapplied = [name for name in _UNAPPLIED_KEYS if name in settings]
    if unapplied:
        remarks.append(Message("profile_files.keys_not_applied", keys=unapplied))
    return profile, remarks


def read_settings(vendor: str, path: Path) -> Settings:
    with files.errors_naming(path):
        return _read_file(vendor, path)[0]


def name_of_broken(vendor: str, path: Path) -> str:
    """Return the name in a file that cannot be read, so that no other file silently takes it."""
    with suppress(OSError, Invalid):
        text = input_files.read_text(path, errors="replace")
        match = re.search(r"^name *[:=](.{1,110})", text, re.MULTILINE)
        if match:
            return key(match[1].strip(" \"'"))
    return name_by_path(vendor, path)


def name_by_path(vendor: str, path: Path) -> str:
    """Return the name of a file that has no `name` setting."""
    if vendor == "opencode":
        # OpenCode makes the folders beneath its folder of agents part of the name.
        parts = path.with_suffix("").parts
        for index in reversed(range(len(parts) - 1)):
            if parts[index] in ("agent", "agents"):
                return key(" ".join(parts[index + 1 :]))
    return key(path.stem)


def _refuse_unusable_agent(settings: Settings) -> None:
    if str(settings.get("kind")).lower() == "remote" or "agentcardurl" in settings:
        raise Invalid("profile_files.remote_agent")
    if str(settings.get("disable")).lower() in ("true", "yes", "on", "1"):
        raise Invalid("profile_files.disabled")


def _text_setting(settings: Settings, name: str) -> str:
    """Return a setting as text, also where YAML took it for a list or a mapping."""
    value = settings.get(name, "")
    if isinstance(value, list):
        return " ".join(map(str, value))
    return str(value)


def _model(settings: Settings) -> str | None:
    model = _text_setting(settings, "model").strip()
    if model.lower() in ("", "inherit"):
        return None
    return model


def _tool_limit(rights: VendorRights) -> tuple[Tool, ...] | None:
    if rights.tools == set(Tool):
        return None
    return tuple(sorted(rights.tools))


def _skills(vendor: str, settings: Settings) -> tuple[str, ...]:
    if vendor != "claude":
        return ()
    return tuple(entries(settings.get("skills", "")))


def _read_file(vendor: str, path: Path) -> tuple[Settings, str]:
    if vendor == "codex":
        return _read_codex_file(path)
    return _read_markdown_file(vendor, path)


def _read_codex_file(path: Path) -> tuple[Settings, str]:
    """Return the instructions, and the settings with their restrictions in Claude Code's terms."""
    table = files.read_toml(path)
    front_matter.refuse_repeats(table)
    settings = {bare(name): value for name, value in table.items()}
    instructions = settings.get("developerinstructions")
    if not isinstance(instructions, str):
        raise Invalid("profile_files.no_developer_instructions")

    if "permissions" in settings or "defaultpermissions" in settings:
        settings["sandboxmode"] = "read-only"  # Tasuki cannot keep its rules for each path.

    disallowed = []
    features = settings.get("features")
    shell_is_off = isinstance(features, dict) and features.get("shell_tool") is False
    if shell_is_off or settings.get("approvalpolicy") == "untrusted":
        disallowed.append("shell")
    if settings.get("websearch") == "disabled":
        disallowed.append("websearch")

    settings = {name: value for name, value in settings.items() if name not in _PERMISSION_KEYS}
    settings["disallowedtools"] = disallowed
    return settings, instructions


def _read_markdown_file(vendor: str, path: Path) -> tuple[Settings, str]:
    text = plain(input_files.read_text(path))  # An invisible character must not hide a key.
    match = front_matter.split(text)
    if match:
        return _parse_settings(match[1]), match[2]

    may_lack_settings = vendor == "opencode" and path.stem.lower() != "readme"
    if not may_lack_settings or re.search(_MISPLACED_SETTINGS, text, re.MULTILINE | re.IGNORECASE):
        raise Invalid("profile_files.no_front_matter")
    return {}, text


def _parse_settings(text: str) -> Settings:
    text = re.sub(_KEY_WITH_ODD_SPACING, r"\1: ", text, flags=re.MULTILINE)
    keys = list(re.finditer(_KEY, text, re.MULTILINE))
    front_matter.refuse_repeats(match[1] for match in keys if _is_setting(match[1]))

    parsed = _try_yaml(text)
    if isinstance(parsed, list):
        raise Invalid("profile_files.front_matter_is_list")
    if isinstance(parsed, dict):
        settings = {bare(name): value for name, value in parsed.items()}
        if re.search(_START_OF_TEXT_BLOCK, text, re.MULTILINE):
            return settings  # The indented lines of a block are meant as text.
    else:
        settings = _parse_each_setting(text, keys)

    indented_key = re.search(_INDENTED_PERMISSION_KEY, text, re.MULTILINE)
    if indented_key and settings.keys().isdisjoint(_PERMISSION_KEYS):
        raise Invalid("profile_files.indented_permission", key=indented_key[1])
    return settings


def _parse_each_setting(text: str, keys: list[re.Match[str]]) -> Settings:
    """Cut the text at the known keys and read each piece, for the many files with invalid YAML."""
    known_keys = [match for match in keys if _is_setting(match[1])]
    settings: Settings = {}
    for match in known_keys:
        name = bare(match[1])
        # A description often runs on over lines that look like keys, such as `user:`.
        boundaries = known_keys if name == "description" else keys
        later_starts = [other.start() for other in boundaries if other.start() > match.start()]
        end = min(later_starts, default=len(text))

        parsed = _try_yaml(text[match.start() : end])
        raw_value = text[match.end() : end].strip()
        if isinstance(parsed, dict) and len(parsed) == 1:
            [settings[name]] = parsed.values()
        elif name in _PERMISSION_KEYS and "\n" in raw_value:
            raise Invalid("profile_files.unreadable_permission", key=name)
        else:
            settings[name] = raw_value
    return settings


def _is_setting(name: str) -> bool:
    """Tell a known key from others, which are often lines of a description and may be repeated."""
    return bare(name) in _KNOWN_KEYS


def _try_yaml(text: str) -> Any:
    import yaml

    try:
        return front_matter.parse(text, _is_setting)
    except yaml.YAMLError:
        return None
