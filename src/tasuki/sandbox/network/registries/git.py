"""Finds the repositories of a project's pre-commit hooks, and the proxy of git."""

import re
from collections.abc import Iterator

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    UserProxy,
    pairs,
    parse_yaml,
    registries,
)


def _read_hooks(text: str) -> list[Registry]:
    return registries([entry.get("repo") for entry in parse_yaml(text).get("repos", [])])


def _read_git_settings(text: str) -> Iterator[UserProxy]:
    for section in re.findall(r"(?m)^[ \t]*\[http]([^\[]*)", text):
        yield UserProxy(dict(pairs(section)).get("proxy", ""))


ECOSYSTEM = Ecosystem(
    "git",
    variables={},
    user_files={
        "~/.gitconfig": _read_git_settings,
        "$XDG_CONFIG_HOME/git/config": _read_git_settings,
    },
    project_files={".pre-commit-config.yaml": _read_hooks},
    tools={},
)
