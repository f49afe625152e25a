"""Finds the registries of npm, pnpm, Yarn, Bun and Corepack."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    downloads_after,
    pairs,
    parse_toml,
    parse_yaml,
    registries,
    values_of,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_SAMPLES = ("semver/-/semver-7.6.0.tgz",)
_READ_NPM_SETTINGS = ("npm", "pnpm", "bun")


def _registries(value: object, *replaces: str) -> list[Registry]:
    return registries(value, _SAMPLES, replaces)


def _read_npmrc(text: str) -> Iterator[Setting]:
    settings = dict(pairs(text))
    yield from _registries(settings.get("registry"), *_READ_NPM_SETTINGS)
    for key, value in settings.items():
        if key.endswith(":registry"):  # This is the registry of one scope.
            yield from _registries(value)

    no_proxy = settings.get("noproxy", "")
    for key, scheme in (("https-proxy", "https"), ("proxy", "")):
        if settings.get(key, "null") not in ("null", "false"):
            yield UserProxy(settings[key], scheme, no_proxy)


def _read_like_npmrc(text: str) -> Iterator[Setting]:
    """Read a file of Yarn 1 or pnpm. It has npm's keys, but npm keeps its own default."""
    for setting in _read_npmrc(text):
        if isinstance(setting, Registry):
            yield from _registries(setting.url)
        else:
            yield setting


def _read_yarnrc(text: str) -> Iterator[Setting]:
    settings = parse_yaml(text)
    yield from _registries(values_of(settings, "npmRegistryServer"))
    for key, scheme in (("httpsProxy", "https"), ("httpProxy", "http")):
        if isinstance(settings.get(key), str):
            yield UserProxy(settings[key], scheme)


def _read_pnpm_settings(text: str) -> list[Registry]:
    settings = parse_yaml(text)
    return _registries([settings.get("registry"), settings.get("registries")])


def _read_bunfig(text: str) -> list[Registry]:
    install = parse_toml(text).get("install", {})
    return _registries(install.get("registry"), "bun") + _registries(install.get("scopes"))


def _ask_npm(tool: "Tool") -> list[Registry]:
    """Ask npm or pnpm. They also read a settings file that lies beside their installation."""
    settings = json.loads(tool.output("config", "list", "--json") or "{}")
    keys = [key for key in settings if key == "registry" or key.endswith(":registry")]
    return _registries([settings[key] for key in keys] or tool.output("config", "get", "registry"))


def _ask_yarn(tool: "Tool") -> list[Registry]:
    """Ask Yarn, whose later versions have another name for the setting."""
    found = _registries(tool.output("config", "get", "registry"))
    return found or _registries(tool.output("config", "get", "npmRegistryServer"))


def _ask_bun(tool: "Tool") -> list[Registry]:
    return _registries(tool.first_match(rb"https://registry\.[a-z.]+/"))


def _ask_corepack(tool: "Tool") -> list[Registry]:
    """Return where Corepack downloads package managers, which only its code says."""
    library = tool.path.resolve().parent / "lib/corepack.cjs"
    if not library.is_file():
        return []
    return registries(re.findall(r'\burl: "([^"]*\{}[^"]*)"', library.read_text("utf-8")))


ECOSYSTEM = Ecosystem(
    "node",
    variables={
        "NPM_CONFIG_REGISTRY": lambda value: _registries(value, *_READ_NPM_SETTINGS),
        "NPM_CONFIG_@*:REGISTRY": _registries,
        "NPM_CONFIG_HTTPS_PROXY": lambda value: [UserProxy(value, "https")],
        "NPM_CONFIG_PROXY": lambda value: [UserProxy(value)],
        "PNPM_CONFIG_REGISTRY": lambda value: _registries(value, "pnpm"),
        "YARN_REGISTRY": _registries,
        "YARN_NPM_REGISTRY_SERVER": _registries,
        "YARN_HTTPS_PROXY": lambda value: [UserProxy(value, "https")],
        "YARN_HTTP_PROXY": lambda value: [UserProxy(value, "http")],
        "BUN_CONFIG_REGISTRY": lambda value: _registries(value, "bun"),
        "COREPACK_NPM_REGISTRY": lambda value: _registries(value, "corepack"),
    },
    user_files={
        "$npm_config_userconfig": _read_npmrc,
        "/etc/npmrc": _read_npmrc,
        "etc/npmrc": _read_npmrc,
        "$XDG_CONFIG_HOME/pnpm/rc": _read_like_npmrc,
        "$XDG_CONFIG_HOME/pnpm/config.yaml": _read_pnpm_settings,
        "~/.yarnrc": _read_like_npmrc,
        "~/.yarnrc.yml": _read_yarnrc,
        "~/.bunfig.toml": _read_bunfig,
        "$XDG_CONFIG_HOME/.bunfig.toml": _read_bunfig,
    },
    project_files={
        "package-lock.json": downloads_after(r'"resolved": ?'),
        "npm-shrinkwrap.json": downloads_after(r'"resolved": ?'),
        "pnpm-lock.yaml": downloads_after(r"\b(?:tarball|repo): "),
        "yarn.lock": downloads_after(r'^  resolved |^  resolution: "@?[^@"\n]+@'),
        "bun.lock": downloads_after(r'", (?=")|\["@?[^@"\n]+@'),
        ".npmrc": _read_npmrc,
        ".yarnrc": _read_npmrc,
        ".yarnrc.yml": _read_yarnrc,
        "pnpm-workspace.yaml": _read_pnpm_settings,
        "bunfig.toml": _read_bunfig,
    },
    tools={
        "npm": _ask_npm,
        "pnpm": _ask_npm,
        "yarn": _ask_yarn,
        "bun": _ask_bun,
        "corepack": _ask_corepack,
    },
)
