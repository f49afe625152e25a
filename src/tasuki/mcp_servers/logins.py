"""Finds the OAuth login that one of the user's agents holds for a remote server.

Tasuki only reads the access token. Renewing it would make the agent's own copy invalid.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.host import input_files, vendors

# It has the server's address, the token, and its end in milliseconds since 1970 if it has one.
_Login = tuple[Any, Any, Any]


def access_token(url: str) -> str | None:
    """Return a token that was given for exactly this address, and has not expired."""
    now = time.time() * 1000
    for logins in (_of_claude, _of_codex, _of_gemini, _of_opencode):
        # The files are those programs' own, so they may be missing or have another form.
        with suppress(OSError, Invalid, ValueError, LookupError, TypeError, AttributeError):
            for address, token, expires_at in logins():
                if address == url and token and (not expires_at or expires_at > now):
                    return str(token)
    return None


def _of_claude() -> Iterator[_Login]:
    for login in _read(vendors.user_folder("claude") / ".credentials.json")["mcpOAuth"].values():
        yield login.get("serverUrl"), login.get("accessToken"), login.get("expiresAt")


def _of_codex() -> Iterator[_Login]:
    for login in _read(vendors.user_folder("codex") / ".credentials.json").values():
        yield login.get("server_url"), login.get("access_token"), login.get("expires_at")


def _of_gemini() -> Iterator[_Login]:
    for login in _read(vendors.user_folder("gemini") / "mcp-oauth-tokens.json"):
        token = login["token"]
        yield login.get("mcpServerUrl"), token.get("accessToken"), token.get("expiresAt")


def _of_opencode() -> Iterator[_Login]:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    for login in _read(Path(data, "opencode", "mcp-auth.json")).values():
        token = login.get("tokens", {})
        yield login.get("serverUrl"), token.get("accessToken"), token.get("expiresAt", 0) * 1000


def _read(path: Path) -> Any:
    return json.loads(input_files.read_text(path))
