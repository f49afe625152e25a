"""Agent files that were written for other tools, as profiles."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.config import files, front_matter, profiles
from tasuki.config.front_matter import bare
from tasuki.config.vendor_permissions import KEYS as _RIGHTS
from tasuki.config.vendor_permissions import Narrowing, entries
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Access, Profile, Tool, key
from tasuki.domain.text import plain
from tasuki.host import input_files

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
    agentcardurl mode disable sandboxmode"""
_KEYS = {*_RIGHTS, *_NOT_APPLIED, *_OTHER_KEYS.split()}


def read(vendor: str, path: Path) -> tuple[Profile, list[str]]:
    """With remarks on what of the file does not apply here."""
    with files.blaming(path):
        data, instructions = _codex(path) if vendor == "codex" else _markdown(vendor, path)
        if str(data.get("kind")).lower() == "remote" or "agentcardurl" in data:
            raise Invalid("it is a remote agent.")
        if str(data.get("disable")).lower() in ("true", "yes", "on", "1"):
            raise Invalid("it is disabled.")
        for name in ("name", "description", "model"):
            if not isinstance(data.get(name, ""), str):
                data[name] = (
                    " ".join(map(str, data[name]))
                    if isinstance(data[name], list)
                    else str(data[name])
                )
        if len(data.get("name", "")) > 100:
            profiles.check_name(data["name"])
        grant = Narrowing()
        grant.take(data)
        model = data.get("model", "").strip()
        profile = Profile(
            name=key(data.get("name", "")) or name_by_path(vendor, path),
            description=data.get("description", "").strip(),
            instructions=instructions.strip(),
            runner=vendor,
            model=None if model.lower() in ("", "inherit") else model,
            access=Access.EDIT if Tool.EDIT in grant.tools else Access.READ_ONLY,
            tools=None if grant.tools == set(Tool) else tuple(sorted(grant.tools)),
            allow=tuple(grant.allow),
            deny=tuple(grant.deny),
            skills=tuple(entries(data.get("skills", ""))) if vendor == "claude" else (),
            source=str(path),
        )
        profiles.check_name(profile.name)
    unused = [name for name in _NOT_APPLIED if name in data]
    return profile, [*grant.remarks, *[f"Not applied: {', '.join(unused)}."] * bool(unused)]


def name_of_broken(vendor: str, path: Path) -> str:
    """So that no other file stands in for it unnoticed."""
    with suppress(OSError, Invalid):
        text = input_files.read_text(path, errors="replace")
        if found := re.search(r"^name *[:=](.{1,110})", text, re.MULTILINE):
            return key(found[1].strip(" \"'"))
    return name_by_path(vendor, path)


def name_by_path(vendor: str, path: Path) -> str:
    """OpenCode counts the folders beneath its own."""
    parts = path.with_suffix("").parts
    shelf = max(
        (index for index, part in enumerate(parts[:-1]) if part in ("agent", "agents")),
        default=len(parts) - 2,
    )
    return key(" ".join(parts[shelf + 1 :]) if vendor == "opencode" else path.stem)


def _codex(path: Path) -> tuple[dict[str, Any], str]:
    table = files.toml(path)
    front_matter.refuse_repeats(table)
    data = {bare(name): value for name, value in table.items()}
    if not isinstance(instructions := data.get("developerinstructions"), str):
        raise Invalid("it has no developer_instructions.")
    if data.keys() & {"permissions", "defaultpermissions"}:
        data["sandboxmode"] = "read-only"  # its own rules for each path cannot be kept
    features = data.get("features")
    no_shell = data.get("approvalpolicy") == "untrusted" or (
        isinstance(features, dict) and features.get("shell_tool") is False
    )
    withheld = ["shell"] * no_shell + ["websearch"] * (data.get("websearch") == "disabled")
    return {name: value for name, value in data.items() if name not in _RIGHTS} | {
        "disallowedtools": withheld
    }, instructions


def _markdown(vendor: str, path: Path) -> tuple[dict[str, Any], str]:
    text = plain(input_files.read_text(path))  # an invisible character must not hide a key
    if fenced := front_matter.split(text):
        return _front_matter(fenced[1]), fenced[2]
    if (
        vendor != "opencode"
        or path.stem.lower() == "readme"
        or re.search(r"^[^\S\n]*(---|(tools|permission)\s*:)", text, re.MULTILINE | re.IGNORECASE)
    ):
        raise Invalid("it has no front matter at its very top, between two lines of `---`.")
    return {}, text


def _front_matter(text: str) -> dict[str, Any]:
    """People's files are often no valid YAML, so it is cut at the known keys, and each piece is read by itself."""
    text = re.sub(
        r"^[\u200b\ufeff]*(\w+)[ \xa0　]*[:：][ \xa0　]*", r"\1: ", text, flags=re.MULTILINE
    )
    starts = list(re.finditer(r"""^["']?([\w-]+)["']?[ \t]*:""", text, re.MULTILINE))
    known = [found for found in starts if _is_setting(found[1])]
    names = [bare(found[1]) for found in known]
    front_matter.refuse_repeats(found[1] for found in known)
    if isinstance(whole := _yaml(text), list):
        raise Invalid("its front matter is a list, as that of remote agents is.")
    if isinstance(whole, dict):
        data = {bare(name): value for name, value in whole.items()}
    else:
        data = {}
        for name, found in zip(names, known, strict=True):
            followers = known if name == "description" else starts
            end = next(
                (other.start() for other in followers if other.start() > found.start()), None
            )
            piece = _yaml(text[found.start() : end])
            clean = isinstance(piece, dict) and len(piece) == 1
            if not clean and name in _RIGHTS and "\n" in text[found.end() : end].strip():
                raise Invalid(f"its {name} cannot be read, so its rights are not clear.")
            data.setdefault(name, piece.popitem()[1] if clean else text[found.end() : end].strip())
    block = isinstance(whole, dict) and re.search(
        r":[ \t]*[|>][-+]?$", text, re.MULTILINE
    )  # its text is meant as text
    stray = (
        []
        if block
        else re.findall(r"^[ \t]+(tools|disallowedTools|permission)[ \t]*:", text, re.MULTILINE)
    )
    if lost := [name for name in stray if bare(name) not in data and not data.keys() & _RIGHTS]:
        raise Invalid(f"its line `{lost[0]}:` is indented, so its rights are not clear.")
    return data


def _is_setting(key: str) -> bool:
    """Other keys are often lines of a description that runs on, such as `user:`, and may be repeated."""
    return bare(key) in _KEYS


def _yaml(text: str) -> Any:
    import yaml

    with suppress(yaml.YAMLError):
        return front_matter.parse(text, _is_setting)
    return None
