"""Finds the user's own skills, plug-ins and memory, which Claude Code keeps in its own folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.host import input_files
from tasuki.host.environment import Env
from tasuki.runners.claude import imports
from tasuki.runners.claude.rules import user_file, user_folder
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, read_settings, table
from tasuki.sandbox import places

_LOADED = ("settings.json", "CLAUDE.md", "rules", "skills", "commands", "agents", "output-styles")
_MOST_NOTES = 200


@immutable
class Plugin:
    """A plug-in that the user has installed, for all projects or for this checkout."""

    name: str  # This has the form NAME@MARKETPLACE.
    folder: Path
    has_language_server: bool


@immutable
class Additions:
    """What the user has added to Claude Code, as one run gets it."""

    plugins: list[Plugin]
    unsafe_plugins: list[str]  # The run goes without these.
    folders: list[Path]  # The agent may read these, since they hold its skills' files.


def additions(turn: Turn, copy: Path) -> Additions:
    """Find the user's plug-ins. `copy` is the folder that has the repository's skills."""
    checkout = (turn.checkout or turn.workspace).resolve()
    plugins = _plugins(turn.env, checkout)
    unsafe = [plugin for plugin in plugins if _would_run_outside(turn, plugin)]

    folders = [copy]
    for folder in [plugin.folder for plugin in plugins if plugin not in unsafe]:
        real_path = folder.resolve()
        is_too_wide = real_path in places.too_wide(turn.env) or checkout.is_relative_to(real_path)
        is_redirected = places.is_redirected(folder, [turn.workspace.resolve(), checkout])
        if folder.is_dir() and not is_too_wide and not is_redirected:
            folders.append(folder)
    return Additions(plugins, [plugin.name for plugin in unsafe], folders)


def _would_run_outside(turn: Turn, plugin: Plugin) -> bool:
    """A language server builds the project, and a run could change a plug-in in its workspace."""
    if not turn.box:
        return False
    return plugin.has_language_server or turn.box.view.can_write(plugin.folder)


def loaded_paths(env: Env) -> list[Path]:
    """Return the user's files and folders that Claude Code acts on, with the links among them."""
    paths = []
    for name in _LOADED:
        path = user_folder(env) / name
        if path.exists():
            paths += [path, *(inner for inner in path.glob("*") if inner.is_symlink())]
    return paths


def instructions(env: Env) -> list[Path]:
    """Return the user's own instructions, with the files that they may import."""
    paths = [user_folder(env) / "CLAUDE.md", *user_folder(env).glob("rules/**/*.md")]
    for path in paths:  # The list grows by what they import.
        with suppress(Invalid, OSError):
            text = input_files.read_text(path, errors="replace")
            imported = imports.files_in(text, path.resolve().parent, home_folder(env))
            paths += [file for file in imported if file not in paths]
    return paths


def has_tasukis_skill(env: Env) -> bool:
    """Say whether the skill `orchestrate` is the one that `tasuki install` writes."""
    with suppress(Invalid, OSError):
        skill = user_folder(env) / "skills/orchestrate/SKILL.md"
        return "`tasuki install`" in input_files.read_text(skill, errors="replace")
    return False


def _plugins(env: Env, checkout: Path) -> list[Plugin]:
    top = user_folder(env) / "plugins"
    marketplaces = _read_index(top / "known_marketplaces.json")

    found = []
    for name, installs in table(_read_index(top / "installed_plugins.json"), "plugins").items():
        for install in _list(installs):
            project = table(install).get("projectPath", str(checkout))
            if project == str(checkout) and "installPath" in table(install):
                marketplace = table(marketplaces, name.rpartition("@")[2])
                found.append(_plugin(name, Path(install["installPath"]), marketplace))
    for manifest in sorted(user_folder(env).glob("skills/*/.claude-plugin/plugin.json")):
        folder = manifest.parents[1]
        name = _read_index(manifest).get("name", folder.name)
        found.append(_plugin(f"{name}@skills-dir", folder, {}))
    return found


def memory(env: Env, checkout: Path) -> dict[str, str]:
    """Return the notes that Claude Code has made for itself in the checkout, by their names."""
    settings = read_settings(user_file(env))
    if settings.get("autoMemoryEnabled") is False or env.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
        return {}
    folder = user_folder(env) / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(checkout)) / "memory"
    chosen = settings.get("autoMemoryDirectory")
    if isinstance(chosen, str):
        folder = home_folder(env) / chosen.removeprefix("~/")

    notes = {}
    for path in sorted(folder.glob("*.md"))[:_MOST_NOTES]:
        with suppress(Invalid, OSError):
            if not path.is_symlink():
                notes[path.name] = input_files.read_text(path, errors="replace")
    return notes


def _plugin(name: str, folder: Path, marketplace: dict[str, Any]) -> Plugin:
    entry: dict[str, Any] = {}
    if "installLocation" in marketplace:
        location = Path(marketplace["installLocation"])
        for listed in _list(
            _read_index(location / ".claude-plugin/marketplace.json").get("plugins")
        ):
            if table(listed).get("name") == name.rpartition("@")[0]:
                entry = listed
        # A plug-in from a folder on this machine is loaded from there, and not from its copy.
        is_local = table(marketplace, "source").get("source") == "directory"
        if is_local and isinstance(entry.get("source"), str):
            folder = Path(os.path.normpath(location / entry["source"]))

    manifest = _read_index(folder / ".claude-plugin/plugin.json")
    is_declared = "lspServers" in entry or "lspServers" in manifest
    return Plugin(name, folder, is_declared or (folder / ".lsp.json").exists())


def _read_index(path: Path) -> dict[str, Any]:
    """Read a file about plug-ins. If it is broken, Claude Code loads nothing by it either."""
    with suppress(Invalid, OSError):
        return read_settings(path)
    return {}


def _list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return []
