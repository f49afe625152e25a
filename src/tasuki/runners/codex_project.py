"""Gives Codex a project folder that no command in the sandbox can change.

The app server works outside, and acts on the settings in its folder. They can name any file as the
model's instructions, so they must not come from the workspace. It gets an empty folder instead,
with only the harmless parts of the checkout's settings. AGENTS.md comes through the executor.
"""

import shutil
from pathlib import Path

from tasuki.host import disk
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import table

# None of these names a file outside the workspace, or a program.
_HARMLESS_SETTINGS = (
    *("model", "model_reasoning_effort", "model_reasoning_summary", "model_verbosity"),
    *("developer_instructions", "project_doc_fallback_filenames", "project_doc_max_bytes"),
    "shell_environment_policy",
)


def folder(turn: Turn) -> Path:
    return turn.folder.resolve() / "codex-project"


def create(turn: Turn) -> Path:
    """Create the empty folder, and return it."""
    disk.delete_folder(folder(turn))
    folder(turn).mkdir()
    return folder(turn)


def fill(turn: Turn, layers: list[JsonObject]) -> JsonObject:
    """Copy the rules of the checkout's layers, and return the settings that a thread needs.

    Codex marks a project's layer as disabled unless the user has trusted that project in Codex.
    """
    settings: JsonObject = {"projects": {str(folder(turn)): {"trust_level": "trusted"}}}
    for number, layer in enumerate(layers):
        source = table(layer, "name").get("dotCodexFolder")
        if not source or layer.get("disabledReason"):
            continue
        _copy_rules(Path(source), folder(turn) / ".codex/rules", number)
        for name, value in table(layer, "config").items():
            if name in _HARMLESS_SETTINGS:
                settings.setdefault(name, value)  # The strongest layer comes first.
    return settings


def _copy_rules(settings_folder: Path, target: Path, layer_number: int) -> None:
    for path in settings_folder.glob("rules/*.rules"):
        if path.is_file():
            target.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / f"{layer_number}-{path.name}")
