"""Chooses the ways to log in to an ACP agent that need no person.

The protocol does not say which method opens a browser. So only a method that speaks of a key is
used, and only if the run has such a key.
"""

import re

from tasuki.host.environment import Env
from tasuki.runners.jsonrpc import JsonObject

_KEY = re.compile(r"api[\W_]?key|environment variable", re.IGNORECASE)
_NEEDS_PERSON = re.compile(r"oauth|browser|device|sso\b", re.IGNORECASE)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:KEY|TOKEN)\b")


def unattended_methods(agent: JsonObject, env: Env) -> list[str]:
    """Return the ids of the usable methods in an agent's answer to `initialize`."""
    keys = {name for name, value in env.items() if value and _VARIABLE.fullmatch(name)}
    keys -= {name for name in keys if name.startswith("TASUKI_")}
    methods = agent.get("authMethods") or []
    return [method["id"] for method in methods if _can_use(method, keys)]


def _can_use(method: JsonObject, keys: set[str]) -> bool:
    text = " ".join(str(method.get(field) or "") for field in ("id", "name", "description"))
    if method.get("type") == "terminal" or _NEEDS_PERSON.search(text):
        return False

    named_keys = set(_VARIABLE.findall(text))
    named_keys.update(variable["name"] for variable in method.get("vars") or [])
    if named_keys:
        return bool(named_keys & keys)
    return bool(keys and _KEY.search(text))
