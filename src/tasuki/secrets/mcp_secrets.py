"""Finds the secrets in an MCP server's settings, and hides them in what the server says."""

import json
import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from tasuki.domain.mcp_settings import ServerSettings
from tasuki.secrets import recognition
from tasuki.secrets.masking import HIDDEN, distinctive_lines

_ASSIGNMENT = r"([\w-]+)(?:=|: ?)([^&]+)"  # It is an option, a header or a part of a query.
_SCHEME = r"(?i)^(bearer|basic|token) +"


def in_settings(server: ServerSettings) -> list[str]:
    """Return the values whose names say that they are secret, and those that look random."""
    named = [*server.env.items(), *server.headers.items()]
    named += [(option, value) for option, value in pairwise(server.args) if option[:1] == "-"]
    for word in (*server.args, server.url.partition("?")[2]):
        named += re.findall(_ASSIGNMENT, word)
    named += [("", word) for word in (*server.args, server.url)]

    secrets = []
    for name, value in named:
        name = name.strip("-").replace("-", "_")
        if name.lower().endswith("authorization"):
            name = "token"  # Among variables, a name that begins with "author" is no secret.
        value = re.sub(_SCHEME, "", value)
        secrets += recognition.in_environment(name, value, ()) + recognition.in_file(name, value)
    return distinctive_lines(secrets)


def in_variable(name: str, value: str) -> list[str]:
    """A variable that a server's settings name counts like one that `env` lists by its name."""
    return distinctive_lines(recognition.in_environment(name, value, [name]))


def may_be_secret(name: str, value: str) -> bool:
    """Say whether a value is better kept from a run, even if it is too short to be masked."""
    return bool(in_variable(name, value) or recognition.in_environment(name, value, ()))


def hide(value: Any, secrets: Collection[str]) -> Any:
    """Replace the secrets in every text of a JSON value, and change nothing else."""
    if isinstance(value, dict):
        return {hide(key, secrets): hide(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [hide(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            as_json = json.dumps(secret)[1:-1]  # Many servers answer with JSON in a text.
            value = value.replace(secret, HIDDEN).replace(as_json, HIDDEN)
    return value
