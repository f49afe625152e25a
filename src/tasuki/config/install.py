"""Adds Tasuki's MCP server and its skill to the agent that a person talks to, and removes them."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki import runners
from tasuki.config import files, mcp_variables, models
from tasuki.domain import formats
from tasuki.domain.errors import Invalid, ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.messages import Message
from tasuki.domain.text import tail
from tasuki.host import environment, folders, input_files, processes, vendors
from tasuki.host.folders import BoardFolder

ServerEntry = dict[str, Any]

_START_SERVER = {"command": processes.TASUKI[0], "args": [*processes.TASUKI[1:], "mcp"]}
_SKILL = Path("skills/orchestrate/SKILL.md")
_SKILL_MARKER = "Written by `tasuki install`"  # This tells Tasuki's skill from the user's own.
_LARGEST_JSON = 256 * MIB  # Claude Code keeps its history in the same file.
_LONGEST_ERROR_OUTPUT = 1000
_TASUKI_VARIABLES = environment.names("""
    GH_TOKEN GH_HOST GITHUB_TOKEN SSH_AUTH_SOCK VIRTUAL_ENV XDG_CONFIG_HOME XDG_DATA_HOME
    TASUKI_DATABASE_URL
""")


@immutable
class _ServerList:
    """The file in which an agent lists its MCP servers."""

    path: Path
    key: str  # The servers are under this key.
    write: Callable[[Path, ServerEntry | None], None]  # Writing None removes Tasuki's entry.
    defaults: ServerEntry

    def read_entry(self) -> ServerEntry | None:
        """Return Tasuki's entry, if the file has one."""
        if not self.path.exists():
            return None

        with files.errors_naming(self.path):
            if self.path.suffix == ".toml":
                data = files.read_toml(self.path)
            else:
                data = formats.parse_json(input_files.read_text(self.path, _LARGEST_JSON) or "{}")
            try:
                entry = data.get(self.key, {}).get("tasuki")
                if not entry:
                    return None
                return dict(entry)
            except (AttributeError, TypeError, ValueError) as error:
                raise Invalid("install.servers_unreadable", key=self.key, problem=error) from None


def add(agent: str, board: BoardFolder) -> list[str]:
    """Install the server and the skill, and return the lines that say what was done.

    What the user has added to an earlier entry stays, and so does a skill that is theirs.
    """
    if not runners.locate(agent):
        raise ProgramFailed(runners.not_installed(agent))

    servers = _server_list(agent)
    old_entry = servers.read_entry()
    entry = servers.defaults | (old_entry or {}) | _START_SERVER
    _set_variables(entry, agent, board)
    if entry != old_entry:
        servers.write(servers.path, entry)

    return [str(Message("install.added_server", path=servers.path)), str(_add_skill(agent))]


def remove(agent: str) -> list[str]:
    """Remove the server and the skill, and return the lines that say what was done."""
    changes = []
    servers = _server_list(agent)
    if servers.read_entry():
        servers.write(servers.path, None)
        changes.append(Message("install.removed_server", path=servers.path))

    skill = vendors.user_folder(agent) / _SKILL
    if skill.exists() and _is_tasukis_skill(skill):
        _delete(skill)
        changes.append(Message("install.removed_skill", path=skill))
    return [str(change) for change in changes]


def _server_list(agent: str) -> _ServerList:
    home = vendors.user_folder(agent)
    if agent == "claude":
        path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
        return _ServerList(path, "mcpServers", _write_through_claude, {"type": "stdio"})
    if agent == "codex":
        # A tool's timeout has to be longer than the longest wait of Tasuki's tools.
        timeouts = {"startup_timeout_sec": 60, "tool_timeout_sec": 600}
        return _ServerList(home / "config.toml", "mcp_servers", _write_codex_settings, timeouts)
    # The entry is not in settings.json, because Gemini CLI puts the variables' values in place of
    # their names when it rewrites that file.
    path = home / "extensions/tasuki/gemini-extension.json"
    return _ServerList(path, "mcpServers", _write_gemini_extension, {})


def _set_variables(entry: ServerEntry, agent: str, board: BoardFolder) -> None:
    """Make the entry name the board, and pass on the variables that runs need."""
    env = entry.get("env", {}) | {"TASUKI_HOME": str(board.home)}
    needed = _needed_variables(board.home)
    if agent == "codex":
        listed = entry.get("env_vars", [])
        entry["env_vars"] = listed + [name for name in needed if name not in listed]
    elif agent == "gemini":
        env = {name: f"${{{name}:-}}" for name in needed} | env

    if board.name != folders.DEFAULT_BOARD or "TASUKI_BOARD" in env:
        env["TASUKI_BOARD"] = board.name
    entry["env"] = env


def _needed_variables(home: Path) -> list[str]:
    """Name the variables that runs need. Codex and Gemini CLI give a server only those it names.

    An entry cannot hold a pattern, so a pattern gives the names that are set at this moment.
    """
    wanted = [*_TASUKI_VARIABLES, *environment.NETWORK, *runners.possible_variables(os.environ)]
    wanted += [*mcp_variables.of_all_servers(home), *models.key_variables(home)]
    names = {name for name in wanted if "*" not in name}
    names.update(environment.only(os.environ, wanted))
    return sorted(names)


def _write_through_claude(path: Path, entry: ServerEntry | None) -> None:
    """Use Claude Code's own command, which knows how to share the file with its open sessions."""
    if _server_list("claude").read_entry():
        _run_claude_mcp(path.parent, "remove", "tasuki")
    if entry:
        _run_claude_mcp(path.parent, "add-json", "tasuki", json.dumps(entry))


def _run_claude_mcp(folder: Path, verb: str, *arguments: str) -> None:
    result = processes.capture(["claude", "mcp", verb, "--scope=user", *arguments], folder)
    if result.returncode:
        output = tail(
            (result.stderr + result.stdout).decode(errors="replace"), _LONGEST_ERROR_OUTPUT
        )
        raise ProgramFailed("install.claude_failed", verb=verb, output=output)


def _write_gemini_extension(path: Path, entry: ServerEntry | None) -> None:
    if not entry:
        _delete(path)
        return
    extension = {"name": "tasuki", "version": "1.0.0", "mcpServers": {"tasuki": entry}}
    _write_atomically(path, json.dumps(extension, indent=2, ensure_ascii=False) + "\n")


def _write_codex_settings(path: Path, entry: ServerEntry | None) -> None:
    from tasuki.config import toml_editing

    text = ""
    if path.exists():
        text = path.read_bytes().decode()  # Reading it as text would change its line ends.
    edited = toml_editing.with_table(text, "mcp_servers", "tasuki", entry)
    if edited is None:
        raise Invalid("install.cannot_edit", path=path)
    _write_atomically(path, edited)


def _add_skill(agent: str) -> Message:
    skill = vendors.user_folder(agent) / _SKILL
    if skill.exists() and not _is_tasukis_skill(skill):
        return Message("install.kept_skill", path=skill)

    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_bytes((files.BUILTIN / _SKILL).read_bytes())
    return Message("install.added_skill", path=skill)


def _is_tasukis_skill(skill: Path) -> bool:
    with files.errors_naming(skill):
        return _SKILL_MARKER in input_files.read_text(skill, errors="replace")


def _write_atomically(path: Path, text: str) -> None:
    path = path.resolve()  # A link into the user's dotfiles stays a link.
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600
    if path.exists():
        mode = path.stat().st_mode

    temporary = path.with_name(f".{path.name}.tasuki")
    temporary.touch(mode)
    temporary.write_bytes(text.encode())
    temporary.replace(path)


def _delete(path: Path) -> None:
    """Delete a file, and the two folders above it if they are then empty."""
    path.unlink()
    with suppress(OSError):
        path.parent.rmdir()
        path.parent.parent.rmdir()
