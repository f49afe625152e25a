"""Stands before every route: the host, the origin, the token, the size, and the headers that confine a page.

No cookie gives access, because a browser sends a host's cookies to all its ports. The page keeps the token in
the browser's storage, which belongs to one port, and sends it as a header (static/session.js).
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tasuki.web import rendering, request_bodies
from tasuki.web.tokens import Tokens

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_PAGE_TOKEN = "X-Tasuki-Token"  # The page leaves `Authorization` free for a proxy's own login.
# The locked page needs the scripts and styles, which are the same in every installation.
_PUBLIC = {f"/static/{file.name}" for file in (Path(__file__).parent / "static").iterdir()}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def problem(status: int, code: str, message: str) -> JSONResponse:
    return JSONResponse({"code": code, "message": message}, status)


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens, proxies: Sequence[str], largest: int) -> None:
        """`proxies` are further host names, of something that the user has put in front."""
        self._app, self._tokens, self._largest = app, tokens, largest
        self._proxies = [name.lower() for name in proxies]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers = Request(scope, receive), dict(_HEADERS)

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        refusal = self._foreign(request) or self._unauthorised(request, headers)
        if refusal:
            await request_bodies.discard(request)
            await refusal(scope, receive, confined)
            return
        with suppress(ClientDisconnect):
            body = await request_bodies.read(request, self._largest)
            if body is None:
                message = f"A request can have {self._largest:,} bytes (limits.attachment)."
                await problem(413, "over_limit", message)(scope, receive, confined)
            else:
                await self._app(scope, request_bodies.replaying(body, receive), confined)

    def _foreign(self, request: Request) -> Response | None:
        """Refuse a request that names another host, or comes from another site's page."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if _name(host) not in (*_LOOPBACK, *self._proxies):
            return problem(
                403,
                "host",
                "That is not this gateway's host. For a proxy, see `tasuki serve --help`.",
            )
        if origin is not None and origin.partition("://")[2] not in (host, *self._proxies):
            return problem(403, "origin", "Only the board's own pages may call it.")
        return None

    def _unauthorised(self, request: Request, reply_headers: dict[str, str]) -> Response | None:
        """Return the reply for a request that has no valid token in its headers."""
        if request.scope["path"] in _PUBLIC and request.method == "GET":
            return None
        given = _credential(request)
        token = self._tokens.redeem(given)
        if token:
            request.state.is_authorised = partial(self._tokens.is_valid, token)
            if token != given:
                reply_headers[_PAGE_TOKEN] = token
            return None
        if request.method == "GET" and not given:
            token = self._tokens.redeem(request.query_params.get("token", ""))
        return _let_in(request, self._tokens.ticket(token)) if token else _locked(request)


def _name(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _credential(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else ""
    return request.headers.get(_PAGE_TOKEN, bearer)


def _let_in(request: Request, ticket: str) -> Response:
    """Redirect to the same address with a ticket in place of the token, which so stays out of the history."""
    address = "/" + quote(request.scope["path"].lstrip("/"))
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    if rest:
        address += f"?{rest}"
    return RedirectResponse(f"{address}#ticket={ticket}", 303)


def _locked(request: Request) -> Response:
    """A browser gets a page without data, whose script asks again with the stored token."""
    if request.scope["path"].startswith("/api") and "text/html" not in request.headers.get(
        "accept", ""
    ):
        response: Response = problem(
            401, "token", "Send the token that `tasuki serve` printed, as a Bearer token."
        )
    else:
        response = HTMLResponse(rendering.render(request, "locked.html"), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
