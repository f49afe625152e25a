"""Finds the channels of conda, Mamba and Pixi."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    downloads_after,
    parse_yaml,
    registries,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_KEYS = ("channels", "default_channels", "channel_alias", "custom_channels")


def _read_settings(text: str) -> Iterator[Setting]:
    settings = parse_yaml(text)
    yield from registries([settings.get(key) for key in (*_KEYS, "mirrored_channels")])
    for scheme, url in settings.get("proxy_servers", {}).items():
        if isinstance(url, str):
            yield UserProxy(url, scheme)


def _ask_conda(tool: "Tool") -> list[Registry]:
    return registries(tool.output("config", "--show", *_KEYS))


def _ask_mamba(tool: "Tool") -> list[Registry]:
    return registries(json.loads(tool.output("config", "list", "--all", "--json", *_KEYS) or "{}"))


ECOSYSTEM = Ecosystem(
    "conda",
    variables={
        "CONDA_CHANNELS": registries,
        "CONDA_CHANNEL_ALIAS": registries,
        "CONDA_DEFAULT_CHANNELS": registries,
    },
    user_files={
        "$CONDARC": _read_settings,
        "~/.condarc": _read_settings,
        ".condarc": _read_settings,
        "~/.mambarc": _read_settings,
        "$XDG_CONFIG_HOME/conda/.condarc": _read_settings,
        "/etc/conda/.condarc": _read_settings,
    },
    project_files={
        "environment.y*ml": _read_settings,
        "conda-lock.yml": downloads_after(r"^  url: "),
        "pixi.lock": downloads_after(r"^- (?:conda|pypi): "),
    },
    tools={"conda": _ask_conda, "mamba": _ask_mamba, "micromamba": _ask_mamba},
)
