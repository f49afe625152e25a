"""Gives Codex the instructions that it would not find from the top of the workspace.

Codex itself loads the user's AGENTS.md and the one at the top. On its own it would have been
started in the person's subfolder of the checkout, and would have loaded more.
"""

import os
import shlex
from pathlib import Path

from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import texts
from tasuki.sandbox.commands import UNCONFINED, Purpose, Sandbox

OVERRIDE = "AGENTS.override.md"
NAMES = (OVERRIDE, "AGENTS.md")  # Codex takes the first of these that a folder has.

_DEFAULT_MOST_BYTES = 32 << 10


def subfolders(turn: Turn) -> list[Path]:
    """List the folders below the top that lead to the person's subfolder, as relative paths."""
    subfolder = Path(turn.subfolder)
    return [*reversed(subfolder.parents), subfolder][1:]


def for_thread(turn: Turn, codex_config: JsonObject) -> str | None:
    """Return the thread's developer instructions, or None if Codex's own settings say it all."""
    parts = [turn.instructions]
    for folder in (Path(), *subfolders(turn)):
        parts.append(_of_folder(turn, folder, codex_config))
    text = "\n\n".join(part for part in parts if part)
    _file(turn).write_text(text, "utf-8", errors="replace")
    if not text:
        return None
    return "\n\n".join([*texts(codex_config.get("developer_instructions")), text])


def command_for_subagents(turn: Turn) -> str:
    """Return a hook's command that repeats them for a subagent.

    A role's own instructions replace the thread's, also in the subagents that the role starts.
    """
    return shlex.join(["cat", str(_file(turn))])


def _file(turn: Turn) -> Path:
    return turn.folder / "codex-instructions.md"


def _of_folder(turn: Turn, folder: Path, codex_config: JsonObject) -> str:
    if not turn.instructions and _is_only_in_checkout(turn, folder / OVERRIDE):
        assert turn.checkout
        return _read(UNCONFINED, turn.checkout, folder / OVERRIDE, codex_config)
    if folder == Path():
        return ""

    for name in (*NAMES, *texts(codex_config.get("project_doc_fallback_filenames"))):
        if os.path.isfile(turn.workspace / folder / name):  # noqa: PTH113 (It never raises.)
            return _read(turn.sandbox, turn.workspace, folder / name, codex_config)
    return ""


def _is_only_in_checkout(turn: Turn, name: Path) -> bool:
    """Say whether a worktree lacks a file, as it does one that git ignores. No link counts."""
    if not turn.checkout or os.path.lexists(turn.workspace / name):
        return False
    path = turn.checkout.resolve() / name
    return os.path.realpath(path) == str(path) and path.is_file()


def _read(sandbox: Sandbox, top: Path, name: Path, codex_config: JsonObject) -> str:
    """Read a file with a command, so that a link leads only where a command could go."""
    most_bytes = codex_config.get("project_doc_max_bytes")
    if most_bytes is None:
        most_bytes = _DEFAULT_MOST_BYTES
    argv = ["head", "-c", str(most_bytes), str(top / name)]
    result = sandbox.capture(Purpose.CHECK, argv, Path("/"), {"PATH": os.defpath})

    text = result.stdout.decode(errors="replace").strip()
    if not text:
        return ""
    return f"# Instructions from {name}\n\nThey outrank the AGENTS.md at the top.\n\n{text}"
