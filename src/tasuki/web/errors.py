"""Turns an error into a status, with JSON for the API and a page for a browser."""

import json

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import compile_path

from tasuki.domain.errors import Invalid, NotFound, OverLimit, Refused, StorageError, TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.text import clip, plain
from tasuki.web import language, rendering

HANDLED = (TasukiError, OSError, RequestValidationError, HTTPException)

_STATUSES = {NotFound: 404, Invalid: 400, OverLimit: 413, StorageError: 503}
_REFUSED = 409
_METHOD_NOT_ALLOWED = 405

# A request can have any number of bad fields, with names of any length. The reply stays small.
_MAX_FIELDS = 20
_MAX_FIELD_TEXT = 200
_MAX_PARAM_BYTES = 2000


def is_for_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api"))


def json_error(request: Request, status: int, code: str, message: Message) -> JSONResponse:
    """Return an error as the API sends it. `code` is its broad class, such as "not_found"."""
    document = {
        "code": code,
        "message": plain(language.translate(language.of(request), message)),
        "reason": message.code,
        "params": _sendable_params(message),
    }
    return JSONResponse(document, status)


def handle(request: Request, error: Exception) -> Response:
    """Reply to a request whose route has raised one of `HANDLED`."""
    status, code, message = _classify(error)
    if not is_for_api(request):
        return _error_page(request, status, message)

    response = json_error(request, status, code, message)
    if status == _METHOD_NOT_ALLOWED:
        response.headers["Allow"] = ", ".join(_allowed_methods(request))
    return response


def _classify(error: Exception) -> tuple[int, str, Message]:
    match error:
        case TasukiError():
            return _status_of(error), error.code, error.message
        case RequestValidationError():
            return 422, Invalid.code, _describe_bad_fields(error)
        case HTTPException():
            return error.status_code, "http", Message("web.http_error", problem=error.detail)
        case _:
            return _REFUSED, Refused.code, Message("web.system_error", problem=str(error))


def _status_of(error: TasukiError) -> int:
    for error_class, status in _STATUSES.items():
        if isinstance(error, error_class):
            return status
    return _REFUSED


def _describe_bad_fields(error: RequestValidationError) -> Message:
    problems = []
    for detail in error.errors()[:_MAX_FIELDS]:
        # A location begins with the part of the request, such as "query" or "body".
        field = ".".join(str(name) for name in detail["loc"][1:]) or "body"
        problem = detail["msg"][:_MAX_FIELD_TEXT]
        problems.append(
            Message("web.invalid_field", field=field[:_MAX_FIELD_TEXT], problem=problem)
        )
    return Message("web.invalid_request", problems=problems)


def _sendable_params(message: Message) -> object:
    """A parameter may repeat bad input that JSON cannot hold, such as a lone surrogate or NaN."""
    shortened = message.with_texts(lambda text: clip(plain(text), _MAX_PARAM_BYTES))
    params = shortened.to_json()["params"]
    return json.loads(json.dumps(params), parse_constant=str)


def _error_page(request: Request, status: int, message: Message) -> HTMLResponse:
    board_name = request.query_params.get("board")
    if board_name not in request.app.state.gateway.names():
        board_name = None  # The page's link back must lead to a board that exists.
    text = language.translate(language.of(request), message)
    html = rendering.render(request, "problem.html", message=text, board_name=board_name)
    return HTMLResponse(html, status)


def _allowed_methods(request: Request) -> list[str]:
    """List the methods of all routes that fit the path. The router names only the first one's."""
    methods = []
    for path, operations in request.app.openapi()["paths"].items():
        pattern, _, _ = compile_path(path)
        if pattern.match(request.url.path):
            methods += [method.upper() for method in operations]
    return methods
