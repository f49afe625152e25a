"""Makes the eval's own TASUKI_HOME, and runs programs with it."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from tasuki.host import folders

BARE_PROFILE = "bare"

_COPIED_SETTINGS = ("runner", "model", "providers", "sandbox", "limits", "env")
_BARE_INSTRUCTIONS = "Do the task."
_GIT_SETTINGS = "[user]\nname = Tasuki eval\nemail = eval@example.invalid\n"
# The goals use Tasuki's pytest, whose plug-ins would take most of the time of their tests.
_NO_PLUGINS = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"


class EvalError(Exception):
    """The eval cannot go on, for a reason that is not the fault of the model's work."""


class Home:
    """A home inside the results folder, so that the user's own boards are never opened."""

    def __init__(self, results_folder: Path) -> None:
        self.results_folder = results_folder
        self.path = results_folder / "home"
        self._git_settings = results_folder / "gitconfig"

    def prepare(self, runner: str | None, roles: Path | None) -> None:
        """Write the settings and the profiles. Those in `roles` replace the built-in ones."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._git_settings.write_text(_GIT_SETTINGS)
        (self.path / "config.toml").write_text(tomlkit.dumps(_settings(runner)), "utf-8")

        profiles = self.path / "agents"
        shutil.rmtree(profiles, ignore_errors=True)
        profiles.mkdir()
        (profiles / f"{BARE_PROFILE}.md").write_text(f"{_BARE_INSTRUCTIONS}\n")
        if roles:
            for profile in roles.glob("*.md"):
                shutil.copyfile(profile, profiles / profile.name)

    def run(self, *argv: str | Path, board: str = "default") -> subprocess.CompletedProcess[str]:
        """Run a program in a session of its own, so that Ctrl-C reaches only the eval."""
        return subprocess.run(
            argv,
            cwd=self.results_folder,
            env=self._environment(board),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )

    def git(self, repository: Path, *args: str | Path) -> str:
        """Run a git command that must succeed, and return its output."""
        done = self.run("git", "-C", repository, *args)
        if done.returncode:
            raise EvalError(f"`git {args[0]}` failed in {repository}:\n{done.stderr.strip()}")
        return done.stdout.strip()

    def _environment(self, board: str) -> dict[str, str]:
        """Keep the user's keys, but nothing that leads to the user's boards or repositories."""
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("TASUKI_", "GIT_", "PYTEST_"))
        }
        return env | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "TASUKI_HOME": str(self.path),
            "TASUKI_BOARD": board,
            "GIT_CONFIG_GLOBAL": str(self._git_settings),
            _NO_PLUGINS: "1",
        }


def _settings(runner: str | None) -> dict[str, Any]:
    """Return the parts of the user's settings that say how to reach and limit a model."""
    path = folders.home() / "config.toml"
    theirs = {}
    if path.exists():
        try:
            theirs = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise EvalError(f"{path} cannot be read: {error}") from None

    settings = {name: theirs[name] for name in _COPIED_SETTINGS if name in theirs}
    variables = settings.get("env", [])
    if isinstance(variables, str):
        variables = [variables]
    settings["env"] = [*variables, _NO_PLUGINS]
    if runner:
        settings["runner"] = runner
    return settings
