"""Gemini CLI, over ACP."""

import json
import re

from tasuki.domain.profiles import Tool
from tasuki.domain.runs import Ending, Usage
from tasuki.host.environment import Env
from tasuki.runners import prices
from tasuki.runners.acp import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.rights import Rights, Wish
from tasuki.runners.wire import Message, Refusal, text_in

PROGRAM = "gemini"
INSTALL = "Install Gemini CLI with `npm install -g @google/gemini-cli`, and run `gemini` once to log in."
_LOGINS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
VARIABLES = (
    *_LOGINS,
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_GENAI_*",
    "GOOGLE_*_BASE_URL",
    "GEMINI_MODEL",
    "GEMINI_CLI_HOME",
)
# It offers the board tools only in a folder that it trusts. An .env could send the key to another address.
LOADS = (".gemini/settings.json", ".gemini/.env", ".env")

_TOOLS = {
    Tool.READ: ["read_file", "read_many_files", "list_directory", "glob", "grep_search"],
    Tool.EDIT: ["write_file", "replace"],
    Tool.SHELL: ["run_shell_command"],
    Tool.WEB: ["web_fetch", "google_web_search"],
}


def login(env: Env) -> str:
    given = next((name for name in _LOGINS if env.get(name)), None)
    return "the one that its settings select" + (f", or else {given}" if given else "")


def run(turn: Turn, observer: Observer) -> Ending:
    (policy := turn.folder / "policy.toml").write_text(_policy(turn.rights), "utf-8")
    options = [
        ("admin-policy", policy),  # outranks the user's own rules
        ("approval-mode", "default"),
        ("allowed-mcp-server-names", "tasuki"),
        ("extensions", "none"),
        *(("include-directories", folder) for folder in turn.rights.readable),
        *[("model", turn.model)] * bool(turn.model),
    ]
    argv = [PROGRAM, "--acp", "--skip-trust", *(f"--{name}={value}" for name, value in options)]
    return _Gemini(turn, observer).run(argv, {**turn.env, "GEMINI_CLI_NO_RELAUNCH": "true"})


def _policy(rights: Rights) -> str:
    rules: list[Message] = [
        {"toolName": "*", "decision": "deny", "priority": 900},
        {"toolName": "mcp_*", "decision": "allow", "priority": 910},  # the board's is the only server
    ]
    for tool in rights.offered:
        rule = {"toolName": _TOOLS[tool], "decision": "allow" if rights.unasked(tool) else "ask_user", "priority": 910}
        # Without a pattern, it would pass the commands that it holds to be harmless.
        rules.append(rule | ({"argsPattern": "."} if tool is Tool.SHELL else {}))
    return "".join(
        "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items()) for rule in rules
    )


class _Gemini(Session):
    vendor = Vendor("Gemini CLI", "Run `gemini` to log in, or correct GEMINI_API_KEY")

    def opened(self, peer: object, session: Message) -> None:
        self.model = self.model or session["models"]["currentModelId"]

    def failure(self, refusal: Refusal) -> Ending:
        if refusal.code == 400 and re.search("API_KEY_INVALID|API key not valid", str(refusal)):
            refusal.code = 401
        return super().failure(refusal)

    def wishes(self, call: Message) -> list[Wish]:
        """A fetch is asked for in prose, which may name several addresses."""
        if not call["toolCallId"].startswith(tuple(_TOOLS[Tool.WEB])):
            return super().wishes(call)
        addresses = re.findall(r"""https?://[^\s"')]+""", call["title"]) if call.get("kind") == "fetch" else []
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
            spent += prices.estimate(used["model"], fresh=read - kept, cache_read=kept, output=output)
        if models:
            self.observer.usage(spent)
