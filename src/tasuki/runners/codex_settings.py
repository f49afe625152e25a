"""What a run keeps of Codex's settings, which Tasuki's own outrank: limits on paths, and the provider."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.host.environment import Env
from tasuki.runners import clouds
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import PathRule, read_settings, table, texts
from tasuki.runners.rights import Wish

_SYSTEM_FILES = (Path("/etc/codex/config.toml"), Path("/etc/codex/managed_config.toml"))
_IN_WORKSPACE = (":workspace_roots", ":project_roots")


def address(env: Env, *, handed_key: bool) -> str | None:
    """Return OPENAI_BASE_URL if the key in use comes from the same environment. Codex itself ignores that variable.

    It may be set for another program, so no other login may be sent there.
    """
    given = env.get("OPENAI_BASE_URL")
    if not given or handed_key:
        return given
    stored = read_settings(_home(env) / "auth.json")
    same_key = stored.get("OPENAI_API_KEY") and stored["OPENAI_API_KEY"] == env.get(
        "OPENAI_API_KEY"
    )
    return given if same_key and not stored.get("tokens") else None


def provider_variables(env: Env) -> list[str]:
    """Name the variables that the chosen provider needs."""
    layers = [
        read_settings(path)
        for path in (_SYSTEM_FILES[0], _home(env) / "config.toml", _SYSTEM_FILES[1])
    ]
    layers += [
        table(layer, "profiles", name) for layer in layers for name in texts(layer.get("profile"))
    ]
    chosen = ["openai", *(name for layer in layers for name in texts(layer.get("model_provider")))][
        -1
    ]
    provider: dict[str, Any] = {}
    for layer in layers:
        provider |= table(layer, "model_providers", chosen)
    found = texts([provider.get("env_key"), *table(provider, "env_http_headers").values()])
    if "bedrock" in chosen or "aws" in provider:
        found += clouds.AWS
    if "vertex" in chosen or "google" in chosen:
        found += clouds.GOOGLE
    if "azure" in chosen and "auth" in provider:  # a command that fetches a token
        found += clouds.AZURE
    return found


def path_limits(config: dict[str, Any], turn: Turn) -> dict[str, str]:
    """Return `deny`, `read` or `write` for each absolute path by which Codex's permission profile limits a run.

    What would give a run more than it has is left out.
    """
    workspace = turn.workspace.resolve()
    limits = {}
    for path, access in _entries(config, turn):
        places = [path]
        if (
            turn.checkout
            and not workspace.is_relative_to(turn.checkout)
            and Path(path).is_relative_to(turn.checkout)
        ):
            places.append(str(workspace / Path(path).relative_to(turn.checkout)))
        for place in places:
            narrows = access == "read" and Path(place).is_relative_to(workspace)
            is_exception = access == "write" and turn.rights.judge(Wish(Tool.EDIT, place))
            if access in ("deny", "none"):
                limits[place] = "deny"
            elif narrows or is_exception:
                limits[place] = access
    return limits


def as_rules(limits: dict[str, str]) -> tuple[PathRule, ...]:
    tools = {"deny": Tool.READ, "read": Tool.EDIT}
    return tuple(
        PathRule(tools[access], path) for path, access in limits.items() if access in tools
    )


def _entries(config: dict[str, Any], turn: Turn) -> Iterator[tuple[str, Any]]:
    """Yield each path of the profile in force with its access, beginning with the profiles that it extends."""
    profiles: list[dict[str, Any]] = []
    profile = table(config, "permissions", str(config.get("default_permissions")))
    while profile and profile not in profiles:
        profiles.insert(0, profile)
        profile = table(config, "permissions", str(profile.get("extends")))
    for profile in profiles:
        for name, value in table(profile, "filesystem").items():
            if name in _IN_WORKSPACE:
                top = turn.workspace.resolve()
            elif name.startswith(("/", "~/")):
                top = Path(name).expanduser()
            else:
                continue
            inner = value if isinstance(value, dict) else {".": value}
            yield from ((str(top / relative), access) for relative, access in inner.items())


def _home(env: Env) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
