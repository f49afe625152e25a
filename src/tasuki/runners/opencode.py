"""Runs OpenCode over the Agent Client Protocol."""

import json
from pathlib import Path

from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending
from tasuki.host import disk, locks
from tasuki.host.environment import Env, names, only
from tasuki.runners import opencode_providers, opencode_settings
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.opencode_permissions import Permissions
from tasuki.runners.opencode_port import Port
from tasuki.runners.opencode_sandbox import OpenCodeSandbox
from tasuki.runners.opencode_session import OpenCodeSession
from tasuki.runners.opencode_settings import Rule
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table

PROGRAM = "opencode"
INSTALL = Message("runners.install_opencode")
VARIABLES = names("""
    OPENCODE_API_KEY OPENCODE_AUTH_CONTENT
    OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_CONFIG_CONTENT
    OPENCODE_PERMISSION OPENCODE_MODELS_PATH OPENCODE_MODELS_URL OPENCODE_DISABLE_*
""")
# OpenCode runs these even when it is told to leave the project's settings alone.
LOADS = (
    "opencode.json*",
    ".opencode/opencode.json*",
    ".opencode/plugin*/**/*",
    ".opencode/tool*/**/*",
)
USES_SANDBOX = True

_LOGINS = ("*_API_KEY", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "GOOGLE_APPLICATION_CREDENTIALS")
_TOOLS = {
    Tool.READ: ("read", "glob", "grep", "list"),
    Tool.EDIT: ("edit",),
    Tool.SHELL: ("bash",),
    Tool.WEB: ("webfetch", "websearch"),
}


def login(env: Env) -> Text:
    variables = sorted(name for name in only(env, _LOGINS) if env[name])
    if variables:
        return Message("runners.logins_stored_and_variables", variables=variables)
    return Message("runners.logins_stored")


def used_variables(env: Env, model: str | None, checkout: Path | None) -> list[str]:
    return [*VARIABLES, *opencode_providers.used_variables(env, model, checkout)]


def possible_variables(env: Env) -> list[str]:
    return opencode_providers.possible_variables(env)


def provider_files(checkout: Path) -> list[Path]:
    return opencode_settings.project_files(checkout)


def run(turn: Turn, observer: Observer) -> Ending:
    folder = turn.folder / "opencode"
    disk.delete_folder(folder)
    folder.mkdir()
    rules = opencode_settings.rules(turn.env, turn.workspace, turn.checkout)
    confinement = None
    if turn.box:
        confinement = OpenCodeSandbox(turn, turn.box, folder, rules)
    permissions = Permissions(turn, observer, rules, folder, confinement)
    settings = _settings(turn, rules, permissions.install_shell())

    port = Port(turn.workspace)
    argv = [PROGRAM, "acp", "--hostname=127.0.0.1", f"--port={port.number}"]
    env = dict(turn.env)
    start_folder = turn.workspace
    if confinement:
        argv = confinement.command(argv)
        env = confinement.env
        settings |= _without_other_programs(turn)
        settings["instructions"] = [str(confinement.instructions())]
        start_folder = folder  # A version manager would obey the workspace's files.
    env |= {
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_SERVER_PASSWORD": port.password,
    }

    # If two start at once, both can set up OpenCode's database, and one then fails.
    session = OpenCodeSession(turn, observer, port, permissions, confinement)
    with session.until_open:
        session.until_open.enter_context(locks.holding(turn.folder.with_name("opencode.lock")))
        return session.run(argv, env, start_folder)


def _settings(turn: Turn, rules: list[Rule], shell: str) -> JsonObject:
    """Define an agent for the run, because its permissions outrank the user's general ones."""
    settings = opencode_settings.settings_in_env(turn.env)
    settings |= opencode_providers.provider_settings(turn.env, turn.checkout or turn.workspace)
    return settings | {
        "default_agent": "tasuki",
        "agent": {"tasuki": {"mode": "primary", "permission": _permissions(turn, rules)}},
        "experimental": {"continue_loop_on_deny": True},
        "instructions": [str(turn.workspace / "AGENTS.md")],
        "shell": shell,
        "share": "disabled",
        "snapshot": False,
    }


def _without_other_programs(turn: Turn) -> JsonObject:
    """Turn off the programs that OpenCode starts with its login. They run the workspace's code."""
    user_settings = opencode_settings.merge(opencode_settings.read_layers(turn.env))
    servers = {name: {"enabled": False} for name in table(user_settings, "mcp")}
    return {"formatter": False, "lsp": False, "mcp": servers}


def _permissions(turn: Turn, rules: list[Rule]) -> JsonObject:
    usual_actions = {"external_directory": "ask"}
    for tool in turn.rights.offered:
        is_allowed = turn.rights.always_allows(tool)
        if tool is Tool.READ and turn.box:  # Tasuki must see where the path leads.
            is_allowed = False
        usual_actions |= dict.fromkeys(_TOOLS[tool], "allow" if is_allowed else "ask")

    permissions: JsonObject = {"*": "deny", "tasuki_*": "allow"}
    for name, action in usual_actions.items():
        permissions[name] = _tool_permission(action, opencode_settings.for_tool(rules, name))
    return permissions


def _tool_permission(usual_action: str, rules: list[Rule]) -> dict[str, str] | str:
    """Return one tool's permission. A rule that allows only lifts the restrictions before it."""
    actions = {"*": usual_action}
    for rule in rules:
        if rule.pattern == "*":
            actions.clear()
        actions.pop(rule.pattern, None)  # The last match holds, so it must move to the end.
        if rule.action in ("ask", "deny"):
            actions[rule.pattern] = rule.action
        else:
            actions[rule.pattern] = usual_action

    if len(actions) == 1:  # Some tools take no patterns.
        return actions["*"]
    return actions
