"""Collects the `deny` and `ask` rules in Claude Code's settings.

A run does not load the repository's own settings files, so Tasuki carries their restrictions over.
"""

import re
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host.environment import Env
from tasuki.runners import shell_commands
from tasuki.runners.restrictions import (
    PathRule,
    home_folder,
    in_worktree,
    matches_command,
    pattern_for,
    read_settings,
    table,
    texts,
)

PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")

_RULE_WITH_SCOPE = re.compile(r"([^(]+)\((.+)\)", re.DOTALL)
_FILE_TOOLS = {
    **dict.fromkeys(("Read", "Grep", "Glob"), Tool.READ),
    **dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), Tool.EDIT),
}


@immutable
class Rules:
    """The `deny` and `ask` rules in force for a run, as Claude Code writes them."""

    deny: list[str]
    ask: list[str]

    @property
    def paths(self) -> tuple[PathRule, ...]:
        """Return the files that these rules name."""
        return _path_rules([*self.deny, *self.ask])

    @property
    def denied_paths(self) -> tuple[PathRule, ...]:
        return _path_rules(self.deny)

    def wants_question(self, line: str) -> bool:
        """Say whether an `ask` rule matches. Claude Code does not say so of a compound command."""
        commands = shell_commands.possible_commands(line)
        for rule in self.ask:
            tool_name, scope = _split(rule)
            pattern = re.sub(r":\*$", " *", scope) or "*"
            if tool_name == "Bash" and any(matches_command(pattern, words) for words in commands):
                return True
        return False


@immutable
class _Anchors:
    """The folders at which the paths in one settings file start."""

    root: Path  # `/path` starts here.
    current: Path  # `./path` starts here.
    home: Path  # `~/path` starts here.

    def absolute(self, scope: str) -> str:
        if scope.startswith("//"):
            return scope[1:]
        if scope.startswith("/"):
            return pattern_for(self.root) + scope
        if scope.startswith("~/"):
            return pattern_for(self.home.resolve()) + scope[1:]

        relative = scope.removeprefix("./")
        if "/" not in relative.removesuffix("/**").rstrip("/"):
            relative = f"**/{relative}"  # A single name counts at any depth.
        return f"{pattern_for(self.current)}/{relative}"


def collect(env: Env, workspace: Path, checkout: Path | None, subfolder: str) -> Rules:
    """Collect the rules of the user, the checkout, the person's folder in it, and the workspace.

    They only add up, so an edit in a worktree lifts nothing.
    """
    workspace = workspace.resolve()
    checkout = (checkout or workspace).resolve()

    deny = []
    ask = []
    for path, anchors in _settings_files(env, workspace, checkout, subfolder).items():
        permissions = table(read_settings(path), "permissions")
        for rule in texts(permissions.get("deny")):
            deny += _rules_for_run(rule, anchors, checkout, workspace)
        for rule in texts(permissions.get("ask")):
            ask += _rules_for_run(rule, anchors, checkout, workspace)
    return Rules(list(dict.fromkeys(deny)), list(dict.fromkeys(ask)))


def user_folder(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or home_folder(env) / ".claude")


def user_file(env: Env) -> Path:
    """Return the file of the user's own settings."""
    return user_folder(env) / "settings.json"


def is_about_files(rule: str) -> bool:
    return _split(rule)[0] in _FILE_TOOLS


def _settings_files(
    env: Env, workspace: Path, checkout: Path, subfolder: str
) -> dict[Path, _Anchors]:
    home = home_folder(env)
    files = {}
    for folder in (checkout, checkout / subfolder, workspace):
        for name in PROJECT_FILES:
            files[folder / name] = _Anchors(folder, folder, home)

    current = checkout
    if workspace.is_relative_to(checkout):
        current = workspace
    files[user_file(env)] = _Anchors(user_file(env).parent, current, home)
    return files


def _rules_for_run(rule: str, anchors: _Anchors, checkout: Path, workspace: Path) -> list[str]:
    """Make a rule's path absolute, and repeat it for the worktree if it lies in the checkout."""
    tool_name, scope = _split(rule)
    if tool_name not in _FILE_TOOLS or not scope or scope.startswith("!"):
        return [rule]

    patterns = [anchors.absolute(scope)]
    if not workspace.is_relative_to(checkout):
        counterpart = in_worktree(patterns[0], checkout, workspace)
        if counterpart:
            patterns.append(counterpart)
    return [f"{tool_name}(/{pattern})" for pattern in patterns]


def _path_rules(rules: list[str]) -> tuple[PathRule, ...]:
    path_rules = []
    for rule in rules:
        tool_name, scope = _split(rule)
        if tool_name in _FILE_TOOLS and (not scope or scope.startswith("//")):
            path_rules.append(PathRule(_FILE_TOOLS[tool_name], scope[1:]))
    return tuple(path_rules)


def _split(rule: str) -> tuple[str, str]:
    """Return a rule's tool, and its scope, which stands in brackets."""
    match = _RULE_WITH_SCOPE.fullmatch(rule.strip())
    if match:
        return match[1], match[2]
    return rule.strip(), ""
