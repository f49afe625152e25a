"""Finds the provider that Codex's settings choose, and the variables that it needs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.host.environment import Env
from tasuki.runners import clouds
from tasuki.runners.restrictions import home_folder, read_settings, table, texts

_SYSTEM_FILE = Path("/etc/codex/config.toml")
_MANAGED_FILE = Path("/etc/codex/managed_config.toml")


def base_url(env: Env, *, key_is_from_env: bool) -> str | None:
    """Return OPENAI_BASE_URL if the key in use comes from the same environment.

    Codex itself ignores that variable. It may be set for another program, so no other login may be
    sent there.
    """
    url = env.get("OPENAI_BASE_URL")
    if not url or key_is_from_env:
        return url

    stored_login = read_settings(codex_home(env) / "auth.json")
    stored_key = stored_login.get("OPENAI_API_KEY")
    if stored_key and stored_key == env.get("OPENAI_API_KEY") and not stored_login.get("tokens"):
        return url
    return None


def key_variable(env: Env) -> str | None:
    """Name the variable from which the chosen provider takes its key, if it has one of its own."""
    with suppress(Invalid):  # A run reports broken settings.
        _, provider = _chosen_provider(env)
        return next(iter(texts(provider.get("env_key"))), None)
    return None


def provider_variables(env: Env) -> list[str]:
    """Name the variables that the chosen provider needs."""
    name, provider = _chosen_provider(env)
    variables = texts([provider.get("env_key"), *table(provider, "env_http_headers").values()])
    if "bedrock" in name or "aws" in provider:
        variables += clouds.AWS
    if "vertex" in name or "google" in name:
        variables += clouds.GOOGLE
    if "azure" in name and "auth" in provider:  # `auth` is a command that fetches a token.
        variables += clouds.AZURE
    return variables


def _chosen_provider(env: Env) -> tuple[str, dict[str, Any]]:
    """Return the name and the settings of the provider."""
    layers = _layers(env)
    name = "openai"
    for layer in layers:
        chosen = texts(layer.get("model_provider"))
        if chosen:
            name = chosen[-1]

    provider: dict[str, Any] = {}
    for layer in layers:
        provider |= table(layer, "model_providers", name)
    return name, provider


def _layers(env: Env) -> list[dict[str, Any]]:
    """Return the settings from the weakest to the strongest: the files, then their profiles."""
    paths = (_SYSTEM_FILE, codex_home(env) / "config.toml", _MANAGED_FILE)
    files = [read_settings(path) for path in paths]
    profiles = []
    for settings in files:
        profiles += [table(settings, "profiles", name) for name in texts(settings.get("profile"))]
    return files + profiles


def codex_home(env: Env) -> Path:
    return Path(env.get("CODEX_HOME") or home_folder(env) / ".codex")
