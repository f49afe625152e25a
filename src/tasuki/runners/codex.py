"""Runs Codex through its app server.

`codex exec` would not do: it cannot ask for permission, and it reports its cost only at the end.
"""

from http import HTTPStatus
from pathlib import Path

from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending
from tasuki.host.environment import Env, names
from tasuki.runners import codex_providers
from tasuki.runners.codex_thread import VENDOR, Thread
from tasuki.runners.jsonrpc import Disconnected, Peer, RpcError
from tasuki.runners.protocol import Observer, Turn

PROGRAM = "codex"
INSTALL = Message("runners.install_codex")
# CODEX_* is left out, because most of those describe the session that called Tasuki.
VARIABLES = names("""
    OPENAI_* OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT
    CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_HOME CODEX_CA_CERTIFICATE
    CODEX_OSS_BASE_URL CODEX_OSS_PORT
""")
LOADS: tuple[str, ...] = ()


def login(env: Env) -> Text:
    if env.get("CODEX_API_KEY"):
        return "CODEX_API_KEY"
    if env.get("OPENAI_API_KEY"):
        return Message("runners.login_stored_or_variable", variable="OPENAI_API_KEY")
    return Message("runners.login_stored")


def used_variables(env: Env, _model: str | None, _checkout: Path | None) -> list[str]:
    return [*VARIABLES, *codex_providers.provider_variables(env)]


def possible_variables(env: Env) -> list[str]:
    return codex_providers.provider_variables(env)


def run(turn: Turn, observer: Observer) -> Ending:
    """Run with CODEX_API_KEY, or else with the stored login, or else with OPENAI_API_KEY."""
    key = turn.env.get("CODEX_API_KEY")
    ending = _run_server(turn, observer, key)

    fallback_key = turn.env.get("OPENAI_API_KEY")
    if ending is None and not key and fallback_key:
        ending = _run_server(turn, observer, fallback_key)
    return ending or VENDOR.failure(HTTPStatus.UNAUTHORIZED, Message("agent_errors.no_login"))


def _run_server(turn: Turn, observer: Observer, key: str | None) -> Ending | None:
    """Start the server and do the turn. Return None if the server has no login.

    The server takes no key from the environment. It is given one, and keeps that in memory only.
    """
    argv = [PROGRAM, "app-server"]
    if key:
        argv += ["-c", 'cli_auth_credentials_store="ephemeral"']
    temporary_folder = turn.folder / "tmp"
    temporary_folder.mkdir(exist_ok=True)
    env = {**turn.env, "TMPDIR": str(temporary_folder)}

    thread = Thread(turn, observer, codex_providers.base_url(turn.env, key_is_from_env=bool(key)))
    with turn.sandbox.converse(argv, turn.workspace, env, turn.stderr) as child:
        peer = Peer(child, observer, thread.handle)
        try:
            if not _log_in(peer, key):
                return None
            return thread.run(peer)
        except Disconnected:
            return VENDOR.vanished(child.wait(), turn.complaint(), thread.last_message)
        except RpcError as error:
            return VENDOR.failure(None, str(error))


def _log_in(peer: Peer, key: str | None) -> bool:
    """Greet the server, and say whether it has the login that its provider needs."""
    client = {"name": "tasuki", "version": "1"}
    peer.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
    peer.notify("initialized")
    if key:
        peer.call("account/login/start", type="apiKey", apiKey=key)

    account = peer.call("account/read")
    return bool(account.get("account")) or not account.get("requiresOpenaiAuth")
