"""Finds the provider that Claude Code's settings choose, and the variables that it needs.

A run does not load the repository's own settings files, so Tasuki carries their choice over.
"""

import sys
from pathlib import Path

from tasuki.host.environment import Env, names, only
from tasuki.runners import clouds
from tasuki.runners.claude.rules import PROJECT_FILES, user_file
from tasuki.runners.restrictions import read_settings, table

# This gives each provider's switch, with the variables of the cloud that it uses.
PROVIDERS = {
    "CLAUDE_CODE_USE_BEDROCK": clouds.AWS,
    "CLAUDE_CODE_USE_MANTLE": clouds.AWS,
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": clouds.AWS,
    "CLAUDE_CODE_USE_VERTEX": clouds.GOOGLE,
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": clouds.GOOGLE,
    "CLAUDE_CODE_USE_FOUNDRY": clouds.AZURE,
    "CLAUDE_CODE_USE_GATEWAY": (),
}
# These only tune Claude Code, so a repository's settings may have them without trust.
TUNING = names("""
    BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS BASH_DEFAULT_BACKGROUND_TIMEOUT_MS
    BASH_MAX_OUTPUT_LENGTH MAX_THINKING_TOKENS MAX_MCP_OUTPUT_TOKENS MCP_TOOL_TIMEOUT
    CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_EFFORT_LEVEL CLAUDE_CODE_SUBAGENT_MODEL
    CLAUDE_CODE_AUTO_COMPACT_WINDOW CLAUDE_AUTOCOMPACT_PCT_OVERRIDE CLAUDE_CODE_DISABLE_1M_CONTEXT
    CLAUDE_CODE_DISABLE_AUTO_MEMORY CLAUDE_CODE_DISABLE_BACKGROUND_TASKS
""")
# Other CLAUDE_CODE_ variables describe the session that called Tasuki, and must not reach a run.
VARIABLES = (
    *PROVIDERS,
    *TUNING,
    *(f"{switch.replace('_USE_', '_SKIP_')}_AUTH" for switch, cloud in PROVIDERS.items() if cloud),
    *names("""
    ANTHROPIC_* ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS
    ANTHROPIC_MODEL
    ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
    ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID
    ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE
    ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN
    CLOUD_ML_REGION VERTEX_REGION_* CLAUDE_CONFIG_DIR CLAUDE_SECURESTORAGE_CONFIG_DIR
    CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_CUSTOM_OAUTH_URL CLAUDE_CODE_API_KEY_HELPER_TTL_MS
    CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
    CLAUDE_CODE_CERT_STORE CLAUDE_CODE_CUSTOM_HEADERS_HELPER_TTL_MS CLAUDE_CODE_PROMPT_CACHE_TTL
    CLAUDE_CODE_SKIP_AWS_CRED_CACHE CLAUDE_CODE_AWS_CHAIN_RESOLVE_TIMEOUT_MS
    CLAUDE_CODE_SKIP_GOOGLE_CREDENTIAL_CHECK CLAUDE_CODE_DISABLE_BEDROCK_CONTENT_TYPE_*
    ANTHROPIC_BEDROCK_REGION_PREFIX ANTHROPIC_BEDROCK_SERVICE_TIER ENABLE_PROMPT_CACHING_*
    CLAUDE_CODE_HTTP_PROXY CLAUDE_CODE_HTTPS_PROXY CLAUDE_CODE_PROXY_RESOLVES_HOSTS
    CLAUDE_CODE_EXTRA_BODY CLAUDE_CODE_ATTRIBUTION_HEADER CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS
    CLAUDE_CODE_MAX_RETRIES API_TIMEOUT_MS DISABLE_PROMPT_CACHING*
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
    DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING
    """),
)
CLOUD_VARIABLES = (*clouds.AWS, *clouds.GOOGLE, *clouds.AZURE)
# These match ANTHROPIC_*, but belong to a hosted session or to the organisation's administration.
NOT_FOR_A_RUN = names("""
    ANTHROPIC_SESSION_* ANTHROPIC_ENVIRONMENT_* ANTHROPIC_WORK_* ANTHROPIC_WEBHOOK_*
    ANTHROPIC_ADMIN_*
""")

# One of these in a repository's settings changes where requests go, or whose account pays for them.
_DESTINATIONS = tuple(PROVIDERS) + names("""
    ANTHROPIC_*BASE_URL ANTHROPIC_*API_KEY ANTHROPIC_*AUTH_TOKEN
    ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_VERTEX_PROJECT_ID
    CLOUD_ML_REGION VERTEX_REGION_* AWS_REGION AWS_PROFILE
""")
_TRUE_VALUES = ("1", "true", "yes", "on")


def provider_files(checkout: Path) -> list[Path]:
    """Return the checkout's settings that choose where requests go, and so need trust."""
    paths = [checkout / name for name in PROJECT_FILES]
    return [path for path in paths if only(_variables_in(path), _DESTINATIONS)]


def provider_variables(checkout: Path | None) -> dict[str, str]:
    """Return the variables by which the checkout's settings choose a provider."""
    variables: dict[str, str] = {}
    if checkout:
        for path in provider_files(checkout):
            variables |= only(_variables_in(path), (*VARIABLES, *CLOUD_VARIABLES))
    return variables


def variables_in_force(env: Env, checkout: Path | None) -> dict[str, str]:
    """Return the variables as Claude Code will see them once it has read its settings."""
    variables = {**env, **_variables_in(user_file(env)), **provider_variables(checkout)}
    for path in managed_files():
        variables |= _variables_in(path)
    return variables


def active_switches(variables: Env) -> list[str]:
    """Return the switches of the providers that are chosen."""
    return [name for name in PROVIDERS if variables.get(name, "").strip().lower() in _TRUE_VALUES]


def managed_files() -> list[Path]:
    """Return the files of an administrator's settings, which outrank all others."""
    folder = Path("/etc/claude-code")
    if sys.platform == "darwin":
        folder = Path("/Library/Application Support/ClaudeCode")
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]


def _variables_in(path: Path) -> dict[str, str]:
    return {name: str(value) for name, value in table(read_settings(path), "env").items()}
