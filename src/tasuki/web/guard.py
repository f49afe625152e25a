"""Stands before every route: the host, the origin, the token, the size, and the headers that confine a page."""

import re
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tasuki.web import rendering
from tasuki.web.tokens import Tokens

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_COOKIE_LASTS = 90 * 86400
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
        received = 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > self._largest:
                raise HTTPException(413, f"A request can have {self._largest:,} bytes (limits.attachment).")
            return message

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(Request(scope)) or self._app)(scope, bounded, confined)

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if _name(host) not in (*_LOOPBACK, *self._proxies):
            return problem(403, "host", "That is not this gateway's host. For a proxy, see `tasuki serve --help`.")
        if origin is not None and (other := origin.partition("://")[2]) != host and other not in self._proxies:
            return problem(403, "origin", "Only the board's own pages may call it.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return None if self._tokens.is_token(token.strip()) else _locked(request)
        name = f"tasuki-{request.scope['server'][1]}"  # a browser keeps one set of cookies for all ports
        if "token" in request.query_params and request.method == "GET":
            cookie = self._tokens.cookie_for(request.query_params["token"])
            if cookie or self._tokens.is_cookie(request.cookies.get(name, "")):
                return _let_in(request, name, cookie or request.cookies[name])
        if not self._tokens.is_cookie(request.cookies.get(name, "")):
            return _locked(request)
        if origin is None and request.method not in ("GET", "HEAD"):
            return problem(403, "origin", "A script sends the token as `Authorization: Bearer`, not the cookie.")
        return None


def _name(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _let_in(request: Request, name: str, cookie: str) -> Response:
    """To the same address without the token, which so stays out of the history."""
    rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")) + f"?{rest}" * bool(rest), 303)
    response.set_cookie(name, cookie, _COOKIE_LASTS, httponly=True, samesite="strict")
    return response


def _locked(request: Request) -> Response:
    if request.scope["path"].startswith("/api"):
        response: Response = problem(401, "token", "Send the token that `tasuki serve` printed, as a Bearer token.")
    else:
        response = HTMLResponse(rendering.render(request, "locked.html"), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
