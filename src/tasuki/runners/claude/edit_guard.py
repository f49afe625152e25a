"""Loads a mod into Claude Code, so that a failed edit reveals nothing about a file outside.

Claude Code looks for the text to replace before it calls any hook, and follows links then. Its
error would tell whether a file contains a guessed text. Only a mod runs earlier than that, and can
replace the error.
"""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.host import disk
from tasuki.runners.hook_socket import HookSocket
from tasuki.runners.protocol import Turn

_MODULE = Path(__file__).with_suffix(".js")


class EditGuard:
    """The mod for one turn. `Gate.guard_edit` answers what arrives at its socket."""

    def __init__(self, folder: Path) -> None:
        disk.delete_folder(folder)
        folder.mkdir()
        self.socket = HookSocket(folder / "socket")
        self.plugin = folder / "plugin"

        files = {
            ".claude-plugin/plugin.json": json.dumps({"name": "tasuki-edit-guard"}),
            "hooks/hooks.json": json.dumps({"modules": ["./guard.js"]}),
            "hooks/guard.js": _MODULE.read_text("utf-8"),
            "hooks/command.js": f"export const COMMAND = {json.dumps(self.socket.command)};\n",
        }
        for name, text in files.items():
            (self.plugin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.plugin / name).write_text(text, "utf-8")


@contextmanager
def for_turn(turn: Turn) -> Iterator[EditGuard | None]:
    """Yield a guard, if the agent can edit and has a sandbox."""
    if not turn.box or Tool.EDIT not in turn.rights.offered:
        yield None
        return

    guard = EditGuard(turn.folder / "claude-mod")
    with closing(guard.socket):
        yield guard
