"""Gives Codex a project folder that no command in the sandbox can change.

The app server works outside, and acts on the settings in its folder. They can name any file as the
model's instructions, so they must not come from the workspace. It gets an empty folder instead,
with only the harmless parts of the checkout's settings. AGENTS.md comes through the executor.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.host import disk, vendors
from tasuki.runners.codex import toml as codex_toml
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings, table

# None of these names a file outside the workspace, or a program.
_HARMLESS_SETTINGS = (
    *("model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity"),
    *("developer_instructions", "project_doc_fallback_filenames", "project_doc_max_bytes"),
    *("shell_environment_policy", "tools", "compact_prompt", "personality"),
    *("model_context_window", "model_auto_compact_token_limit", "tool_output_token_limit"),
)
_HARMLESS_IN_A_ROLE = (
    *("name", "description", "nickname_candidates", "developer_instructions", "sandbox_mode"),
    *("model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity"),
)


def folder(turn: Turn) -> Path:
    return turn.folder.resolve() / "codex-project"


def create(turn: Turn) -> Path:
    """Create the empty folder, and return it."""
    disk.delete_folder(folder(turn))
    (folder(turn) / ".codex").mkdir(parents=True)
    return folder(turn)


def fill(turn: Turn, layers: list[JsonObject]) -> JsonObject:
    """Copy the rules and subagents of the checkout's layers, and return a thread's settings.

    Codex marks a project's layer as disabled unless the user has trusted that project in Codex.
    """
    settings: JsonObject = {"projects": {str(folder(turn)): {"trust_level": "trusted"}}}
    roles: dict[str, JsonObject] = {}
    for number, layer in enumerate(layers):
        source = table(layer, "name").get("dotCodexFolder")
        if not source or layer.get("disabledReason"):
            continue
        _copy_rules(Path(source), folder(turn) / ".codex/rules", number)
        for name, value in table(layer, "config").items():
            if name in _HARMLESS_SETTINGS:
                settings.setdefault(name, value)  # The strongest layer comes first.
        for name, value in table(layer, "config", "agents").items():
            if not isinstance(value, dict):  # These limit subagents, or turn them off.
                settings.setdefault(f"agents.{name}", value)
        roles = _roles(turn, Path(source), table(layer, "config", "agents")) | roles

    _write_roles(roles, folder(turn) / ".codex/agents")
    return settings


def _roles(turn: Turn, settings_folder: Path, declared: JsonObject) -> dict[str, JsonObject]:
    """Return the subagents that a layer defines in files and in its settings, by their names."""
    roles = {}
    for path in vendors.agent_files("codex", settings_folder, follow_links=False):
        role = _read_role(turn, path)
        if "name" in role:
            roles[str(role["name"])] = role

    for name in declared:
        entry = table(declared, name)
        if entry:
            in_file = _read_role(turn, settings_folder / str(entry.get("config_file")))
            role = {"name": name, "developer_instructions": entry.get("description")}
            role |= entry | in_file
            roles[str(role["name"])] = role
    return roles


def _read_role(turn: Turn, path: Path) -> JsonObject:
    """Read a file of the checkout. Like Codex, go on without one that is broken."""
    real_path = Path(os.path.realpath(path))
    if real_path.is_relative_to((turn.checkout or turn.workspace).resolve()):
        with suppress(Invalid):
            return read_settings(real_path)
    return {}


def _write_roles(roles: dict[str, JsonObject], target: Path) -> None:
    for number, role in enumerate(roles.values()):
        keys = [key for key in _HARMLESS_IN_A_ROLE if role.get(key) is not None]
        lines = [f"{key} = {codex_toml.inline(role[key])}\n" for key in keys]
        target.mkdir(parents=True, exist_ok=True)
        (target / f"{number}.toml").write_text("".join(lines), "utf-8")


def _copy_rules(settings_folder: Path, target: Path, layer_number: int) -> None:
    for path in settings_folder.glob("rules/*.rules"):
        if path.is_file():
            target.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / f"{layer_number}-{path.name}")
