"""Writes rules for the files that Claude Code reads without naming them to Tasuki.

A search reads all that a folder holds, and only a `deny` rule makes it skip something. Claude Code
also reads an edited file again, to remind the model of changes. If that file has become a link, it
follows it to whatever its own rules let it read without asking.
"""

from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners.claude import providers
from tasuki.runners.claude.rules import Rules, is_about_files, user_file
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import pattern_for, read_settings, table, texts
from tasuki.sandbox.mounts import Mode, View


def rules_for(turn: Turn, view: View, users: Rules) -> Rules:
    """Return the rules that keep such reading to what commands can read."""
    workspace = turn.workspace.resolve()
    git_folder = f"/{pattern_for(workspace)}/.git"
    deny = [f"Read({git_folder}/**/config)"]  # It can hold a token.
    ask = [f"Read({git_folder}/**)"]
    if _settings_open_files(turn):
        ask.append("Read")

    shown = [mount.path for mount in view.mounts if view.outside_path(mount.path) == mount.path]
    for path in _hidden_in(workspace, view, users):
        if any(path in inner.parents for inner in shown):  # No rule can leave those out.
            deny += ["Grep", "Glob"]
            ask.append("Read")
        else:
            deny += [f"Read(/{pattern_for(path)})", f"Read(/{pattern_for(path)}/**)"]
    return Rules(deny, ask)


def _settings_open_files(turn: Turn) -> bool:
    for path in (user_file(turn.env), *providers.managed_files()):
        permissions = table(read_settings(path), "permissions")
        if permissions.get("additionalDirectories"):
            return True
        if any(map(is_about_files, texts(permissions.get("allow")))):
            return True
    return False


def _hidden_in(workspace: Path, view: View, users: Rules) -> list[Path]:
    """List what commands cannot see there and no rule denies yet, as in the user's home folder."""
    denied = [rule for rule in users.denied_paths if rule.tool is Tool.READ]
    hidden = []
    for mount in view.mounts:
        path = mount.path
        if workspace not in path.parents or path.is_relative_to(workspace / ".git"):
            continue
        is_shown = mount.mode is Mode.LINK or view.outside_path(path) == path
        if not is_shown and not any(rule.covers(path) for rule in denied):
            hidden.append(path)
    return hidden
