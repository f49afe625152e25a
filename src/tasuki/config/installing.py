"""Puts Tasuki's MCP server and its skill into the agent that a person talks to, and takes them out again."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki import runners
from tasuki.config import files, vendors
from tasuki.domain.errors import Invalid, ProgramFailed, Refused
from tasuki.domain.text import tail
from tasuki.host import folders, processes
from tasuki.host.folders import BoardFolder

_SERVER = (*processes.TASUKI, "mcp")
_SKILL = Path("skills/orchestrate/SKILL.md")
_OURS = "Written by `tasuki install`"
_CALL_TIMEOUT = 600  # seconds; past the longest wait
# Codex and Gemini CLI hand a server only what its entry names, and the runs that it starts need their logins.
_PASSED_ON = """ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR
    OPENAI_API_KEY OPENAI_BASE_URL CODEX_API_KEY CODEX_HOME GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL
    GH_TOKEN GH_HOST GITHUB_TOKEN SSH_AUTH_SOCK VIRTUAL_ENV HTTP_PROXY HTTPS_PROXY NO_PROXY XDG_CONFIG_HOME"""


def add(agent: str, board: BoardFolder) -> list[str]:
    skill = vendors.of_user(agent) / _SKILL
    if skill.exists() and not _is_ours(skill):
        raise Refused(f"{skill} is your own, so nothing was changed. Move it away, then try again.")
    if not runners.locate(agent):
        raise ProgramFailed(runners.not_installed(agent))
    env = {"TASUKI_HOME": str(board.home)} | (
        {"TASUKI_BOARD": board.name} if board.name != folders.DEFAULT_BOARD else {}
    )
    _unregister(agent)
    _register(agent, env)
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_bytes((files.BUILTIN / _SKILL).read_bytes())
    return [f"the MCP server tasuki, in the settings of {agent}", f"the skill {skill}"]


def remove(agent: str) -> list[str]:
    removed = [f"the MCP server tasuki, from the settings of {agent}"] * _unregister(agent)
    if (skill := vendors.of_user(agent) / _SKILL).exists() and _is_ours(skill):
        skill.unlink()
        with suppress(OSError):  # only while they are empty
            skill.parent.rmdir()
            skill.parent.parent.rmdir()
        removed.append(f"the skill {skill}")
    return removed


def _is_ours(skill: Path) -> bool:
    return _OURS in skill.read_text("utf-8", errors="replace")


def _register(agent: str, env: dict[str, str]) -> None:
    """Through the agent's own command, which knows its file's format and lock. Codex's lacks the options for it."""
    if agent == "codex":
        entry = {"command": _SERVER[0], "args": list(_SERVER[1:]), "env_vars": _PASSED_ON.split()}
        _set_in_codex(entry | {"tool_timeout_sec": _CALL_TIMEOUT, "startup_timeout_sec": 60, "env": env})
        return
    if agent == "gemini":
        env = env | {name: f"${{{name}:-}}" for name in _PASSED_ON.split()}
    variables = [f"--env={name}={value}" for name, value in env.items()]
    server = [_SERVER[0], *variables, "--", *_SERVER[1:]] if agent == "gemini" else [*variables, "--", *_SERVER]
    if said := _mcp(agent, "add", "tasuki", *server):
        raise ProgramFailed(f"`{agent} mcp add` failed: {said}")


def _unregister(agent: str) -> bool:
    """Return whether it was there."""
    if agent == "codex":
        return _set_in_codex(None)
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    path = claude if agent == "claude" else vendors.of_user(agent) / "settings.json"
    if not path.exists() or '"tasuki"' not in (before := path.read_text("utf-8", errors="replace")):
        return False
    _mcp(agent, "remove", "tasuki")
    return path.read_text("utf-8", errors="replace").count('"tasuki"') < before.count('"tasuki"')


def _mcp(agent: str, verb: str, *arguments: str) -> str:
    """What it said, if it failed. In the home folder, Gemini CLI would take the user's settings for a project's."""
    done = processes.capture([agent, "mcp", verb, "--scope=user", *arguments], Path("/"))
    said = tail((done.stderr + done.stdout).decode(errors="replace").strip(), 1000)
    return said or f"exit status {done.returncode}" if done.returncode else ""


def _set_in_codex(entry: dict[str, Any] | None) -> bool:
    import tomlkit

    path = (vendors.of_user("codex") / "config.toml").resolve()
    with files.blaming(path):
        data = files.toml(path) if path.exists() else {}
        if not isinstance(data.get("mcp_servers", {}), dict):
            raise Invalid("mcp_servers should be a table.")
        settings = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    was_there = "tasuki" in data.get("mcp_servers", {})
    if entry:
        settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))["tasuki"] = entry
    elif was_there:
        del settings["mcp_servers"]["tasuki"]
    else:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tasuki")
    draft.touch(path.stat().st_mode if path.exists() else 0o600)
    draft.write_bytes((tomlkit.dumps(settings).rstrip() + "\n").encode())
    draft.replace(path)
    return was_there
