"""Runs Claude Code in print mode, with its JSON event stream."""

import json
from collections.abc import Iterable
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending
from tasuki.host import processes
from tasuki.host.environment import Env, only
from tasuki.runners import claude_providers, claude_rules, clouds, jsonrpc, shell_commands
from tasuki.runners.claude_events import TOOLS, EventStream
from tasuki.runners.claude_rules import Rules
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.rights import NEVER

PROGRAM = "claude"
INSTALL = Message("runners.install_claude")
VARIABLES = claude_providers.VARIABLES
LOADS: tuple[str, ...] = ()

_LOGINS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_REGION_VARIABLES = {clouds.AWS: "AWS_REGION", clouds.GOOGLE: "CLOUD_ML_REGION"}
_SECONDS_TO_EXIT = 5
_SMALLEST_BUDGET = 1e-6


def login(env: Env) -> Text:
    variables = claude_providers.variables_in_force(env, None)
    switches = claude_providers.active_switches(variables)
    if switches:
        return _describe_cloud(switches[0], variables)

    for name in _LOGINS:
        if variables.get(name):
            return name
    return Message("runners.login_stored")


def used_variables(env: Env, _model: str | None, checkout: Path | None) -> list[str]:
    """Name Claude Code's own variables, and a cloud's only if it is set to use that cloud."""
    withheld = only(env, claude_providers.NOT_FOR_A_RUN)
    names = [name for name in only(env, VARIABLES) if name not in withheld]
    variables = claude_providers.variables_in_force(env, checkout)
    for switch in claude_providers.active_switches(variables):
        names += claude_providers.PROVIDERS[switch]
    return names


def possible_variables(_env: Env) -> tuple[str, ...]:
    return claude_providers.CLOUD_VARIABLES


def provider_files(checkout: Path) -> list[Path]:
    try:
        return claude_providers.provider_files(checkout)
    except Invalid:  # A run reports that, and it must not keep the user from trusting other files.
        return []


def run(turn: Turn, observer: Observer) -> Ending:
    rules = claude_rules.collect(turn.env, turn.workspace, turn.checkout, turn.subfolder)
    argv = _argv(turn, _write_settings(turn, rules))
    # Otherwise a `cd` would last, and a later command would not run where it was judged.
    env = {**turn.env, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"}

    with turn.sandbox.converse(
        argv, turn.workspace, env, turn.stderr, grace=_SECONDS_TO_EXIT
    ) as child:
        stream = EventStream(turn, observer, child, rules)
        jsonrpc.send(child, _first_message(turn))
        for event in jsonrpc.receive(child, observer):
            stream.handle(event)
            if stream.result:
                break

    exit_status = child.wait()
    if turn.conversation and not stream.started and not processes.was_killed(exit_status):
        raise Forgotten(turn.complaint())
    return stream.ending(exit_status)


def _describe_cloud(switch: str, variables: Env) -> Text:
    region_variable = _REGION_VARIABLES.get(claude_providers.PROVIDERS[switch])
    if region_variable and variables.get(region_variable):
        return Message("runners.login_cloud", switch=switch, region=variables[region_variable])
    return switch


def _first_message(turn: Turn) -> JsonObject:
    # In the last block, Claude Code would take `@path` for an order to read that file, wherever
    # it is. So the prompt must not be the last block.
    content = [
        {"type": "text", "text": turn.prompt.read_text("utf-8")},
        {"type": "text", "text": "Go ahead."},
    ]
    return {"type": "user", "message": {"role": "user", "content": content}}


def _argv(turn: Turn, settings_file: Path) -> list[str]:
    program, *arguments = turn.board_server
    server = {"command": program, "args": arguments, "alwaysLoad": True}
    # A read-only run gets no shell at all, so no rule in the user's settings can let it write.
    tools = [name for tool in turn.rights.offered for name in TOOLS[tool]]
    options = {
        "--input-format": "stream-json",
        "--output-format": "stream-json",
        "--permission-prompt-tool": "stdio",
        "--setting-sources": "user",  # A repository's own hooks would run without a question.
        "--settings": settings_file,
        "--mcp-config": json.dumps({"mcpServers": {"tasuki": server}}),
        "--tools": ",".join(tools),
        # `acceptEdits` would also pass `rm -r`, and edits to other agents' settings.
        "--permission-mode": "default",
        "--max-budget-usd": f"{max(turn.budget, _SMALLEST_BUDGET):.6f}",
        "--model": turn.model,
        "--resume": turn.conversation,
    }

    argv = [PROGRAM, "--print", "--verbose", "--include-partial-messages", "--strict-mcp-config"]
    argv += [f"{name}={value}" for name, value in options.items() if value is not None]
    return argv


def _write_settings(turn: Turn, rules: Rules) -> Path:
    """Put the settings into a file, because a repository's rules may not fit on a command line."""
    settings = {
        "permissions": _permissions(turn, rules),
        "env": claude_providers.provider_variables(turn.checkout),
    }
    path = turn.folder / "claude-settings.json"
    path.write_text(json.dumps(settings), "utf-8")
    return path


def _permissions(turn: Turn, rules: Rules) -> dict[str, list[str]]:
    rights = turn.rights
    allow = ["mcp__tasuki"]
    for line in rights.allowed:
        # Claude Code judges each part of a compound command by itself.
        allow += _shell_rules(shell_commands.split_at_operators(line))
    if rights.web:
        allow += TOOLS[Tool.WEB]

    ask = list(rules.ask)
    if rights.narrowed:  # Otherwise it would pass the commands that it considers harmless.
        ask.append("Bash")

    deny = [*_shell_rules([*NEVER, *rights.denied]), *rules.deny]
    return {"allow": allow, "ask": ask, "deny": deny}


def _shell_rules(commands: Iterable[str]) -> list[str]:
    """Return rules that match each command, with or without further arguments."""
    rules = []
    for command in commands:
        rules += [f"Bash({command})", f"Bash({command} *)"]
    return rules
