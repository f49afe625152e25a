"""Finds the subagents that a run of Gemini CLI may use, and reads their tool calls."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Tool
from tasuki.host import disk, input_files, locks
from tasuki.runners.gemini import policy
from tasuki.runners.gemini.settings import Settings, extensions
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings, table

_BUILT_IN = ("codebase_investigator", "cli_help", "generalist")  # Its browser would run outside.
_NAME = re.compile(r"""^name:\s*["']?([a-z0-9_-]+)""", re.MULTILINE)
_REMOTE = re.compile(r"agent_card_(url|json)")
_KINDS = {Tool.READ: "read", Tool.EDIT: "edit", Tool.SHELL: "execute", Tool.WEB: "search"}


def names(turn: Turn, settings: Settings) -> list[str]:
    """Name the subagents that work only through the run's own tools.

    A remote agent does not. Nor does one with its own server under the name of one of the run's,
    because Gemini CLI would start that.
    """
    if settings.value("hooksConfig", "enabled") is False:  # Nothing would judge their calls.
        return []

    usable, unusable = set(_BUILT_IN), {"browser_agent"}
    for folder in (turn.workspace / ".gemini", settings.user_folder, *extensions(turn.env)):
        for path in folder.glob("agents/*.md"):
            front_matter = _front_matter(path)
            words_about_servers = re.findall(r"[\w.-]+", front_matter.partition("mcp_servers")[2])
            has_clash = {"tasuki", *turn.mcp_servers}.intersection(words_about_servers)
            if has_clash or _REMOTE.search(front_matter):
                unusable.update(_NAME.findall(front_matter))
            else:
                usable.update(_NAME.findall(front_matter))
    return sorted(usable - unusable)


@contextmanager
def approved_as_in_checkout(turn: Turn, settings: Settings, usable: list[str]) -> Iterator[None]:
    """Let Gemini CLI load, during the block, the project's subagents that the user has approved.

    It keeps each approval with a digest of the file, but for one folder only.
    """
    path = settings.user_folder / "acknowledgments/agents.json"
    approved = table(read_settings(path), str(turn.checkout))
    approved = {name: digest for name, digest in approved.items() if name in usable}
    if not approved or not turn.rights.disposable:
        yield
        return

    _set_approvals(path, turn.workspace, approved)
    try:
        yield
    finally:
        _set_approvals(path, turn.workspace, {})


def as_acp_call(workspace: Path, tool_name: str, arguments: JsonObject) -> JsonObject:
    """Describe a subagent's call as Gemini CLI describes those of its main agent.

    `rawInput` gets whole paths, since for others Gemini CLI guesses which file is meant.
    """
    arguments = dict(arguments)
    call: JsonObject = {"toolCallId": f"{tool_name}__subagent", "title": tool_name}
    tool = policy.kind_of(tool_name)
    if tool:
        call["kind"] = _KINDS[tool]

    if tool is Tool.SHELL:
        call["title"] = str(arguments.get("command"))
        call["content"] = [{"type": "text", "text": f"[in {arguments.get('dir_path') or '.'}]"}]
    elif tool_name == "web_fetch":
        call |= {"kind": "fetch", "title": str(arguments.get("url") or arguments.get("prompt"))}
    elif tool_name in ("read_file", *policy.TOOLS[Tool.EDIT]):
        arguments["file_path"] = os.path.normpath(workspace / str(arguments.get("file_path")))
        call["locations"] = [{"path": arguments["file_path"]}]
    elif tool is Tool.READ:
        call["kind"] = "search"
    return call | {"rawInput": arguments}


def has_unclear_path(call: JsonObject) -> bool:
    """Say whether Gemini CLI would decode a path, and so use another file than the one judged."""
    return any(re.search(r"%\w\w|\0", place["path"]) for place in call.get("locations") or [])


def _front_matter(path: Path) -> str:
    with suppress(Invalid, OSError):
        text = input_files.read_text(path, errors="replace")
        return text.partition("---")[2].partition("\n---")[0]
    return ""


def _set_approvals(path: Path, workspace: Path, approved: dict[str, Any]) -> None:
    with locks.holding(path.with_name("tasuki.lock")):
        approvals = read_settings(path)
        approvals.pop(str(workspace), None)
        if approved:
            approvals[str(workspace)] = approved
        disk.write_text(path, json.dumps(approvals, indent=2))
