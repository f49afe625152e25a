"""Finds the providers that OpenCode's settings choose, and the variables that they need."""

import json
import re
from pathlib import Path

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import MIB
from tasuki.host import input_files
from tasuki.host.environment import PUBLISHING, Env, names, only
from tasuki.runners import clouds
from tasuki.runners.opencode import agent_files
from tasuki.runners.opencode import settings as opencode_settings
from tasuki.runners.opencode.settings import Settings, merge, read_layers, xdg_folder
from tasuki.runners.restrictions import table, texts

_VERTEX = (
    *clouds.GOOGLE,
    *names("GOOGLE_VERTEX_* GOOGLE_VERTEX_PROJECT GOOGLE_VERTEX_LOCATION VERTEX_LOCATION"),
)
_AZURE = (*clouds.AZURE, *names("AZURE_API_KEY AZURE_RESOURCE_NAME AZURE_COGNITIVE_SERVICES_*"))
# Any other provider has the variables that OpenCode's catalogue names, and NAME_API_KEY.
_KNOWN_PROVIDERS = {
    "anthropic": names("ANTHROPIC_API_KEY ANTHROPIC_BASE_URL"),
    "openai": names("OPENAI_API_KEY OPENAI_BASE_URL"),
    "google": names("GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY"),
    "amazon-bedrock": clouds.AWS,
    "google-vertex": _VERTEX,
    "google-vertex-anthropic": _VERTEX,
    "azure": _AZURE,
    "azure-cognitive-services": _AZURE,
    "openrouter": ("OPENROUTER_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "xai": ("XAI_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "cerebras": ("CEREBRAS_API_KEY",),
}
_MISSING_FROM_THE_CATALOGUE = {
    "gitlab": names("GITLAB_INSTANCE_URL GITLAB_AI_GATEWAY_URL GITLAB_OAUTH_CLIENT_ID"),
    "sap-ai-core": ("AICORE_*",),
    "cloudflare-ai-gateway": ("CF_AIG_TOKEN",),
}
_PROVIDER_KEYS = ("model", "small_model", "provider", "enabled_providers", "disabled_providers")
_VARIABLE_REFERENCE = re.compile(r"\{env:(\w+)\}")
_MAX_STATE_FILE_BYTES = 64 * MIB


def provider_settings(env: Env, checkout: Path) -> Settings:
    """Return the choice of a provider, including the checkout's, which the user has trusted."""
    of_project = opencode_settings.project_settings(checkout)
    settings = merge([of_project, opencode_settings.settings_in_env(env)])
    return {key: settings[key] for key in _PROVIDER_KEYS if key in settings}


def used_variables(env: Env, model: str | None, checkout: Path | None) -> list[str]:
    """Name the variables of the chosen model's provider.

    If no model is chosen, OpenCode picks one by the variables that it finds, so it gets those of
    every provider that it might use.
    """
    settings = merge(read_layers(env, checkout))
    providers = chosen_providers(env, model, checkout)
    if not providers:
        providers = [*_KNOWN_PROVIDERS, *table(settings, "provider")]
        providers += _providers_of(recent_models(env))
    return _variables_of(providers, settings, env)


def chosen_providers(env: Env, model: str | None, checkout: Path | None) -> list[str]:
    """Name the providers that a run uses, or none if OpenCode is free to choose."""
    settings = merge(read_layers(env, checkout))
    model = model or configured_model(env, settings)
    if not model:
        return texts(settings.get("enabled_providers"))

    models = [model, *texts(settings.get("small_model"))]
    for agent in [*table(settings, "agent").values(), *agent_files.of_user(env).values()]:
        models += texts(table(agent).get("model"))
    return _providers_of(models)


def configured_model(env: Env, settings: Settings) -> str:
    """Return the model that the settings choose, or ""."""
    agent = table(settings, "agent", opencode_settings.default_agent(settings))
    return _expand_variables(str(agent.get("model") or settings.get("model", "")), env)


def recent_models(env: Env) -> list[str]:
    """Return the models that the user last chose in OpenCode, the latest first."""
    path = xdg_folder(env, "XDG_STATE_HOME") / "model.json"
    recent = _read_state_file(path).get("recent")
    if not isinstance(recent, list):
        return []
    return [f"{model.get('providerID')}/{model.get('modelID')}" for model in map(table, recent)]


def possible_variables(env: Env) -> list[str]:
    """Name the variables of every provider that is well known, configured or has a login."""
    settings = merge(read_layers(env))
    providers = [*_KNOWN_PROVIDERS, *table(settings, "provider")]
    providers += _providers_of(texts(settings.get("model")))
    for name, entry in _catalogue(env).items():
        if only(env, texts(table(entry).get("env"))):
            providers.append(name)
    return _variables_of(providers, settings, env)


def _expand_variables(text: str, env: Env) -> str:
    return _VARIABLE_REFERENCE.sub(lambda match: env.get(match[1], ""), text)


def _providers_of(models: list[str]) -> list[str]:
    return [model.partition("/")[0] for model in models]


def _variables_of(providers: list[str], settings: Settings, env: Env) -> list[str]:
    """Name the providers' variables, except those with which a run could publish its work."""
    definitions = [table(settings, "provider", name) for name in providers]
    relevant_settings = [definitions, settings.get("model"), settings.get("small_model")]
    variables = _VARIABLE_REFERENCE.findall(json.dumps(relevant_settings))

    catalogue = _catalogue(env)
    for name, definition in zip(providers, definitions, strict=True):
        usual_key = re.sub(r"\W", "_", name).upper() + "_API_KEY"
        variables += _KNOWN_PROVIDERS.get(name, [usual_key])
        variables += _MISSING_FROM_THE_CATALOGUE.get(name, ())
        variables += texts(table(catalogue, name).get("env"))
        variables += texts(definition.get("env"))

    for_publishing = only(env, PUBLISHING)
    return [name for name in variables if name not in for_publishing]


def _catalogue(env: Env) -> Settings:
    """Return OpenCode's copy of its list of providers, if it has fetched one."""
    cached = xdg_folder(env, "XDG_CACHE_HOME") / "models.json"
    return _read_state_file(Path(env.get("OPENCODE_MODELS_PATH") or cached))


def _read_state_file(path: Path) -> Settings:
    """Read a file that OpenCode itself writes. A missing or broken one counts as empty."""
    try:
        text = input_files.read_text(path, _MAX_STATE_FILE_BYTES, errors="replace")
        return formats.parse_json(text)
    except (Invalid, OSError):
        return {}
