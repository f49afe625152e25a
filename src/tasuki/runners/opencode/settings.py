"""Reads OpenCode's settings and their restrictions, which a run must keep.

Tasuki's settings outrank OpenCode's own, so they have to repeat these restrictions.
"""

import json
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.host.environment import Env
from tasuki.runners.restrictions import home_folder, matches_command, read_settings, table

Settings = dict[str, Any]

FILE_REFERENCE = re.compile(r"\{file:([^}]+)\}")
_BUILT_IN = {"permission": {"read": {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}}}
_FILES = ("opencode.json", "opencode.jsonc")
_OLDER_NAMES_FOR_EDIT = ("write", "patch", "multiedit")
_XDG_DEFAULTS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


@immutable
class Rule:
    """One of OpenCode's rules. The last one that matches holds."""

    tool: str  # This is a pattern for the names of tools.
    pattern: str  # This is a pattern for a command, a path or an address.
    action: str


def rules(env: Env, workspace: Path, checkout: Path | None) -> list[Rule]:
    """Collect the rules in OpenCode's order.

    The checkout's come after the worktree's, which an agent can change.
    """
    layers = [_BUILT_IN, *read_layers(env, workspace, checkout)]
    if env.get("OPENCODE_PERMISSION"):
        layers.append({"permission": _parse_variable(env, "OPENCODE_PERMISSION")})

    agent = default_agent(merge(layers))
    layers += [table(layer, "agent", agent) for layer in layers]
    return [rule for layer in layers for rule in rules_in(layer, env)]


def rules_in(settings: Settings, env: Env) -> Iterator[Rule]:
    """Yield the rules of one layer of settings, or of one agent's definition."""
    for tool, enabled in table(settings, "tools").items():  # This is the older way to write rules.
        if tool in _OLDER_NAMES_FOR_EDIT:
            tool = "edit"
        yield Rule(tool, "*", "allow" if enabled else "deny")

    for tool, actions in _as_table(settings.get("permission")).items():
        for pattern, action in _as_table(actions).items():
            if pattern.startswith(("~/", "$HOME/")):
                pattern = f"{home_folder(env)}/{pattern.partition('/')[2]}"
            yield Rule(tool, pattern, str(action))


def default_agent(settings: Settings) -> str:
    return str(settings.get("default_agent") or "build")


def for_tool(all_rules: list[Rule], tool_name: str) -> list[Rule]:
    return [rule for rule in all_rules if fnmatchcase(tool_name, rule.tool)]


def action_for(all_rules: list[Rule], tool_name: str, words: list[str]) -> str:
    """Return the action of the rule that holds for a command or a path."""
    for rule in reversed(for_tool(all_rules, tool_name)):
        if matches_command(rule.pattern, words):
            return rule.action
    return "allow"


def start_of_paths(workspace: Path) -> Path:
    """Return where the paths in rules start: the top of the repository, or else the root."""
    folders = [workspace, *workspace.parents]
    for folder in folders:
        if (folder / ".git").exists():
            return folder
    return folders[-1]


def project_files(project: Path) -> list[Path]:
    """Return the settings files that a project has."""
    paths = [folder / name for folder in (project, project / ".opencode") for name in _FILES]
    return [path for path in paths if path.exists()]


def settings_in_env(env: Env) -> Settings:
    return _parse_variable(env, "OPENCODE_CONFIG_CONTENT")


def project_settings(project: Path) -> Settings:
    return merge(map(_read, project_files(project)))


def read_layers(env: Env, *projects: Path | None) -> list[Settings]:
    """Return the settings from the weakest to the strongest."""
    main_folder, *other_folders = user_folders(env)
    paths = [main_folder / name for name in ("config.json", *_FILES)]
    if env.get("OPENCODE_CONFIG"):
        paths.append(Path(env["OPENCODE_CONFIG"]))
    for project in projects:
        if project:
            paths += project_files(project)
    paths += [folder / name for folder in other_folders for name in _FILES]
    return [*map(_read, paths), settings_in_env(env)]


def user_folders(env: Env) -> list[Path]:
    """Return the folders that hold the user's settings, agents, skills and plug-ins."""
    folders = [xdg_folder(env, "XDG_CONFIG_HOME"), home_folder(env) / ".opencode"]
    if env.get("OPENCODE_CONFIG_DIR"):
        folders.append(Path(env["OPENCODE_CONFIG_DIR"]))
    return folders


def is_on(env: Env, *switches: str) -> bool:
    return any(env.get(name, "").lower() in ("1", "true", "yes", "on") for name in switches)


def absolute_path(name: str, env: Env) -> Path | None:
    """Return the path that a setting names, unless that is an address or lies in the project."""
    if name.startswith("~/"):
        return home_folder(env) / name.removeprefix("~/")
    if name.startswith("/"):
        return Path(name)
    return None


def merge(layers: Iterable[Settings]) -> Settings:
    """Merge tables at every depth. For any other value, the last layer wins."""
    merged: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, dict) and isinstance(merged.get(key), dict):
                merged[key] = merge([merged[key], value])
            else:
                merged[key] = value
    return merged


def xdg_folder(env: Env, variable: str) -> Path:
    """Return OpenCode's folder under an XDG variable, or under its default in the home folder."""
    return Path(env.get(variable) or home_folder(env) / _XDG_DEFAULTS[variable], "opencode")


def _read(path: Path) -> Settings:
    """Read a file, and make its `{file:...}` absolute, so that they mean the same in any layer."""

    def absolute(reference: re.Match[str]) -> str:
        if reference[1].startswith(("/", "~/")):
            return reference[0]
        folder = json.dumps(str(path.parent)).strip('"')
        return f"{{file:{folder}/{reference[1]}}}"

    settings: Settings = json.loads(FILE_REFERENCE.sub(absolute, json.dumps(read_settings(path))))
    return settings


def _as_table(value: Any) -> Settings:
    """Read a single action as a table in which it holds for everything."""
    if isinstance(value, str):
        return {"*": value}
    return table(value)


def _parse_variable(env: Env, variable: str) -> Settings:
    try:
        return formats.parse_commented_json(env.get(variable, ""))
    except Invalid as error:
        raise Invalid("runners.invalid_settings", source=variable, error=error) from None
