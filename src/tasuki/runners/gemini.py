"""Runs Gemini CLI over the Agent Client Protocol."""

import io
import re
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.host import input_files
from tasuki.host.environment import Env, names, only
from tasuki.runners import clouds, gemini_policy, prices
from tasuki.runners.acp_session import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.gemini_sandbox import GeminiSandbox
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table
from tasuki.runners.rights import Wish
from tasuki.runners.transcript_lines import text_in

PROGRAM = "gemini"
INSTALL = Message("runners.install_gemini")
_LOGINS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
# GEMINI_CLI_* is left out, because most of those describe the session that called Tasuki.
VARIABLES = (
    *_LOGINS,
    *clouds.GOOGLE,
    *names("""
    GOOGLE_GENAI_* GOOGLE_GENAI_USE_VERTEXAI GOOGLE_GENAI_USE_GCA GOOGLE_GENAI_API_VERSION
    GOOGLE_*_BASE_URL GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL
    CODE_ASSIST_ENDPOINT CODE_ASSIST_API_VERSION
    GEMINI_MODEL GEMINI_API_KEY_AUTH_MECHANISM GEMINI_DEFAULT_AUTH_TYPE CLOUD_SHELL
    GEMINI_CLI_HOME GEMINI_CLI_CUSTOM_HEADERS GEMINI_CLI_USE_COMPUTE_ADC
    GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH
    """),
)
# Gemini CLI offers the board tools only in a folder that it trusts, and there it loads these.
# An .env file could send the key to another address.
LOADS = (".gemini/settings.json", ".gemini/.env", ".env")
USES_SANDBOX = True

_INVALID_KEY = re.compile("API_KEY_INVALID|API key not valid")
_DENIED = re.compile("Path not in workspace|Tool execution .* denied")
_COMMAND_FOLDER = re.compile(r"\[in (.*?)\]( [([]|$)", re.DOTALL)
_ADDRESS = re.compile(r"https?://(\S+)", re.IGNORECASE)


def login(env: Env) -> Text:
    for name in _LOGINS:
        if env.get(name):
            return Message("runners.login_from_settings_or_variable", variable=name)
    return Message("runners.login_from_settings")


def provider_files(checkout: Path) -> list[Path]:
    """Return the .env file that Gemini CLI would load, if it sets a login, region or address."""
    for path in (checkout / ".gemini/.env", checkout / ".env"):
        if not path.is_file():
            continue
        if _provider_variables(path):
            return [path]
        break  # Gemini CLI loads only the first that it finds.
    return []


def run(turn: Turn, observer: Observer) -> Ending:
    sandbox = None
    folders = list(turn.rights.readable)
    if turn.box:
        sandbox = GeminiSandbox(turn, turn.box)
        folders += sandbox.folders
        turn = replace(turn, env=sandbox.env, prompt=sandbox.write_prompt())

    session = _GeminiSession(turn, observer, sandbox)
    policy_file = turn.folder / "policy.toml"
    policy_file.write_text(gemini_policy.policy(turn.rights, session.rules), "utf-8")

    # The checkout's file is read here, because a worktree lacks a file that git ignores.
    env = {**turn.env, "GEMINI_CLI_NO_RELAUNCH": "true"}
    for path in provider_files(turn.checkout or turn.workspace):
        env = _provider_variables(path) | env
    return session.run(_argv(turn, policy_file, folders), env)


def _argv(turn: Turn, policy_file: Path, folders: list[Path]) -> list[str]:
    argv = [
        PROGRAM,
        "--acp",
        "--skip-trust",
        f"--admin-policy={policy_file}",  # This outranks the user's own rules.
        "--approval-mode=default",
        "--allowed-mcp-server-names=tasuki",
        "--extensions=none",
    ]
    argv += [f"--include-directories={folder}" for folder in folders]
    if turn.model:
        argv.append(f"--model={turn.model}")
    return argv


def _provider_variables(env_file: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        text = input_files.read_text(env_file, errors="replace")
    except Invalid as error:
        raise Invalid("runners.invalid_settings", source=env_file, error=error) from None

    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    # GEMINI_CLI_ variables name folders and files of settings, which are the user's to choose.
    variables = {
        name: value
        for name, value in values.items()
        if value and not name.startswith("GEMINI_CLI_")
    }
    return only(variables, VARIABLES)


def _address_in(title: str) -> str:
    """Return the one address that the policy lets a fetch have, unless the title cuts its host."""
    address = _ADDRESS.search(title.removesuffix('"'))
    if not address or (address[1].endswith("...") and "/" not in address[1]):
        return ""
    return address[0]


class _GeminiSession(Session):
    vendor = Vendor("Gemini CLI", Message("agent_errors.log_in_to_gemini"))

    def __init__(self, turn: Turn, observer: Observer, sandbox: GeminiSandbox | None) -> None:
        super().__init__(turn, observer)
        self._sandbox = sandbox
        self.rules = gemini_policy.configured_rules(turn.env, turn.workspace, turn.checkout)

    def on_open(self, peer: Peer, session: JsonObject) -> None:
        """Only note the model, because the command line has chosen it."""
        self.model = self.model or session["models"]["currentModelId"]

    def failure(self, error: RpcError) -> Ending:
        if error.code == HTTPStatus.BAD_REQUEST and _INVALID_KEY.search(str(error)):
            error.code = HTTPStatus.UNAUTHORIZED
        return super().failure(error)

    def permits(self, call: JsonObject, announced: JsonObject) -> bool:
        sandbox, tool_name = self._sandbox, gemini_policy.tool_of(call)
        if not sandbox:
            return super().permits(call, announced)

        if tool_name in gemini_policy.READS_WITH_CONTEXT:
            # Gemini CLI itself keeps these to its folders, among which is one for long output.
            by_rule = any(self.is_by_rule(request, call) for request in self.requests_in(call))
            if by_rule and not super().permits(call, announced):
                return False
            return sandbox.permits_file_tool(call)

        if not super().permits(call, announced):
            return False
        if tool_name in gemini_policy.TOOLS[Tool.EDIT]:
            return sandbox.permits_file_tool(call)
        if call.get("kind") == "execute":
            sandbox.before_command(call)
        return True

    def on_call_end(self, call: JsonObject) -> None:
        if self._sandbox:
            self._sandbox.after_call(call)

    def is_by_rule(self, request: Wish, call: JsonObject) -> bool:
        tool_name = gemini_policy.tool_of(call)
        if request.tool and not gemini_policy.asks_tasuki(
            self.turn.rights, request.tool, tool_name
        ):
            return True  # Tasuki's own rules would not have asked.
        return gemini_policy.wants_question(self.rules, tool_name, request)

    def requests_in(self, call: JsonObject) -> list[Wish]:
        """Also read a command's folder and the address of a fetch, which come only as prose."""
        folder = _COMMAND_FOLDER.match(text_in(call.get("content")))
        if call.get("kind") == "execute" and folder:
            return [Wish(Tool.SHELL, self.turn.rights.command_in(folder[1], call["title"]))]
        tool_name = gemini_policy.tool_of(call)
        if tool_name in gemini_policy.TOOLS[Tool.READ] and not call.get("locations"):
            return [Wish(Tool.READ, str(self.turn.workspace))]
        if tool_name not in gemini_policy.TOOLS[Tool.WEB]:
            return super().requests_in(call)

        address = ""  # A request without an address counts as a search.
        if call.get("kind") == "fetch":
            address = _address_in(call["title"])
        return [Wish(Tool.WEB, address)]

    def denied_by_agent(self, call: JsonObject) -> str | None:
        result = text_in(call.get("content"))
        if _DENIED.match(result):
            return result
        return None

    def on_result(self, result: JsonObject) -> None:
        """Price each model by itself, because with `auto` several models share a turn."""
        models = table(result, "_meta", "quota").get("model_usage")
        if not models:
            return

        usage = table(result, "usage")
        cached_share = (usage.get("cachedReadTokens") or 0) / (usage.get("inputTokens") or 1)
        spent = Usage()
        for model in models:
            tokens = model["token_count"]
            cache_read = int(tokens["input_tokens"] * min(cached_share, 1))
            spent += prices.estimate(
                model["model"],
                fresh=tokens["input_tokens"] - cache_read,
                cache_read=cache_read,
                output=tokens["output_tokens"],
            )
        self.spent = spent
        self.report_usage()
