"""Runs Claude Code in print mode, with its JSON event stream."""

import json
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending
from tasuki.host import processes
from tasuki.host.environment import Env, only
from tasuki.runners import (
    claude_providers,
    claude_rules,
    claude_sandbox,
    claude_settings,
    clouds,
    jsonrpc,
)
from tasuki.runners.claude_events import EventStream
from tasuki.runners.claude_permissions import TOOLS
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.sandbox_shell import SandboxShell

PROGRAM = "claude"
INSTALL = Message("runners.install_claude")
VARIABLES = claude_providers.VARIABLES
LOADS: tuple[str, ...] = ()
USES_SANDBOX = True

_LOGINS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_REGION_VARIABLES = {clouds.AWS: "AWS_REGION", clouds.GOOGLE: "CLOUD_ML_REGION"}
_SECONDS_TO_EXIT = 5
_SMALLEST_BUDGET = 1e-6
_HOOK_REQUEST = {
    "type": "control_request",
    "request_id": "hooks",
    "request": {
        "subtype": "initialize",
        "hooks": {"PreToolUse": [{"hookCallbackIds": ["tasuki"]}]},
    },
}
_SETTINGS_REQUEST = {
    "type": "control_request",
    "request_id": "settings",
    "request": {"subtype": "get_settings"},
}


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


def has_own_sandbox(env: Env) -> bool:
    return claude_sandbox.own_can_start(env.get("PATH"))


def run(turn: Turn, observer: Observer) -> Ending:
    rules = claude_rules.collect(turn.env, turn.workspace, turn.checkout, turn.subfolder)
    shell = None
    env = dict(turn.env)
    if turn.box:
        shell = claude_sandbox.enter(turn, turn.box, rules)
        env = shell.variables() | claude_sandbox.shell_variables(turn, turn.box)
    if not turn.rights.runs_any_command:
        # Otherwise a `cd` would last, and a later command would not run where it was judged.
        env["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] = "1"
    argv = _argv(turn, claude_settings.write(turn, rules))

    with turn.sandbox.converse(
        argv, turn.workspace, env, turn.stderr, grace=_SECONDS_TO_EXIT
    ) as child:
        stream = EventStream(turn, observer, child, rules, shell)
        if shell:
            jsonrpc.send(child, _HOOK_REQUEST)
        elif claude_sandbox.uses_own(turn):
            jsonrpc.send(child, _SETTINGS_REQUEST)
        jsonrpc.send(child, _first_message(turn, shell))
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


def _first_message(turn: Turn, shell: SandboxShell | None) -> JsonObject:
    texts = [turn.prompt.read_text("utf-8")]
    if shell:
        texts.append(shell.advice)
    # In the last block, Claude Code would take `@path` for an order to read that file, wherever
    # it is. So the prompt must not be the last block.
    content = [{"type": "text", "text": text} for text in [*texts, "Go ahead."]]
    return {"type": "user", "message": {"role": "user", "content": content}}


def _argv(turn: Turn, settings_file: Path) -> list[str]:
    program, *arguments = turn.board_server
    server = {"command": program, "args": arguments, "alwaysLoad": True}
    # No rule in the user's settings can allow a tool that the run is not given.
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
