"""Finds the repositories of Composer."""

import json
import re
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    downloads,
    registries,
    values_of,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool


def _read_settings(text: str) -> list[Registry]:
    return registries(values_of(json.loads(text).get("repositories"), "url"))


def _read_lock(text: str) -> list[Registry]:
    """Read where each package's archive is. Its source is used only if it has no archive."""
    lock = json.loads(text)
    packages = [*lock.get("packages", []), *lock.get("packages-dev", [])]
    origins = [package.get("dist") or package.get("source") for package in packages]
    return downloads(values_of(origins, "url"))


def _ask_composer(tool: "Tool") -> list[Registry]:
    settings = tool.output("config", "--global", "--list", "--no-plugins", "--no-interaction")
    return registries(re.findall(r"(?m)^\[repositories\..*\.url] (.*)", settings))


ECOSYSTEM = Ecosystem(
    "php",
    variables={},
    user_files={
        "$COMPOSER_HOME/config.json": _read_settings,
        "$XDG_CONFIG_HOME/composer/config.json": _read_settings,
        "~/.composer/config.json": _read_settings,
    },
    project_files={"composer.lock": _read_lock, "composer.json": _read_settings},
    tools={"composer": _ask_composer},
)
