"""Puts OpenCode into Tasuki's sandbox.

Its shell is the sandbox's own. Its file tools work in its own process and follow links, so that
process gets a second sandbox, with the same view and OpenCode's own files. Those include its login,
so Tasuki also follows each path itself before it lets a tool use it.
"""

import os
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.messages import Message
from tasuki.domain.profiles import Tool
from tasuki.runners import restricted_mounts
from tasuki.runners.opencode import files, settings
from tasuki.runners.opencode.port import Port
from tasuki.runners.opencode.project import INSTRUCTION_NAMES
from tasuki.runners.opencode.settings import Rule
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import PathRule, pattern_for, table
from tasuki.runners.sandbox_shell import SandboxShell
from tasuki.sandbox import places
from tasuki.sandbox.mounts import Mode, Mount, View

if TYPE_CHECKING:
    from tasuki.sandbox.box import Box

# OpenCode runs the plug-ins that these hold or name, even if it is told to ignore the project.
_PROJECT_SETTINGS = (".opencode", "opencode.json", "opencode.jsonc")
_IN_PLACE_OF_SETTINGS = "// Only the shell can read and change this file.\n{}\n"
_PROOF = "inside"
_SECONDS_TO_KEEP_SETTINGS = 60
# OpenCode calls git nearly 40 times as it starts, and each call through the shim starts a Python.
# It needs only the project's top and its id. The rest is for its own screen.
_QUICK_GIT = """#!/bin/sh
[ -e .git ] && case "$*" in
    "rev-parse --show-toplevel") pwd; exit ;;
    "rev-parse --git-dir" | "rev-parse --git-common-dir") echo .git; exit ;;
    "remote get-url origin" | "rev-list --max-parents=0 HEAD")
        answer="$BUN_TMPDIR/git-$1"
        [ -e "$answer" ] || GIT "$@" > "$answer"
        read -r line < "$answer" && exec cat "$answer"
        exit 1 ;;
    "worktree list --porcelain" | "--no-optional-locks -c core.autocrlf=false "*) exit 1 ;;
esac
exec GIT "$@"
"""


class OpenCodeSandbox:
    """Confines one start of OpenCode. That can read `folder`, which no command can see.

    Both it and its commands can read `copies`.
    """

    def __init__(
        self, turn: Turn, box: "Box", folder: Path, copies: Path, rules: list[Rule]
    ) -> None:
        self._turn = turn
        self._box = box
        self._folder = folder
        self._settings_kept_at: float | None = None

        # OpenCode keeps a long output in a file there, and tells the model to search that.
        outputs = turn.folder / "tool-output"
        outputs.mkdir(exist_ok=True)
        outputs_inside = files.data_folder(turn.env) / outputs.name
        outputs_inside.mkdir(parents=True, exist_ok=True)
        own_mounts = files.own_mounts(turn, box.view, folder)
        limits = _mounts_for(rules, turn.workspace, box.view)
        limits += files.protect(own_mounts, turn, box.view)
        shown = places.mount_at(copies, Mode.READ)
        shown += places.mount_at(outputs_inside, Mode.READ, outputs)
        box.add_mounts([*shown, *limits])
        if box.commands_started():
            box.stop()  # A command that still runs could plant a plug-in while OpenCode starts.

        hidden_logins, logins = files.stored_logins(turn)
        self._shell = SandboxShell(turn, box, "OpenCode")
        self.shell_path = box.shims / "bash"
        self.env = self._shell.variables() | logins
        # Commands share /tmp, so OpenCode must unpack its native code somewhere else.
        self.env |= {"TMPDIR": "/tmp", "BUN_TMPDIR": str(folder / "tmp")}
        (folder / "tmp").mkdir()
        git_folder = Path(self.env["PATH"].partition(os.pathsep)[0])
        (folder / "bin").mkdir()
        (folder / "bin/git").write_text(_QUICK_GIT.replace("GIT", shlex.quote(f"{git_folder}/git")))
        (folder / "bin/git").chmod(0o700)
        self.env["PATH"] = f"{folder / 'bin'}{os.pathsep}{self.env['PATH']}"

        self._own_mounts = [
            *own_mounts,
            *hidden_logins,
            *places.mount_at(outputs_inside, Mode.WRITE, outputs),
            Mount(folder, Mode.READ),
            Mount(folder / "tmp", Mode.EMPTY),
            Mount(git_folder, Mode.READ),
        ]

    def command(self, argv: Sequence[str]) -> list[str]:
        return self._box.around_agent(argv, [*self._covers(), *self._own_mounts])

    def outside_path(self, path: Path) -> Path | None:
        """Return the file that a tool would reach, or None if commands could not reach it too.

        Some tools remove `..` before they follow links, so the path must be open in both ways.
        """
        if not self._follow(Path(os.path.normpath(path))):
            return None
        return self._follow(path)

    def paths_read_with(self, path: Path) -> Iterator[Path]:
        """Yield the files of instructions that OpenCode may read when a tool reads a path."""
        for folder in Path(os.path.normpath(path)).parents:
            if self._turn.workspace in folder.parents:
                yield from (folder / name for name in INSTRUCTION_NAMES)

    def prove(self, port: Port) -> None:
        """Have OpenCode run a command in a session of its own, and see that it arrives inside.

        An administrator's settings or a plug-in can choose another shell, and OpenCode silently
        uses the system's if it does not find ours.
        """
        # Only the commands' sandbox has the run's /tmp and lacks OpenCode's own folder.
        folder = shlex.quote(str(self._folder))
        command = f"{self._shell.test_for_inside} && [ ! -e {folder} ] && echo {_PROOF}"
        session = f"/session/{table(port.request('POST', '/session', {})).get('id')}"
        reply = port.request("POST", f"{session}/shell", {"agent": "tasuki", "command": command})
        port.request("DELETE", session)

        outputs = [table(part, "state").get("output", "") for part in table(reply).get("parts", [])]
        if _PROOF not in "\n".join(outputs).splitlines():
            raise self._shell.failure(Message("agent_sandboxes.other_shell"))

    def require_shell(self) -> None:
        self._shell.require(self.shell_path)

    def keep_settings(self, port: Port) -> None:
        """Keep OpenCode from looking for plug-ins again, as it does after an hour without this."""
        kept_at = self._settings_kept_at
        if kept_at is None or time.monotonic() > kept_at + _SECONDS_TO_KEEP_SETTINGS:
            self._settings_kept_at = time.monotonic()
            port.get("/api/location")

    def _follow(self, path: Path) -> Path | None:
        view = self._box.view
        real_path = view.follow(path)
        for mount in self._own_mounts:  # A search would look into those beneath a folder.
            if mount.path.is_relative_to(real_path) and not view.outside_path(mount.path):
                return None
        return view.outside_path(real_path)

    def _covers(self) -> Iterator[Mount]:
        """Hide the project's settings from OpenCode. A run could have written them."""
        view = self._box.view
        substitute = self._folder / "hidden-settings.jsonc"
        substitute.write_text(_IN_PLACE_OF_SETTINGS)
        workspace = self._turn.workspace
        for folder in (workspace, *workspace.parents):
            for name in _PROJECT_SETTINGS:
                real_path = view.follow(folder / name)
                outside = view.outside_path(real_path)
                if outside and outside.is_dir():
                    yield Mount(real_path, Mode.HIDDEN)
                elif outside and outside.exists():
                    yield Mount(real_path, Mode.READ, substitute)


def _mounts_for(rules: list[Rule], workspace: Path, view: View) -> list[Mount]:
    """Return the mounts that keep commands, too, from the files that the rules deny.

    In a rule, `*` also matches slashes. A rule for all files only takes a tool away.
    """
    top = settings.start_of_paths(workspace)
    mounts = []
    for name, tool in (("edit", Tool.EDIT), ("read", Tool.READ)):
        denied = []
        for rule in settings.for_tool(rules, name):
            if rule.action == "deny" and rule.pattern.strip("*"):
                pattern = re.sub(r"^\*+(?!\*|/)", "**/*", rule.pattern)
                denied.append(PathRule(tool, f"{pattern_for(top)}/{pattern}"))
        for mount in restricted_mounts.mounts_for(denied, workspace, view):
            relative = os.path.relpath(mount.path, top)
            if mount.path.is_dir():
                relative += "/"
            if settings.action_for(rules, name, [relative]) == "deny":  # The last holds.
                mounts.append(mount)
    return mounts
