"""Builds the settings that hold Codex to a run's rights.

They outrank Codex's own configuration, so they must repeat its limits on paths.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.domain.sandbox import SandboxKind
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import PathRule, table
from tasuki.runners.rights import Wish

PathLimits = dict[str, str]  # This gives `deny`, `read` or `write` for each absolute path.

_DISABLED_FEATURES = (
    *("apps", "browser_use", "computer_use"),  # They act outside, with the user's logins.
    *("plugins", "skill_mcp_dependency_install"),  # They download and start servers outside.
    *("image_generation", "memories"),  # Codex does not report what they cost.
    "goals",  # A goal would start more turns after the agent has handed its task off.
    "instant_interrupt",  # A notice from Tasuki would cut off a request that is already paid for.
    "subagent_thread_environments",  # A subagent must not choose where its commands run.
    "unbounded_connection_retries",  # Tasuki itself tries again, and frees the slot meanwhile.
)
_NAMES_FOR_THE_WORKSPACE = (":workspace_roots", ":project_roots")


def for_thread(
    turn: Turn, sandbox: SandboxKind, base_url: str | None, limits: PathLimits
) -> JsonObject:
    """Return the parameters with which a thread is started or resumed.

    They have no `cwd`. Given one, a new thread would mark the folder as trusted, and start the
    programs that the folder's settings name.
    """
    rights = turn.rights
    config = _config(turn, base_url)
    settings = {
        "config": config,
        "model": turn.model,
        "approvalPolicy": "untrusted",  # Codex asks about every command and every patch.
        "approvalsReviewer": "user",
    }
    if sandbox is SandboxKind.TASUKI:
        config["features"]["shell_snapshot"] = False  # That would start a login shell outside.
        return settings | {"sandbox": "read-only"}  # `executor.confine` lifts this.
    if sandbox is SandboxKind.NONE:
        return settings | {"sandbox": "danger-full-access"}

    edits_freely = {Tool.EDIT, Tool.SHELL} <= rights.tools
    if not (edits_freely and rights.denied):  # A command can be denied only if Codex asks.
        settings["approvalPolicy"] = "on-request"

    if limits or not rights.writes:
        config["permissions"] = {"tasuki": _permission_profile(turn, limits, edits_freely)}
        config["default_permissions"] = "tasuki"
    elif edits_freely:
        settings["sandbox"] = "workspace-write"
    else:
        settings["sandbox"] = "read-only"
    return settings


def path_limits(codex_config: JsonObject, turn: Turn) -> PathLimits:
    """Return the paths by which Codex's own permission profile limits a run.

    An entry that would give a run more than it has is left out.
    """
    workspace = turn.workspace.resolve()
    limits = {}
    for configured_path, access in _filesystem_entries(codex_config, workspace):
        for path in _with_counterpart(configured_path, turn.checkout, workspace):
            narrows = access == "read" and path.is_relative_to(workspace)
            is_exception = access == "write" and turn.rights.judge(Wish(Tool.EDIT, str(path)))
            if access in ("deny", "none"):
                limits[str(path)] = "deny"
            elif narrows or is_exception:
                limits[str(path)] = access
    return limits


def as_rules(limits: PathLimits) -> tuple[PathRule, ...]:
    """Return the limits in the form that `Rights` takes."""
    restricted_tool = {"deny": Tool.READ, "read": Tool.EDIT}
    return tuple(
        PathRule(restricted_tool[access], path)
        for path, access in limits.items()
        if access in restricted_tool
    )


def _config(turn: Turn, base_url: str | None) -> JsonObject:
    rights = turn.rights
    features = dict.fromkeys(_DISABLED_FEATURES, False)
    if Tool.READ not in rights.tools and not rights.shell:  # Codex reads through its shell.
        features |= {"shell_tool": False, "view_image": False}

    config: JsonObject = {
        "features": features,
        "web_search": "live" if rights.web else "disabled",
        "allow_login_shell": False,  # A login shell would lose the run's PATH.
        "sandbox_workspace_write": {"exclude_slash_tmp": True},
    }
    if base_url:
        config["openai_base_url"] = base_url
    return config


def _permission_profile(turn: Turn, limits: PathLimits, edits_freely: bool) -> JsonObject:
    # A command that the user's own rules allow leaves the sandbox, unless some path is denied.
    filesystem = {":root": "read", str(turn.stderr): "deny"}
    if edits_freely:
        filesystem[":slash_tmp"] = "read"
        return {"filesystem": filesystem | limits, "extends": ":workspace"}

    for path, access in limits.items():
        filesystem[path] = access
        if access == "write":
            filesystem[path] = "read"
    return {"filesystem": filesystem}


def _filesystem_entries(codex_config: JsonObject, workspace: Path) -> Iterator[tuple[Path, Any]]:
    """Yield each path of the permission profile in force, with its access."""
    for profile in _profiles_in_force(codex_config):
        for name, value in table(profile, "filesystem").items():
            if name in _NAMES_FOR_THE_WORKSPACE:
                top = workspace
            elif name.startswith(("/", "~/")):
                top = Path(name).expanduser()
            else:
                continue

            if isinstance(value, dict):
                for relative_path, access in value.items():
                    yield top / relative_path, access
            else:
                yield top, value


def _profiles_in_force(codex_config: JsonObject) -> list[JsonObject]:
    """Return the chosen permission profile, after the profiles that it extends."""
    profiles: list[JsonObject] = []
    profile = table(codex_config, "permissions", str(codex_config.get("default_permissions")))
    while profile and profile not in profiles:
        profiles.insert(0, profile)
        profile = table(codex_config, "permissions", str(profile.get("extends")))
    return profiles


def _with_counterpart(path: Path, checkout: Path | None, workspace: Path) -> list[Path]:
    """Return a path, and the same path in the worktree if it lies in the checkout."""
    if checkout and path.is_relative_to(checkout) and not workspace.is_relative_to(checkout):
        return [path, workspace / path.relative_to(checkout)]
    return [path]
