"""Fills in the variables and files that a server's settings name, and collects its secrets."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tasuki.config import files
from tasuki.config.mcp_sources import Definition
from tasuki.domain.errors import Refused
from tasuki.domain.mcp_settings import REFERENCE, ServerSettings
from tasuki.host import environment, input_files, vendors
from tasuki.host.environment import Env
from tasuki.sandbox import places
from tasuki.secrets import env_files, mcp_secrets
from tasuki.secrets.masking import distinctive_lines

# These two agents also take variables from a file of the user's.
_VARIABLE_FILES = {"claude": "settings.json", "gemini": ".env"}


class Values:
    """A server's settings as they are used."""

    def __init__(self, definition: Definition, given: Env, open_to_runs: Sequence[Path]) -> None:
        """`given` has variables that are no secret, and that replace the worker's own."""
        self.secrets: list[str] = []
        self.has_users_values = False  # It has a variable or a file of the user's, however short.
        self._definition = definition
        self._given = given
        self._open_to_runs = open_to_runs
        self._variables = _from_agent(definition.vendor)
        self._variables |= environment.only(os.environ, definition.settings.variables)

        written = definition.settings
        filled = written.with_texts(lambda text: re.sub(REFERENCE, self._value_of, text))
        self.settings: ServerSettings = replace(
            filled,
            command=_with_home(filled.command),
            args=tuple(map(_with_home, filled.args)),
            cwd=_with_home(filled.cwd),
            env=_without_missing(filled.env, written.env),
            headers=_without_missing(filled.headers, written.headers),
        )
        self.secrets += mcp_secrets.in_settings(self.settings)

    def _value_of(self, reference: re.Match[str]) -> str:
        if reference["file"]:
            return self._content_of(reference["file"])
        name = reference["variable"]
        if not name:
            return "${"
        if name in self._given:
            return self._given[name]

        value = self._variables.get(name)
        if not value and reference["default"] is not None:
            return reference["default"]
        if value is None:
            raise Refused("mcp_servers.variable_not_set", variable=name)
        self.has_users_values = True
        self.secrets += mcp_secrets.in_variable(name, value)
        return value

    def _content_of(self, typed: str) -> str:
        path = self._definition.source.parent / _with_home(typed)
        if places.is_redirected(path, self._open_to_runs):
            raise Refused("mcp_servers.linked_file", path=path)
        with files.errors_naming(path):
            content = input_files.read_text(path).strip()
        self.has_users_values = True
        self.secrets += distinctive_lines([content])
        return content


def _from_agent(vendor: str | None) -> dict[str, str]:
    if vendor not in _VARIABLE_FILES:
        return {}
    path = vendors.user_folder(vendor) / _VARIABLE_FILES[vendor]
    return dict(reversed(env_files.read_variables(path)))


def _with_home(word: str) -> str:
    if word.startswith("~/"):
        return str(Path.home()) + word[1:]
    return word


def _without_missing(filled: dict[str, str], written: dict[str, str]) -> dict[str, str]:
    """Leave out the entries that only name an optional variable, if that is not set."""
    return {name: value for name, value in filled.items() if value or not written[name]}
