"""The application, and the thread that serves it on loopback."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.routing import compile_path
from starlette.staticfiles import StaticFiles

from tasuki.domain import errors
from tasuki.domain.text import plain
from tasuki.web import language, pages, rendering, task_pages
from tasuki.web.api import boards, bulk, history, profiles, schedules, tasks
from tasuki.web.api.bodies import Problem
from tasuki.web.auth import Guard, problem
from tasuki.web.dependencies import Gateway
from tasuki.web.tokens import Tokens

_STATUSES = {
    errors.NotFound: 404,
    errors.Invalid: 400,
    errors.OverLimit: 413,
    errors.StorageError: 503,
}


def application(gateway: Gateway, tokens: Tokens, proxies: Sequence[str] = ()) -> FastAPI:
    app = FastAPI(
        title="Tasuki",
        version=version("tasuki"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    failures: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Problem, "description": "Refused"}
    }
    for module in (tasks, bulk, history, profiles, schedules, boards):
        app.include_router(module.router, prefix="/api", responses=failures)
    app.include_router(pages.router, include_in_schema=False)
    app.include_router(task_pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in (errors.TasukiError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    bearer = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["components"]["securitySchemes"], app.openapi()["security"] = (
        bearer,
        [{"token": []}],
    )
    limits = gateway.board.limits
    app.add_middleware(
        Guard, tokens=tokens, proxies=proxies, largest=max(limits.attachment, 8 * limits.text)
    )
    return app


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    quiet: dict[str, Any] = {
        "log_level": "error",
        "access_log": False,
        "server_header": False,
    }  # an address may hold the token
    plain_http: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False}
    server = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=3, **quiet, **plain_http))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        app.state.gateway.close()
        thread.join(5)


def _explain(request: Request, error: Exception) -> Response:
    """The one place where an error becomes a status."""
    match error:
        case errors.TasukiError():
            status = next(
                (status for kind, status in _STATUSES.items() if isinstance(error, kind)), 409
            )
            code, message = error.code, language.translate(language.of(request), error.message)
        case RequestValidationError():
            faults = (
                f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}."
                for fault in error.errors()
            )
            status, code, message = 422, "invalid", " ".join(faults)[:2000]
        case HTTPException():
            status, code, message = error.status_code, "http", error.detail
        case _:
            status, code, message = 409, "refused", str(error)
    if not request.scope["path"].startswith("/api"):
        board = request.query_params.get("board")
        return HTMLResponse(
            rendering.render(
                request,
                "problem.html",
                message=message,
                board=board if board in request.app.state.gateway.names() else None,
            ),
            status,
        )
    response = problem(status, code, plain(message))
    if status == 405:  # the router names only the methods of the first route that fits
        paths = request.app.openapi()["paths"].items()
        known = [
            method
            for path, item in paths
            if compile_path(path)[0].match(request.url.path)
            for method in item
        ]
        response.headers["Allow"] = ", ".join(known).upper()
    return response
