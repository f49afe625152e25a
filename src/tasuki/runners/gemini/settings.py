"""Reads Gemini CLI's settings, and writes the folder in which a run starts it.

Gemini CLI has no option for the settings of one session. But a session that it loads keeps the
settings of the folder in which the program started, whichever folder it works in. So it starts in
a folder of the run's, which has a copy of the project's settings with Tasuki's changes.
"""

import io
import json
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Tool
from tasuki.host import input_files
from tasuki.host.environment import Env
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import home_folder, read_settings, table, texts
from tasuki.runners.rights import Wish
from tasuki.sandbox import places

SETTINGS = ".gemini/settings.json"
# A session that begins in this mode shows that it has Tasuki's settings.
FIRST_MODE = "autoEdit"
LONGEST_TIMEOUT_MS = 2**31 - 1
# Gemini CLI's own limit stops a command that has printed nothing for five minutes.
_SECONDS_WITHOUT_OUTPUT = 3600
# Without a choice in the settings, the first of these variables that is set chooses the login.
_LOGIN_TYPES = {
    "GOOGLE_GENAI_USE_GCA": "oauth-personal",
    "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai",
    "GOOGLE_GEMINI_BASE_URL": "gateway",
    "GEMINI_API_KEY": "gemini-api-key",
    "CLOUD_SHELL": "compute-default-credentials",
    "GEMINI_CLI_USE_COMPUTE_ADC": "compute-default-credentials",
}
_VALUES = ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY")  # The others are switches.
_KEYS = {
    "gemini-api-key": ["GEMINI_API_KEY"],
    "gateway": ["GEMINI_API_KEY"],
    "vertex-ai": ["GOOGLE_API_KEY"],
}
_SYSTEM_SETTINGS = "/etc/gemini-cli/settings.json"
if sys.platform == "darwin":
    _SYSTEM_SETTINGS = "/Library/Application Support/GeminiCli/settings.json"
_NO_SERVER = {"command": "true"}


def user_folder(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home_folder(env), ".gemini")


def extensions(env: Env) -> list[Path]:
    """Return the folders of the user's extensions."""
    folders: list[Path] = []
    for folder in sorted(user_folder(env).glob("extensions/*/")):
        installation = read_settings(folder / ".gemini-extension-install.json")
        if installation.get("type") == "link":
            folders += map(Path, texts(installation.get("source")))
        else:
            folders.append(folder)
    return folders


def read_variables(env_file: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        text = input_files.read_text(env_file, errors="replace")
    except Invalid as error:
        raise Invalid("runners.invalid_settings", source=env_file, error=error) from None
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value}


class Settings:
    """The user's and the project's settings for one turn."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.user_folder = user_folder(turn.env)
        self.user = read_settings(self.user_folder / "settings.json")
        self.project_file = _project_file(turn)
        self.project = {}
        if self.project_file.parent != self.user_folder:
            self.project = read_settings(self.project_file)

    def value(self, *keys: str) -> Any:
        """Return a setting of the project's, or else of the user's, or None."""
        for layer in (self.project, self.user):
            if keys[-1] in table(layer, *keys[:-1]):
                return table(layer, *keys[:-1])[keys[-1]]
        return None

    @property
    def context_names(self) -> set[str]:
        """Return the names of the files that Gemini CLI reads as instructions."""
        names = {"GEMINI.md"}
        for layer in (self.project, self.user):
            names.update(name.strip() for name in texts(table(layer, "context").get("fileName")))
        return names

    def context_files(self, folder: Path) -> list[Path]:
        return [folder / name for name in self.context_names]

    @cached_property
    def instruction_folders(self) -> list[Path]:
        """Return the folder in which the person was, and those above it in the repository."""
        turn = self._turn
        top, start = turn.workspace, turn.workspace / turn.subfolder
        if turn.checkout in turn.workspace.parents and not turn.rights.disposable:
            top, start = turn.checkout or top, turn.workspace
        elif not start.is_dir() or places.is_redirected(start, [top.resolve()]):
            start = top
        return [folder for folder in _upwards(start) if folder.is_relative_to(top)]

    @property
    def instruction_files(self) -> list[Path]:
        """Return the repository's instructions that Gemini CLI loads when it starts."""
        paths = [path for folder in self.instruction_folders for path in self.context_files(folder)]
        return [path for path in paths if path.is_file()]

    def write_start_folder(self, folder: Path, hooks: dict[str, Any]) -> None:
        """Fill the folder in which the program starts. `hooks` replaces the project's own."""
        (folder / ".gemini").mkdir()
        settings = _merged(self.project, self._changes()) | {"hooks": hooks}
        (folder / SETTINGS).write_text(json.dumps(settings), "utf-8")

        # Gemini CLI looks for these three where it has started.
        if any((parent / ".git").exists() for parent in _upwards(self._turn.workspace)):
            (folder / ".git").touch()
        if self.env_file:
            link = folder / ".env"
            if self.env_file.parent.name == ".gemini":
                link = folder / ".gemini/.env"
            link.symlink_to(self.env_file)
        system_prompt = self._turn.workspace / ".gemini/system.md"
        if system_prompt.is_file() and self._can_read(system_prompt):
            (folder / ".gemini/system.md").symlink_to(system_prompt)

    def _changes(self) -> dict[str, Any]:
        turn = self._turn
        timeout = self.value("tools", "shell", "inactivityTimeout")
        if timeout is None:
            timeout = _SECONDS_WITHOUT_OUTPUT
        folders = texts(table(self.project, "context").get("includeDirectories"))

        changes: dict[str, Any] = {
            "general": {"defaultApprovalMode": "auto_edit"},
            "context": {"includeDirectories": list(filter(self._can_read, folders))},
            # Nobody could answer a command that asks on a terminal.
            "tools": {"shell": {"enableInteractiveShell": False, "inactivityTimeout": timeout}},
            "mcpServers": self._servers(),
            # `tasuki install` adds this skill, for tools that a run does not have.
            "skills": {"disabled": ["orchestrate", *texts(self.value("skills", "disabled"))]},
        }
        changes["tools"]["discoveryCommand"] = ""  # It would run outside, for denied tools.
        if turn.box:
            # A .env that a command has written could fill in an extension's hooks.
            changes["experimental"] = {"extensionConfig": False}
            changes["general"]["checkpointing"] = {"enabled": False}  # Its git would not start.
        changes["security"] = {"auth": {"selectedType": self._login_type}}
        return changes

    def _servers(self) -> dict[str, Any]:
        """Describe the run's MCP servers. Over ACP, their calls would get only 10 minutes."""
        servers: dict[str, Any] = {"tasuki": _NO_SERVER}  # The program would start the user's.
        for name, server in self._turn.mcp_servers.items():
            command, *arguments = server.argv
            servers[name] = {"command": command, "args": arguments, "env": dict(server.env)}
            servers[name]["timeout"] = LONGEST_TIMEOUT_MS
        return servers

    @property
    def has_key(self) -> bool:
        """Say whether the login is a key in a variable, so that the run needs no stored one."""
        return any(map(self.variables.get, _KEYS.get(self._login_type, ())))

    @cached_property
    def variables(self) -> dict[str, str]:
        """Return the variables that Gemini CLI has once it has loaded its file of them."""
        if not self.env_file:
            return dict(self._turn.env)
        return read_variables(self.env_file) | dict(self._turn.env)

    @cached_property
    def _login_type(self) -> str:
        """Choose the login as `gemini -p` does. Over ACP, Gemini CLI would try only a key."""
        env = self.variables
        system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_SETTINGS)
        defaults = system.with_name("system-defaults.json")
        defaults = Path(env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or defaults)
        for layer in (read_settings(system), self.project, self.user, read_settings(defaults)):
            chosen = table(layer, "security", "auth").get("selectedType")
            if chosen:
                return str(chosen)

        for name, login_type in _LOGIN_TYPES.items():
            if env.get(name) == "true" or (name in _VALUES and env.get(name)):
                return login_type
        return "gemini-api-key"

    @cached_property
    def env_file(self) -> Path | None:
        """Return the one file of variables that Gemini CLI would load in the workspace."""
        for folder in [*_upwards(self._turn.workspace), self.user_folder.parent]:
            for path in (folder / ".gemini/.env", folder / ".env"):
                if path.is_file():
                    return path
        return None

    def _can_read(self, path: Path | str) -> bool:
        return not self._turn.rights.is_beyond_view(Wish(Tool.READ, str(path)))


def _project_file(turn: Turn) -> Path:
    """Return the workspace's settings. A worktree lacks the user's own, which git ignores."""
    from tasuki.git.command import Git

    path, checkout = turn.workspace / SETTINGS, turn.checkout
    if path.exists() or not checkout or not (checkout / SETTINGS).exists():
        return path
    if Git(checkout).output_or_none("check-ignore", "--", SETTINGS):
        return checkout / SETTINGS
    return path


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def _merged(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(settings)
    for key, value in changes.items():
        merged[key] = value
        if isinstance(value, dict) and key != "mcpServers":
            merged[key] = _merged(table(settings, key), value)
    return merged
