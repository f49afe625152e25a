"""Finds the model of the runner `api` in the user's settings, with its provider and key."""

import os
from contextlib import suppress
from pathlib import Path

from tasuki import runners
from tasuki.config import settings
from tasuki.config.settings import UserSettings
from tasuki.domain.errors import Invalid, NotFound
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import API
from tasuki.domain.providers import (
    KEY_VARIABLES,
    URL_VARIABLES,
    Api,
    Model,
    Provider,
    ProviderSettings,
)
from tasuki.domain.text import folded
from tasuki.host.environment import Env


def choose(home: Path, typed: str | None, env: Env) -> Model:
    """Return the named model, or else the user's default one."""
    user = settings.of_user(home)
    typed = typed or user.model
    if not typed:
        raise Invalid("api.no_model", path=home / "config.toml")

    provider_name, name = _split(typed)
    if not provider_name or not name:
        raise Invalid("api.not_a_model", model=typed, providers=provider_names(user))
    if provider_name not in provider_names(user):
        problem = unknown("provider", provider_name, provider_names(user))
        raise NotFound("api.unknown_provider", problem=problem, path=home / "config.toml")
    return Model(provider(user, provider_name, env), name)


def names_a_provider(user: UserSettings, model: str | None) -> bool:
    """Say whether a model is meant for the runner `api`. No vendor's agent names one that way."""
    provider_name, name = _split(model or "")
    return bool(name) and provider_name in provider_names(user)


def provider_names(user: UserSettings) -> list[str]:
    return sorted({*map(str, KEY_VARIABLES), *user.providers})


def provider(user: UserSettings, name: str, env: Env) -> Provider:
    entry = user.providers.get(name, ProviderSettings())
    api, base_url = Api.COMPATIBLE, entry.base_url
    variables: tuple[str, ...] = ()
    if name in KEY_VARIABLES:
        api = Api(name)
        base_url = base_url or env.get(URL_VARIABLES[api]) or None
        variables = KEY_VARIABLES[api]
    if entry.key:
        variables = (entry.key,)

    for variable in variables:
        if env.get(variable, "").strip():
            return Provider(name, api, entry, base_url, variable, env[variable].strip())
    return Provider(name, api, entry, base_url, next(iter(variables), None))


def usable_agents(home: Path) -> list[str]:
    """Name the agents that are installed here, and `api` if there is a provider for it."""
    agents = runners.installed()
    with suppress(Invalid):
        user = settings.of_user(home)
        has_key = any(provider(user, name, os.environ).key for name in KEY_VARIABLES)
        if user.model or user.providers or has_key:
            agents.append(API)
    return agents


def key_variables(home: Path) -> list[str]:
    """Name the variables with the keys of the user's own providers. Broken settings name none."""
    try:
        return [entry.key for entry in settings.of_user(home).providers.values() if entry.key]
    except Invalid:
        return []


def _split(model: str) -> tuple[str, str]:
    """A model's own name may have a colon too, as `qwen3:8b` does."""
    provider_name, _, name = model.replace("：", ":").partition(":")
    return folded(provider_name), name.strip()
