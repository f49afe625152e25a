"""Finds the MCP servers in Tasuki's settings, in the user's agents and in a repository."""

import os
from collections.abc import Collection, Iterator
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from tasuki.config import files, settings
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.mcp_rules import ALL, BOARD_SERVER, check_name, server_name
from tasuki.domain.mcp_settings import ServerSettings
from tasuki.domain.messages import Message
from tasuki.host import input_files, vendors

_LARGEST_FILE = 64 * MIB  # Claude Code keeps much history beside its servers.
_KEYS = {"claude": "mcpServers", "codex": "mcp_servers", "gemini": "mcpServers", "opencode": "mcp"}
# Of two files of one tool, the first is the stronger.
_REPO_FILES = (
    ("claude", ".mcp.json"),
    ("codex", ".codex/config.toml"),
    ("gemini", ".gemini/settings.json"),
    ("opencode", ".opencode/opencode.jsonc"),
    ("opencode", ".opencode/opencode.json"),
    ("opencode", "opencode.jsonc"),
    ("opencode", "opencode.json"),
)


@immutable
class Definition:
    """One server, as one file defines it."""

    name: str
    source: Path
    vendor: str | None = None  # The file is this tool's, and not Tasuki's.
    settings: ServerSettings = field(default_factory=ServerSettings)
    tools: tuple[str, ...] = (ALL,)  # The file allows these patterns, except those with "!".
    repo: Path | None = None  # The file is this repository's, so the server needs trust.
    problem: Message | None = None  # This says why it cannot be used.


class Sources:
    """Reads servers from files. A broken file has none, and is noted in `problems`."""

    def __init__(self) -> None:
        self.problems: list[Message] = []

    def of_tasuki(self, home: Path) -> list[Definition]:
        servers = settings.of_user(home).mcp.items()
        return [
            Definition(server_name(name), home / "config.toml", settings=server)
            for name, server in servers
        ]

    def of_agents(self, folders: Collection[Path] | None) -> list[Definition]:
        """Return the user's own servers, with those for these folders, or for every folder."""
        definitions = []
        for vendor, path in _user_files():
            content = self._read(path)
            if vendor == "claude":
                for folder, project in _table(content, "projects").items():
                    if folders is None or Path(folder) in folders:
                        definitions += _definitions_in(project, vendor, path)
            definitions += _definitions_in(content, vendor, path)
        return definitions

    def of_repo(self, repo: Path) -> list[Definition]:
        """Return a repository's servers, trusted or not."""
        definitions = []
        for vendor, name in _REPO_FILES:
            path = repo / name
            # The user's home may itself be a repository, and a link may lead to their own file.
            if not os.access(path, os.R_OK) or (vendor, path) in _user_files():
                continue
            if path.resolve().is_relative_to(repo):
                definitions += _definitions_in(self._read(path), vendor, path)
        return [replace(definition, repo=repo) for definition in definitions]

    def _read(self, path: Path) -> dict[str, Any]:
        if not os.access(path, os.F_OK):
            return {}
        try:
            with files.errors_naming(path):
                return _parse(path)
        except Invalid as error:
            self.problems.append(error.message)
            return {}


def define(vendor: str, source: Path, name: str, written: object) -> Definition:
    """Return the server that one entry of another tool's file describes."""
    from tasuki.config import mcp_formats

    definition = Definition(server_name(name), source, vendor)
    try:
        check_name(name)
        server, tools = mcp_formats.translate(vendor, written)
    except Invalid as error:
        problem = Message("mcp_settings.in_server", name=name, place=source, error=error)
        return replace(definition, problem=problem)
    return replace(definition, settings=server, tools=tools)


def _definitions_in(content: object, vendor: str, path: Path) -> list[Definition]:
    """`tasuki install` adds a server with a person's tools, which no run may have."""
    servers = _table(content, _KEYS[vendor]).items()
    return [define(vendor, path, name, item) for name, item in servers if name != BOARD_SERVER]


def _user_files() -> Iterator[tuple[str, Path]]:
    yield "claude", Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    yield "codex", vendors.user_folder("codex") / "config.toml"
    yield "gemini", vendors.user_folder("gemini") / "settings.json"
    if os.environ.get("OPENCODE_CONFIG"):
        yield "opencode", Path(os.environ["OPENCODE_CONFIG"])
    for name in ("opencode.jsonc", "opencode.json", "config.json"):
        yield "opencode", vendors.user_folder("opencode") / name


def _parse(path: Path) -> dict[str, Any]:
    from tasuki.domain import formats

    if path.suffix == ".toml":
        return files.read_toml(path)
    text = input_files.read_text(path, _LARGEST_FILE)
    if path.name == ".claude.json":  # It has no comments, and looking for them would take long.
        return formats.parse_json(text)
    return formats.parse_commented_json(text)


def _table(content: object, key: str) -> dict[str, Any]:
    if isinstance(content, dict) and isinstance(content.get(key), dict):
        return dict(content[key])
    return {}
