"""Rewrites the front matter of a repository's skills and subagents, without what gives rights.

Claude Code would run their `hooks` and `mcpServers` outside the sandbox, and `allowed-tools`,
`permissionMode`, `isolation` and `memory` would reach beyond the run's rights.
"""

import json
import re
from contextlib import suppress
from typing import Any

from tasuki.host.environment import names

_HARMLESS = names("""
    name description when_to_use when-to-use argument-hint arguments version paths
    model effort context agent background maxTurns autoCompactWindow color skills omitClaudeMd
    tools disallowedTools disallowed-tools disable-model-invocation user-invocable
    keep-coding-instructions
""")
_MOST_BRACKETS = 300  # The parser is slow on deep nesting.
_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?(.*)", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:""", re.MULTILINE)


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return a file's settings and its body.

    Many such files are no valid YAML, and Claude Code accepts them. So each key is read by itself.
    """
    match = _FENCED.match(text)
    if not match:
        return {}, text
    _, *pieces = _KEY.split(match[1])
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return {key: _parse(value) for key, value in pairs}, match[2]


def join(settings: dict[str, Any], body: str, hooks: dict[str, Any]) -> str:
    """Write a file with the harmless settings and these hooks.

    It always begins with front matter, and each value is one line of JSON. So Claude Code cannot
    find a key where Tasuki has seen none.
    """
    kept = {key: value for key, value in settings.items() if key in _HARMLESS}
    if hooks:
        kept["hooks"] = hooks
    lines = [f"{key}: {_on_one_line(value)}\n" for key, value in kept.items()]
    return f"---\n{''.join(lines)}---\n{body}"


def _parse(value: str) -> Any:
    import yaml

    if value.count("[") + value.count("{") > _MOST_BRACKETS:
        return value.strip()
    document = f"key:{value}"
    with suppress(yaml.YAMLError, ValueError, TypeError, RecursionError):
        # A few aliases can stand for more values than the memory holds.
        if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(document)):
            return json.loads(json.dumps(yaml.safe_load(document)["key"], default=str))
    return value.strip()


def _on_one_line(value: Any) -> str:
    """Also escape what YAML takes for the end of a line, and Claude Code for the closing fence."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]|-(?=--)", lambda found: f"\\u{ord(found[0]):04x}", text)
