"""Puts Tasuki's MCP server and its skill into the agent that a person talks to, and takes them out again."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki import runners
from tasuki.config import files
from tasuki.domain import formats
from tasuki.domain.errors import Invalid, ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.text import tail
from tasuki.host import environment, folders, input_files, processes, vendors
from tasuki.host.folders import BoardFolder

Entry = dict[str, Any]

_SERVER: Entry = {"command": processes.TASUKI[0], "args": [*processes.TASUKI[1:], "mcp"]}
_SKILL = Path("skills/orchestrate/SKILL.md")
_LARGEST_JSON = 256 * MIB  # Claude Code keeps its history in the same file
_OURS = "Written by `tasuki install`"
_FOR_TASUKI = environment.names("""
    GH_TOKEN GH_HOST GITHUB_TOKEN SSH_AUTH_SOCK VIRTUAL_ENV XDG_CONFIG_HOME XDG_DATA_HOME TASUKI_DATABASE_URL
""")
# A table of ours, up to its last line that is no comment. What follows that belongs to the next table.
_TABLE = re.compile(
    r"""^[ \t]*\[ *mcp_servers\.["']?tasuki["']?(\..*)? *\].*\n?((?:[ \t]*+(?:#.*+)?\r?\n)*+[ \t]*[^\s#[].*\n?)*""",
    re.M,
)


@immutable
class _Place:
    """Where an agent keeps its servers."""

    path: Path
    key: str
    write: Callable[[Path, Entry | None], None]
    defaults: Entry

    def entry(self) -> Entry | None:
        if not self.path.exists():
            return None
        with files.blaming(self.path):
            if self.path.suffix == ".toml":
                data = files.toml(self.path)
            else:
                data = formats.parse_json(input_files.read_text(self.path, _LARGEST_JSON) or "{}")
            try:
                return dict(found) if (found := data.get(self.key, {}).get("tasuki")) else None
            except (AttributeError, TypeError, ValueError) as error:
                raise Invalid(f"its {self.key} cannot be read: {error}.") from None


def add(agent: str, board: BoardFolder) -> list[str]:
    """What the user has added to an earlier entry stays, and so does a skill that is theirs."""
    if not runners.locate(agent):
        raise ProgramFailed(runners.not_installed(agent))
    place, skill = _place(agent), vendors.of_user(agent) / _SKILL
    old = place.entry()
    entry = place.defaults | (old or {}) | _SERVER
    entry["env"] = entry.get("env", {}) | {"TASUKI_HOME": str(board.home)}
    if agent == "codex":
        names = entry.get("env_vars", [])
        entry["env_vars"] = names + [name for name in _passed_on() if name not in names]
    elif agent == "gemini":
        entry["env"] = {name: f"${{{name}:-}}" for name in _passed_on()} | entry["env"]
    if board.name != folders.DEFAULT_BOARD or "TASUKI_BOARD" in entry["env"]:
        entry["env"]["TASUKI_BOARD"] = board.name
    if entry != old:
        place.write(place.path, entry)
    added = [f"Added the MCP server tasuki to {place.path}"]
    if skill.exists() and not _is_ours(skill):
        return [
            *added,
            f"Kept {skill}, which is your own. To get Tasuki's, move it away and install again.",
        ]
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_bytes((files.BUILTIN / _SKILL).read_bytes())
    return [*added, f"Added the skill {skill}"]


def remove(agent: str) -> list[str]:
    place, skill, removed = _place(agent), vendors.of_user(agent) / _SKILL, []
    if place.entry():
        place.write(place.path, None)
        removed.append(f"Removed the MCP server tasuki from {place.path}")
    if skill.exists() and _is_ours(skill):
        _delete(skill)
        removed.append(f"Removed the skill {skill}")
    return removed


def _passed_on() -> list[str]:
    """Name the variables that runs need. Codex and Gemini CLI hand a server only what its entry names.

    An entry cannot hold a pattern, so a pattern gives the names that are set now.
    """
    wanted = [*_FOR_TASUKI, *environment.NETWORK, *runners.possible_variables(os.environ)]
    return sorted(
        {name for name in wanted if "*" not in name} | environment.only(os.environ, wanted).keys()
    )


def _place(agent: str) -> _Place:
    home = vendors.of_user(agent)
    if agent == "claude":
        path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
        return _Place(path, "mcpServers", _through_claude, {"type": "stdio"})
    if agent == "codex":
        timeouts = {"startup_timeout_sec": 60, "tool_timeout_sec": 600}  # past the longest wait
        return _Place(home / "config.toml", "mcp_servers", _into_toml, timeouts)
    # Not in settings.json: when Gemini CLI rewrites that, it puts the variables' values in place of their names.
    path = home / "extensions/tasuki/gemini-extension.json"
    return _Place(path, "mcpServers", _as_extension, {})


def _through_claude(path: Path, entry: Entry | None) -> None:
    """Its own command knows how to share that file with the sessions that are open."""
    commands = [["remove", "tasuki"]] * bool(_place("claude").entry()) + [
        ["add-json", "tasuki", json.dumps(entry)]
    ] * bool(entry)
    for verb, *arguments in commands:
        done = processes.capture(["claude", "mcp", verb, "--scope=user", *arguments], path.parent)
        if done.returncode:
            raise ProgramFailed(
                f"`claude mcp {verb}` failed: {tail((done.stderr + done.stdout).decode(errors='replace'), 1000)}"
            )


def _as_extension(path: Path, entry: Entry | None) -> None:
    if not entry:
        _delete(path)
        return
    about = {"name": "tasuki", "version": "1.0.0", "mcpServers": {"tasuki": entry}}
    _replace(path, json.dumps(about, indent=2, ensure_ascii=False) + "\n")


def _into_toml(path: Path, entry: Entry | None) -> None:
    """As text, so that the rest keeps its comments and layout. It is written only if nothing else has changed."""
    import tomllib

    import tomli_w

    before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    parts = [
        _TABLE.sub("", before).rstrip(),
        tomli_w.dumps({"mcp_servers": {"tasuki": entry}}).strip() if entry else "",
    ]
    after = "\n\n".join(filter(None, parts)) + "\n"
    wanted = tomllib.loads(before)
    servers = {
        name: found for name, found in wanted.pop("mcp_servers", {}).items() if name != "tasuki"
    }
    with suppress(tomllib.TOMLDecodeError):
        got = tomllib.loads(after)
        if (
            got.pop("mcp_servers", {}) == servers | ({"tasuki": entry} if entry else {})
            and got == wanted
        ):
            _replace(path, after)
            return
    raise Invalid(
        f"{path} was left as it is. Write each of its servers as a table, [mcp_servers.NAME], then try again."
    )


def _is_ours(skill: Path) -> bool:
    with files.blaming(skill):
        return _OURS in input_files.read_text(skill, errors="replace")


def _replace(path: Path, text: str) -> None:
    path = path.resolve()  # a link into the user's dotfiles stays one
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tasuki")
    draft.touch(path.stat().st_mode if path.exists() else 0o600)
    draft.write_bytes(text.encode())
    draft.replace(path)


def _delete(path: Path) -> None:
    path.unlink()
    with suppress(OSError):  # only while they are empty
        path.parent.rmdir()
        path.parent.parent.rmdir()
