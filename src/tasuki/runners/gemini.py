"""Gemini CLI, over ACP."""

import io
import re
from pathlib import Path

from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.host import input_files
from tasuki.host.environment import Env, names, only
from tasuki.runners import clouds, gemini_policy, prices
from tasuki.runners.acp import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import Message, Refusal, text_in
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.rights import Wish

PROGRAM = "gemini"
INSTALL = (
    "Install Gemini CLI with `npm install -g @google/gemini-cli`, and run `gemini` once to log in."
)
_LOGINS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
# Not GEMINI_CLI_*, most of which describe the session that called Tasuki.
VARIABLES = (
    *_LOGINS,
    *clouds.GOOGLE,
    *names("""
    GOOGLE_GENAI_* GOOGLE_GENAI_USE_VERTEXAI GOOGLE_GENAI_USE_GCA GOOGLE_GENAI_API_VERSION
    GOOGLE_*_BASE_URL GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT CODE_ASSIST_API_VERSION
    GEMINI_MODEL GEMINI_API_KEY_AUTH_MECHANISM GEMINI_DEFAULT_AUTH_TYPE CLOUD_SHELL
    GEMINI_CLI_HOME GEMINI_CLI_CUSTOM_HEADERS GEMINI_CLI_USE_COMPUTE_ADC
    GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH
    """),
)
# It offers the board tools only in a folder that it trusts. An .env could send the key to another address.
LOADS = (".gemini/settings.json", ".gemini/.env", ".env")


def login(env: Env) -> str:
    given = next((name for name in _LOGINS if env.get(name)), None)
    return "the one that its settings select" + (f", or else {given}" if given else "")


def provider_files(checkout: Path) -> list[Path]:
    """Return the .env file that Gemini CLI would load in the checkout, if that has a login, a region or an address."""
    first = [path for path in (checkout / ".gemini/.env", checkout / ".env") if path.is_file()][:1]
    return [path for path in first if _provider_variables(path)]


def _provider_variables(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        text = input_files.read_text(path, errors="replace")
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    # GEMINI_CLI_ variables name folders and files of settings, which are the user's to choose.
    given = {
        name: value
        for name, value in values.items()
        if value and not name.startswith("GEMINI_CLI_")
    }
    return only(given, VARIABLES)


def run(turn: Turn, observer: Observer) -> Ending:
    session = _Gemini(turn, observer)
    policy = turn.folder / "policy.toml"
    policy.write_text(gemini_policy.policy(turn.rights, session.rules), "utf-8")
    options = [
        ("admin-policy", policy),  # outranks the user's own rules
        ("approval-mode", "default"),
        ("allowed-mcp-server-names", "tasuki"),
        ("extensions", "none"),
        *(("include-directories", folder) for folder in turn.rights.readable),
        *[("model", turn.model)] * bool(turn.model),
    ]
    argv = [PROGRAM, "--acp", "--skip-trust", *(f"--{name}={value}" for name, value in options)]
    env = {**turn.env, "GEMINI_CLI_NO_RELAUNCH": "true"}
    for path in provider_files(
        turn.checkout or turn.workspace
    ):  # a worktree lacks a file that git ignores
        env = _provider_variables(path) | env
    return session.run(argv, env)


class _Gemini(Session):
    vendor = Vendor("Gemini CLI", "Run `gemini` to log in, or correct GEMINI_API_KEY")

    def __init__(self, turn: Turn, observer: Observer) -> None:
        super().__init__(turn, observer)
        self.rules = gemini_policy.own_rules(turn.env, turn.workspace, turn.checkout)

    def is_by_rule(self, wish: Wish, call: Message) -> bool:
        if wish.tool and self.turn.rights.unasked(
            wish.tool
        ):  # Tasuki's own rules would not have asked
            return True
        return gemini_policy.ask_about(self.rules, call["toolCallId"].partition("__")[0], wish)

    def opened(self, peer: object, session: Message) -> None:
        self.model = self.model or session["models"]["currentModelId"]

    def failure(self, refusal: Refusal) -> Ending:
        if refusal.code == 400 and re.search("API_KEY_INVALID|API key not valid", str(refusal)):
            refusal.code = 401
        return super().failure(refusal)

    def wishes(self, call: Message) -> list[Wish]:
        """A command's folder, and the addresses of a fetch, are given only in prose."""
        folder = re.match(r"\[in (.*?)\]( [([]|$)", text_in(call.get("content")), re.DOTALL)
        if call.get("kind") == "execute" and folder:
            return [Wish(Tool.SHELL, self.turn.rights.command_in(folder[1], call["title"]))]
        if not call["toolCallId"].startswith(tuple(gemini_policy.TOOLS[Tool.WEB])):
            return super().wishes(call)
        addresses = (
            re.findall(r"""https?://[^\s"')]+""", call["title"])
            if call.get("kind") == "fetch"
            else []
        )
        return [Wish(Tool.WEB, address) for address in addresses or [""]]

    def refused(self, call: Message) -> str | None:
        said = text_in(call.get("content"))
        return said if re.match("Path not in workspace|Tool execution .* denied", said) else None

    def settle(self, result: Message) -> None:
        """With `auto`, several models share a turn."""
        models = ((result.get("_meta") or {}).get("quota") or {}).get("model_usage") or []
        usage = result.get("usage") or {}
        cached = (usage.get("cachedReadTokens") or 0) / (usage.get("inputTokens") or 1)
        spent = Usage()
        for used in models:
            read, output = used["token_count"]["input_tokens"], used["token_count"]["output_tokens"]
            kept = int(read * min(cached, 1))
            spent += prices.estimate(
                used["model"], fresh=read - kept, cache_read=kept, output=output
            )
        if models:
            self.observer.usage(spent)
