"""What a run keeps of OpenCode's settings, which Tasuki's own outrank: restrictions and the provider."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.host import input_files
from tasuki.host.environment import PUBLISHING, Env, names, only
from tasuki.runners import clouds
from tasuki.runners.restrictions import read_settings, table, texts

Settings = dict[str, Any]

_VERTEX = (
    *clouds.GOOGLE,
    *names("GOOGLE_VERTEX_* GOOGLE_VERTEX_PROJECT GOOGLE_VERTEX_LOCATION VERTEX_LOCATION"),
)
_AZURE = (*clouds.AZURE, *names("AZURE_API_KEY AZURE_RESOURCE_NAME AZURE_COGNITIVE_SERVICES_*"))
# Another provider has the variables that OpenCode's catalogue names, and NAME_API_KEY.
_PROVIDERS = {
    "anthropic": names("ANTHROPIC_API_KEY ANTHROPIC_BASE_URL"),
    "openai": names("OPENAI_API_KEY OPENAI_BASE_URL"),
    "google": names("GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY"),
    "amazon-bedrock": clouds.AWS,
    **dict.fromkeys(("google-vertex", "google-vertex-anthropic"), _VERTEX),
    **dict.fromkeys(("azure", "azure-cognitive-services"), _AZURE),
    **{
        name: (f"{name.upper()}_API_KEY",)
        for name in names("openrouter groq mistral xai deepseek cerebras")
    },
}
_BESIDE_THE_CATALOGUE = {
    "gitlab": names("GITLAB_INSTANCE_URL GITLAB_AI_GATEWAY_URL GITLAB_OAUTH_CLIENT_ID"),
    "sap-ai-core": ("AICORE_*",),
    "cloudflare-ai-gateway": ("CF_AIG_TOKEN",),
}
_ABOUT_PROVIDERS = ("model", "small_model", "provider", "enabled_providers", "disabled_providers")
_BUILT_IN = {"permission": {"read": {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}}}
_FILES = ("opencode.json", "opencode.jsonc")


@immutable
class Rule:
    """One of OpenCode's rules. The last one that matches holds."""

    tool: str  # a pattern for the names of tools
    pattern: str  # for a command, a path or an address
    action: str


def rules(env: Env, workspace: Path, checkout: Path | None) -> list[Rule]:
    """Collect the rules in OpenCode's order. The checkout's come after the worktree's, which an agent can change."""
    layers = [_BUILT_IN, *_layers(env, *filter(None, [workspace, checkout]))]
    if given := env.get("OPENCODE_PERMISSION"):
        layers.append({"permission": _parsed("OPENCODE_PERMISSION", given)})
    agent = _merged(layers).get("default_agent") or "build"
    layers += [table(layer, "agent", str(agent)) for layer in layers]
    return [rule for layer in layers for rule in _rules_in(layer)]


def for_tool(every_rule: list[Rule], name: str) -> list[Rule]:
    return [rule for rule in every_rule if fnmatchcase(name, rule.tool)]


def project_files(project: Path) -> list[Path]:
    paths = [folder / name for folder in (project, project / ".opencode") for name in _FILES]
    return [path for path in paths if path.exists()]


def provider_settings(env: Env, checkout: Path) -> Settings:
    """Return the choice of a provider with the checkout's settings in it, which are trusted by now."""
    merged = _merged([*map(read_settings, project_files(checkout)), given_settings(env)])
    return {key: merged[key] for key in _ABOUT_PROVIDERS if key in merged}


def given_settings(env: Env) -> Settings:
    return _parsed("OPENCODE_CONFIG_CONTENT", env.get("OPENCODE_CONFIG_CONTENT", ""))


def used_variables(env: Env, model: str | None, folder: Path | None) -> list[str]:
    """Name the variables of the chosen model's provider. With no model chosen, OpenCode picks by the variables."""
    settings = _merged(list(_layers(env, *filter(None, [folder]))))
    named = re.sub(
        r"\{env:(\w+)\}",
        lambda found: env.get(found[1], ""),
        model or str(settings.get("model", "")),
    )
    if named:
        providers = [
            name.partition("/")[0] for name in (named, *texts(settings.get("small_model")))
        ]
    else:
        providers = texts(settings.get("enabled_providers")) or [
            *_PROVIDERS,
            *table(settings, "provider"),
            *_recent(env),
        ]
    return _variables_of(providers, settings, env)


def possible_variables(env: Env) -> list[str]:
    settings = _merged(list(_layers(env)))
    chosen = [name.partition("/")[0] for name in texts(settings.get("model"))]
    in_use = [
        name for name, about in _catalogue(env).items() if only(env, texts(table(about).get("env")))
    ]
    return _variables_of(
        [*_PROVIDERS, *table(settings, "provider"), *chosen, *in_use], settings, env
    )


def _variables_of(providers: list[str], settings: Settings, env: Env) -> list[str]:
    catalogue = _catalogue(env)
    own = [table(settings, "provider", name) for name in providers]
    found = re.findall(
        r"\{env:(\w+)\}", json.dumps([own, settings.get("model"), settings.get("small_model")])
    )
    for name, defined in zip(providers, own, strict=True):
        found += _PROVIDERS.get(name) or [re.sub(r"\W", "_", name).upper() + "_API_KEY"]
        found += [*_BESIDE_THE_CATALOGUE.get(name, ()), *texts(table(catalogue, name).get("env"))]
        found += texts(defined.get("env"))
    for_publishing = only(env, PUBLISHING)
    return [name for name in found if name not in for_publishing]


def _layers(env: Env, *projects: Path) -> Iterator[Settings]:
    """Yield the settings from the weakest to the strongest."""
    home = _folder(env, "XDG_CONFIG_HOME", ".config")
    yield from (read_settings(home / name) for name in ("config.json", *_FILES))
    if named := env.get("OPENCODE_CONFIG"):
        yield read_settings(Path(named))
    for project in projects:
        yield from map(read_settings, project_files(project))
    if named := env.get("OPENCODE_CONFIG_DIR"):
        yield from (read_settings(Path(named, name)) for name in _FILES)
    yield given_settings(env)


def _rules_in(settings: Settings) -> Iterator[Rule]:
    for name, wanted in table(settings, "tools").items():  # the older way to write them
        yield Rule(
            "edit" if name in ("write", "patch", "multiedit") else name,
            "*",
            "allow" if wanted else "deny",
        )
    for tool, rule in _as_table(settings.get("permission")).items():
        yield from (Rule(tool, pattern, str(action)) for pattern, action in _as_table(rule).items())


def _as_table(value: Any) -> Settings:
    return {"*": value} if isinstance(value, str) else table(value)


def _merged(layers: list[Settings]) -> Settings:
    merged: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = _merged([merged[key], value]) if both_tables else value
    return merged


def _parsed(variable: str, text: str) -> Settings:
    try:
        return formats.parse_commented_json(text)
    except Invalid as error:
        raise Invalid(f"{variable}: {error}") from None


def _recent(env: Env) -> list[str]:
    """Return the providers of the models that the user last chose in OpenCode."""
    recent = _own_file(_folder(env, "XDG_STATE_HOME", ".local/state") / "model.json").get("recent")
    return (
        texts([table(model).get("providerID") for model in recent])
        if isinstance(recent, list)
        else []
    )


def _catalogue(env: Env) -> Settings:
    """Return OpenCode's copy of its list of providers, if it has fetched one."""
    fetched = _folder(env, "XDG_CACHE_HOME", ".cache") / "models.json"
    return _own_file(Path(env.get("OPENCODE_MODELS_PATH") or fetched))


def _own_file(path: Path) -> Settings:
    with suppress(Invalid, OSError):
        return formats.parse_json(input_files.read_text(path, 64 * MIB, errors="replace"))
    return {}


def _folder(env: Env, variable: str, default: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default), "opencode")
