"""The worker's connection to an MCP server, with the SDK's own server at the other end of HTTP."""

import json
import os
import socket
import sys
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from support.files import write
from support.paths import ROOT
from support.waiting import wait_until

from tasuki.config.mcp_sources import Definition
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.mcp_settings import ServerSettings
from tasuki.mcp_servers.link import Link
from tasuki.mcp_servers.placement import Launch
from tasuki.mcp_servers.values import Values

pytestmark = pytest.mark.sqlite

TOKEN = "dummy-token-of-the-login"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    return tmp_path


@contextmanager
def serving(kind):
    """Yield the address of a server that wants TOKEN, or only the handshake-free protocol."""
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("remote", log_level="CRITICAL")
    server.tool(name="whoami")(lambda: f"You have {TOKEN}.")
    app = server.sse_app(sse_path="/mcp") if kind == "sse" else server.streamable_http_app()

    async def guarded(scope, receive, send):
        headers = dict(scope.get("headers", []))
        status, body = 0, b""
        if kind == "no handshake" and not headers.get(b"mcp-protocol-version"):
            # It follows the specification of 2026-07-28, under "UnsupportedProtocolVersionError".
            error = {"code": -32022, "message": "Unsupported protocol version"}
            status, body = 400, json.dumps({"jsonrpc": "2.0", "id": 1, "error": error}).encode()
        if headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            status, body = 401, b""
        if not status or scope["type"] != "http":
            return await app(scope, receive, send)
        kind_of_body = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": status, "headers": kind_of_body})
        return await send({"type": "http.response.body", "body": body})

    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=0)
        runner = uvicorn.Server(config)
        thread = threading.Thread(target=runner.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            runner.should_exit = True
            thread.join()


@contextmanager
def link_to(home, launch=None, **settings):
    definition = Definition("demo", home / "config.toml", settings=ServerSettings(**settings))
    link = Link(Values(definition, {}, []), launch, home / "stderr")
    try:
        yield link
    finally:
        for closing in link.close():
            wait_until(closing.done)


def call(link, tool, on_tick=object, **options):
    return link.request("tools/call", {"name": tool}, on_tick, **options)["content"][0]["text"]


@pytest.mark.parametrize("kind", ["http", "sse", "no handshake"])
def test_an_address_is_reached_in_whichever_way_it_speaks(home, kind):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with serving(kind) as url, link_to(home, url=url, headers=headers) as link:
        assert call(link, "whoami") == "You have [secret]."
        assert link.introduction["serverInfo"]["name"] == "remote"


def logins_of_agents(url, expires_at):
    """Return each agent's file of OAuth logins, with the keys that its own code writes."""
    claude = {"serverUrl": url, "accessToken": TOKEN, "expiresAt": expires_at * 1000}
    codex = {"server_url": url, "access_token": TOKEN, "expires_at": expires_at * 1000}
    gemini = {"accessToken": TOKEN, "expiresAt": expires_at * 1000}
    opencode = {"accessToken": TOKEN, "expiresAt": expires_at}
    return {
        ".claude/.credentials.json": {"mcpOAuth": {"demo|1": claude}},
        ".codex/.credentials.json": {"demo|1": codex},
        ".gemini/mcp-oauth-tokens.json": [{"mcpServerUrl": url, "token": gemini}],
        ".local/share/opencode/mcp-auth.json": {"demo": {"serverUrl": url, "tokens": opencode}},
    }


def test_an_agents_login_is_used_for_its_own_address_until_it_expires(home):
    with serving("http") as url:
        for name, valid in logins_of_agents(url, 2**33).items():
            write(home, {name: json.dumps(valid)})
            with link_to(home, url=url) as link:
                assert call(link, "whoami") == "You have [secret]."
            (home / name).unlink()

        for logins in (logins_of_agents(url, 1), logins_of_agents(f"{url}/other", 2**33)):
            write(home, {name: json.dumps(content) for name, content in logins.items()})
            with link_to(home, url=url) as link, pytest.raises(ProgramFailed, match="HTTP 401"):
                call(link, "whoami")


def test_an_address_that_nobody_serves_says_so(home):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"
        with link_to(home, url=url) as link, pytest.raises(ProgramFailed, match="cannot be reach"):
            call(link, "whoami")


def notes_server(home, *args):
    return Launch([sys.executable, str(ROOT / "tests/support/notes_server.py"), *args], home, {})


def test_a_cancellation_reaches_the_server(home):
    progress = []

    def cancel_after_progress():
        if progress:
            raise InterruptedError

    with link_to(home, notes_server(home)) as link:
        with pytest.raises(InterruptedError):
            call(link, "wait", cancel_after_progress, on_progress=progress.append)
        wait_until(lambda: json.loads(call(link, "get_note"))["cancelled"])


def test_a_silent_server_is_given_up(home):
    silent = notes_server(home, "--silent")
    with (
        link_to(home, silent, startup_timeout=0.1) as link,
        pytest.raises(ProgramFailed, match="did not answer"),
    ):
        call(link, "get_note")
