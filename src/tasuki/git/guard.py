"""Keeps the git that Tasuki runs outside the sandbox from running anything that a run has planted.

Git runs other programs in three ways. Hooks are turned off, and `hooks.py` runs them inside.
Filters and merge drivers are sent inside here. The third way is a git inside a nested repository,
with that repository's own settings, so no command outside may look into one (`submodules.py`).
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from tasuki.git import settings
from tasuki.git.command import Git
from tasuki.git.settings import Setting
from tasuki.sandbox.commands import Purpose

if TYPE_CHECKING:
    from tasuki.sandbox.box import Box

_DRIVER_KEY = re.compile(r"filter\..+\.(clean|smudge|process)|merge\..+\.driver", re.DOTALL)
# These two need the user's login or key, and run none of the project's code.
_TRUSTED_DRIVER = re.compile(r"""("/[^"]*/|"?)git[- ](lfs|crypt)"? [-\w %]+""")
_NO_LFS_SERVER = "file:///a-run-has-changed-.lfsconfig"  # Git LFS shows this in its error.
_PLACEHOLDER = re.compile("%[fOABLPSXY]")
_HOOK_KEY = re.compile(r"(hook\..+)\.command", re.DOTALL)

# As Tasuki uses them, these commands neither store nor write a file of the working tree. So they
# need no sandbox for its filters.
_WITHOUT_FILES = {
    *("commit-tree", "config", "diff-tree", "fetch", "for-each-ref", "log", "ls-remote"),
    *("diff-index", "grep", "ls-files", "worktree", "write-tree"),
    *("ls-tree", "merge-base", "push", "remote", "rev-list", "rev-parse", "symbolic-ref"),
    *("update-ref", "var"),
}


class Guard:
    """Guards the git commands of one workspace. `repo` is a git in its repository."""

    def __init__(self, repo: Git, box: "Box") -> None:
        self.box = box
        self._repo = repo

    @cached_property
    def settings(self) -> list[Setting]:
        """Return the repository's settings, which no run can change."""
        return settings.read(self._repo)

    @contextmanager
    def overrides(self, subcommand: str) -> Iterator[dict[str, str]]:
        """Yield the settings for one git command, which must run during the block."""
        overrides = dict(self._hooks_off)
        if subcommand in _WITHOUT_FILES:
            yield overrides | self._drivers_off
            return
        if self._has_other_lfs_server():
            overrides |= dict.fromkeys(("lfs.url", "lfs.pushurl"), _NO_LFS_SERVER)
        if not self._drivers:
            yield overrides
            return
        with self.box.running():
            for key, command in self._drivers.items():
                overrides[key] = self._in_sandbox(command)
            yield overrides

    @contextmanager
    def git_inside(self) -> Iterator[Git]:
        """Yield a git at the top of the workspace, in a new sandbox that ends with the block.

        Its private git folder is a fresh copy, so no earlier command has changed its hooks.
        """
        box = self.box
        box.stop()
        try:
            sandbox = self._repo.sandbox
            yield Git(
                box.workspace,
                box.variables(),
                sandbox=sandbox,
                purpose=Purpose.HOOK,
                runs_hooks=True,
            )
        finally:
            box.stop()

    @cached_property
    def _hooks_off(self) -> dict[str, str]:
        """Recent versions of git also take hooks from the settings."""
        matches = [_HOOK_KEY.fullmatch(setting.key) for setting in self.settings]
        return {f"{match[1]}.enabled": "false" for match in matches if match}

    @cached_property
    def _drivers(self) -> dict[str, str]:
        return {
            key: command
            for key, command in settings.last_values(self.settings).items()
            if command and _DRIVER_KEY.fullmatch(key) and not _TRUSTED_DRIVER.fullmatch(command)
        }

    @cached_property
    def _drivers_off(self) -> dict[str, str]:
        """A command that writes an index may still filter a file, to see whether it has changed."""
        overrides = dict.fromkeys(self._drivers, "")
        for key in self._drivers:
            overrides[f"{key.rpartition('.')[0]}.required"] = "false"
        return overrides

    def _has_other_lfs_server(self) -> bool:
        """Say whether the file that tells Git LFS where to connect is not the user's own."""
        file = self.box.workspace / ".lfsconfig"
        if not file.is_file():
            return False
        present = self._repo.output_or_none("hash-object", "--no-filters", str(file))
        return present != self._repo.output_or_none("rev-parse", f"HEAD:{file.name}")

    def _in_sandbox(self, command: str) -> str:
        """Return a driver that runs another inside.

        git replaces a placeholder such as %f with a quoted file name, which is safe only outside
        other quotes. So each placeholder becomes an argument of the script.
        """
        placeholders = list(dict.fromkeys(_PLACEHOLDER.findall(command)))
        script = command
        for number, placeholder in enumerate(placeholders, start=1):
            script = script.replace(placeholder, f'"${number}"')

        argv = self.box.command(["/bin/sh", "-c", script, "sh"], self.box.base_variables)
        line = f"cd {shlex.quote(str(self.box.workspace))} && exec {shlex.join(argv)}"
        return " ".join([line, *placeholders])
