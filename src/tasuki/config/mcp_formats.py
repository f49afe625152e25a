"""Translates one MCP server from another tool's settings into Tasuki's form.

Each tool has its own keys, and its own way to name a variable.
"""

import json
import re
from dataclasses import replace
from typing import Any

from tasuki.config.front_matter import bare
from tasuki.domain import fields
from tasuki.domain.errors import Invalid
from tasuki.domain.mcp_rules import ALL
from tasuki.domain.mcp_settings import ServerSettings, literal

Table = dict[str, Any]

_GEMINI_VARIABLE = r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}"
_OPENCODE_REFERENCE = r"\{(env|file):([^}]+)\}"


def translate(vendor: str, written: object) -> tuple[ServerSettings, tuple[str, ...]]:
    """Return a server's settings, and patterns for its tools. Those that are off begin with "!"."""
    if not isinstance(written, dict):
        raise Invalid("mcp_settings.command_or_url")
    table = {bare(str(key)): value for key, value in written.items()}
    readers = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode}
    settings = readers[vendor](table)

    # These tools ignore the keys of the other kind of server.
    if settings.url:
        settings = replace(settings, command="", args=(), env={}, cwd="")
    else:
        settings = replace(settings, headers={})
    settings.check()
    return settings, _tool_patterns(table)


def _claude(table: Table) -> ServerSettings:
    return _read(table)


def _codex(table: Table) -> ServerSettings:
    """Codex expands no text. It has further keys that name variables."""
    settings = _read(table, headers=_texts(table.get("httpheaders"))).with_texts(literal)

    env = {}
    for entry in _list(table.get("envvars")):
        name = entry.get("name") if isinstance(entry, dict) else entry
        env[str(name)] = f"${{{name}:-}}"
    headers = dict(settings.headers)
    for header, name in _texts(table.get("envhttpheaders")).items():
        headers[header] = f"${{{name}:-}}"
    if table.get("bearertokenenvvar"):
        headers["Authorization"] = f"Bearer ${{{table['bearertokenenvvar']}}}"

    timeout = table.get("startuptimeoutsec")
    if isinstance(timeout, int | float) and timeout > settings.startup_timeout:
        settings = replace(settings, startup_timeout=timeout)
    return replace(settings, env=env | settings.env, headers=headers)


def _gemini(table: Table) -> ServerSettings:
    """A variable that is not set is empty in `env` and `headers`, and stays as typed elsewhere."""

    def or_empty(text: str) -> str:
        return re.sub(_GEMINI_VARIABLE, r"${\1\2:-}", text)

    def or_as_typed(text: str) -> str:
        return re.sub(_GEMINI_VARIABLE, r"${\1\2:-$\1\2}", text)

    settings = _read(table, url=table.get("httpurl") or table.get("url"))
    tables = settings.with_texts(or_empty)
    return replace(settings.with_texts(or_as_typed), env=tables.env, headers=tables.headers)


def _opencode(table: Table) -> ServerSettings:
    def reference(match: re.Match[str]) -> str:
        if match[1] == "file":
            return f"${{file:{match[2]}}}"
        return f"${{{match[2]}:-}}"

    command, *args = _list(table.get("command")) or [""]
    env = _texts(table.get("environment"))
    settings = _read(table, command=command, args=args, env=env, type=None)
    return settings.with_texts(lambda text: re.sub(_OPENCODE_REFERENCE, reference, literal(text)))


def _read(table: Table, **replacements: object) -> ServerSettings:
    """Read the keys that most tools share. Any other key is none of Tasuki's business."""
    values = {key: table.get(key) for key in ("command", "args", "cwd", "url", "type", "enabled")}
    values |= {"env": _texts(table.get("env")), "headers": _texts(table.get("headers"))}
    values["type"] = values["type"] or None
    if bare(str(values["type"])) == "streamablehttp":
        values["type"] = "http"
    return fields.read(ServerSettings, values | replacements)


def _tool_patterns(table: Table) -> tuple[str, ...]:
    """Codex and Gemini CLI can limit a server's tools where they define it."""
    included = table.get("enabledtools", table.get("includetools"))
    if included is None:
        included = [ALL]
    excluded = _list(table.get("disabledtools")) + _list(table.get("excludetools"))
    return (*map(str, _list(included)), *(f"!{tool}" for tool in excluded))


def _texts(value: object) -> dict[str, str]:
    """Return a table whose numbers and booleans have become texts."""
    if not isinstance(value, dict):
        return {}
    texts = {}
    for name, item in value.items():
        if not isinstance(item, str):
            item = json.dumps(item, default=str)
        texts[str(name)] = item
    return texts


def _list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    if value:
        return [value]
    return []
