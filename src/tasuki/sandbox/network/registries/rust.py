"""Finds the registries of Cargo, and the server of rustup."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.sandbox.network.registries.settings import (
    Ecosystem,
    Registry,
    Setting,
    UserProxy,
    parse_toml,
    registries,
    urls_in,
    values_of,
)

if TYPE_CHECKING:
    from tasuki.sandbox.network.registries.tools import Tool

_SAMPLES = ("config.json",)  # Its key `dl` says where the packages are.


def _indexes(value: object, *replaces: str) -> list[Registry]:
    return registries(value, _SAMPLES, replaces)


def _read_cargo_settings(text: str) -> Iterator[Setting]:
    settings = parse_toml(text)
    sources = settings.get("source", {})
    mirror = sources.get("crates-io", {}).get("replace-with")
    for name, table in [*sources.items(), *settings.get("registries", {}).items()]:
        index = [table.get("registry"), table.get("index")]
        if name == mirror:
            yield from _indexes(index, "cargo")
        elif name != "crates-io":
            yield from _indexes(index)
    yield UserProxy(settings.get("http", {}).get("proxy", ""))


def _read_manifest(text: str) -> list[Registry]:
    manifest = parse_toml(text)
    manifest.pop("package", None)  # Its metadata can hold any key.
    return registries(values_of(manifest, "git"))


def _read_lock(text: str) -> Iterator[Registry]:
    """Read Cargo.lock. A source that begins with `registry+` is only a registry's identity."""
    yield from registries(re.findall(r'(?m)^source = "git\+(.*)"', text))
    yield from _indexes(sorted(set(re.findall(r'(?m)^source = "sparse\+(.*)"', text))))


def _ask_cargo(tool: "Tool") -> list[Registry]:
    """Return the default index. The program on PATH is often only rustup's link to the real one."""
    cargo = tool
    rustup = tool.other("rustup")
    if rustup:
        cargo = tool.other(rustup.output("which", "cargo")) or tool
    return _indexes(cargo.first_match(rb"sparse\+https://[a-z.]+/"))


def _ask_rustup(tool: "Tool") -> list[Registry]:
    """Return the server from which the default toolchain was installed."""
    compiler = tool.output("which", "rustc")
    manifest = Path(compiler).parent.parent / "lib/rustlib/multirust-channel-manifest.toml"
    if not compiler or not manifest.is_file():
        return []
    return registries(urls_in(manifest.read_text("utf-8"))[:1])


ECOSYSTEM = Ecosystem(
    "rust",
    variables={
        "CARGO_REGISTRIES_*_INDEX": _indexes,
        "CARGO_HTTP_PROXY": lambda value: [UserProxy(value)],
        "RUSTUP_DIST_SERVER": lambda value: registries(value, replaces=("rustup",)),
        "RUSTUP_UPDATE_ROOT": registries,
    },
    user_files={
        "$CARGO_HOME/config.toml": _read_cargo_settings,
        "$CARGO_HOME/config": _read_cargo_settings,
    },
    project_files={
        "Cargo.lock": _read_lock,
        "Cargo.toml": _read_manifest,
        ".cargo/config.toml": _read_cargo_settings,
        ".cargo/config": _read_cargo_settings,
    },
    tools={"cargo": _ask_cargo, "rustup": _ask_rustup},
)
