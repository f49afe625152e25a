"""What a run keeps of Claude Code's settings, although the repository's are not loaded: rules and the provider."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host.environment import Env, names, only
from tasuki.runners import clouds
from tasuki.runners.restrictions import (
    PathRule,
    in_worktree,
    matches_command,
    pattern_for,
    read_settings,
    table,
    texts,
)
from tasuki.runners.rights import parts_of

# Each provider's switch, with the cloud whose variables it needs.
PROVIDERS = {
    "CLAUDE_CODE_USE_BEDROCK": clouds.AWS,
    "CLAUDE_CODE_USE_MANTLE": clouds.AWS,
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": clouds.AWS,
    "CLAUDE_CODE_USE_VERTEX": clouds.GOOGLE,
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": clouds.GOOGLE,
    "CLAUDE_CODE_USE_FOUNDRY": clouds.AZURE,
    "CLAUDE_CODE_USE_GATEWAY": (),
}
# Other CLAUDE_CODE_ variables describe the session that called Tasuki, and must not reach a run.
VARIABLES = (
    *PROVIDERS,
    *(f"{switch.replace('_USE_', '_SKIP_')}_AUTH" for switch, cloud in PROVIDERS.items() if cloud),
    *names("""
    ANTHROPIC_* ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS
    ANTHROPIC_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL
    ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID
    ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN
    CLOUD_ML_REGION VERTEX_REGION_* CLAUDE_CONFIG_DIR CLAUDE_SECURESTORAGE_CONFIG_DIR
    CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_CUSTOM_OAUTH_URL CLAUDE_CODE_API_KEY_HELPER_TTL_MS
    CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE CLAUDE_CODE_CERT_STORE
    CLAUDE_CODE_HTTP_PROXY CLAUDE_CODE_HTTPS_PROXY CLAUDE_CODE_PROXY_RESOLVES_HOSTS
    CLAUDE_CODE_EXTRA_BODY CLAUDE_CODE_ATTRIBUTION_HEADER CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS
    CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_MAX_RETRIES API_TIMEOUT_MS DISABLE_PROMPT_CACHING*
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING
    """),
)
CLOUD_VARIABLES = (*clouds.AWS, *clouds.GOOGLE, *clouds.AZURE)
# These match ANTHROPIC_*, but belong to a hosted session or to the organisation's administration.
NOT_FOR_A_RUN = names("""
    ANTHROPIC_SESSION_* ANTHROPIC_ENVIRONMENT_* ANTHROPIC_WORK_* ANTHROPIC_WEBHOOK_* ANTHROPIC_ADMIN_*
""")

# One of these in a repository's settings changes where requests go, or whose account pays for them.
_DESTINATIONS = tuple(PROVIDERS) + names("""
    ANTHROPIC_*BASE_URL ANTHROPIC_*API_KEY ANTHROPIC_*AUTH_TOKEN ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_VERTEX_PROJECT_ID
    CLOUD_ML_REGION VERTEX_REGION_* AWS_REGION AWS_PROFILE
""")
_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
_MANAGED = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_RULE = re.compile(r"([^(]+)\((.+)\)", re.DOTALL)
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
        """The files that these rules name."""
        found = []
        for name, scope in map(_split, [*self.deny, *self.ask]):
            if name in _FILE_TOOLS and (not scope or scope.startswith("//")):
                found.append(PathRule(_FILE_TOOLS[name], scope))
        return tuple(found)

    def ask_about(self, command: str) -> bool:
        """Say whether a rule wants a question. Claude Code does not tell that for a compound command."""
        patterns = [
            re.sub(r":\*$", " *", scope) or "*"
            for name, scope in map(_split, self.ask)
            if name == "Bash"
        ]
        return any(
            matches_command(pattern, words) for pattern in patterns for words in parts_of(command)
        )


def rules(env: Env, workspace: Path, checkout: Path | None, subfolder: str) -> Rules:
    """Collect the rules of the user, the checkout, the folder in which the person was, and the workspace.

    They only add up, so an edit in a worktree lifts nothing.
    """
    workspace = workspace.resolve()
    checkout = checkout.resolve() if checkout else workspace
    folders = (checkout, checkout / subfolder, workspace)
    # Each file, with the folders at which its `/path` and its `./path` start.
    sources = {folder / name: (folder, folder) for folder in folders for name in _PROJECT_FILES}
    start = workspace if workspace.is_relative_to(checkout) else checkout
    sources[_user_file(env)] = (_user_file(env).parent, start)
    found: dict[str, list[str]] = {"deny": [], "ask": []}
    for path, (root, current) in sources.items():
        permissions = table(read_settings(path), "permissions")
        for kind, collected in found.items():
            for rule in texts(permissions.get(kind)):
                name, scope = _split(rule)
                if name.startswith("mcp__"):  # the board's is the only server in a run
                    continue
                if name not in _FILE_TOOLS or not scope or scope.startswith("!"):
                    collected.append(rule)
                    continue
                pattern = _absolute(scope, root, current, _home(env))
                collected += [
                    f"{name}(/{place})" for place in _places(pattern, checkout, workspace)
                ]
    return Rules(list(dict.fromkeys(found["deny"])), list(dict.fromkeys(found["ask"])))


def provider_files(checkout: Path) -> list[Path]:
    """Return the checkout's settings that choose where requests go, and so need trust."""
    paths = [checkout / name for name in _PROJECT_FILES]
    return [path for path in paths if only(_variables_in(path), _DESTINATIONS)]


def provider_variables(checkout: Path | None) -> dict[str, str]:
    """Return the variables by which the checkout's settings choose a provider."""
    found: dict[str, str] = {}
    for path in provider_files(checkout) if checkout else []:
        found |= only(_variables_in(path), (*VARIABLES, *CLOUD_VARIABLES))
    return found


def in_force(env: Env, checkout: Path | None) -> dict[str, str]:
    """Return the variables as Claude Code will see them once it has read its settings."""
    found = {**env, **_variables_in(_user_file(env)), **provider_variables(checkout)}
    for path in [
        _MANAGED / "managed-settings.json",
        *sorted(_MANAGED.glob("managed-settings.d/*.json")),
    ]:
        found |= _variables_in(path)
    return found


def switched_on(variables: Env) -> list[str]:
    """Return the switches of the providers that are chosen."""
    return [
        name
        for name in PROVIDERS
        if variables.get(name, "").strip().lower() in ("1", "true", "yes", "on")
    ]


def _variables_in(path: Path) -> dict[str, str]:
    return {name: str(value) for name, value in table(read_settings(path), "env").items()}


def _home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


def _user_file(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or _home(env) / ".claude") / "settings.json"


def _split(rule: str) -> tuple[str, str]:
    """Return a rule's tool, and what stands in its brackets."""
    found = _RULE.fullmatch(rule.strip())
    return (found[1], found[2]) if found else (rule.strip(), "")


def _absolute(scope: str, root: Path, current: Path, home: Path) -> str:
    if scope.startswith("//"):
        return scope[1:]
    if scope.startswith("/"):
        return pattern_for(root) + scope
    if scope.startswith("~/"):
        return pattern_for(home.resolve()) + scope[1:]
    relative = scope.removeprefix("./")
    if "/" not in relative.removesuffix("/**").rstrip("/"):  # a single name counts at any depth
        relative = f"**/{relative}"
    return f"{pattern_for(current)}/{relative}"


def _places(pattern: str, checkout: Path, workspace: Path) -> Iterator[str]:
    """Yield a pattern, and its counterpart in the worktree if it names files of the checkout."""
    yield pattern
    if not workspace.is_relative_to(checkout) and (
        counterpart := in_worktree(pattern, checkout, workspace)
    ):
        yield counterpart
