"""The line from inside a run to its worker."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Refused, RunEnded, TasukiError
from tasuki.host import sockets

SOCKET = "TASUKI_SOCKET"
INSIDE = "TASUKI_INSIDE"  # the folder of the board whose run this is
DESCRIBE, NEWS = "describe", "news"


def call(name: str, **arguments: Any) -> Any:
    return send(name, arguments)


def send(name: str, arguments: Any) -> Any:
    if not (path := os.environ.get(SOCKET)):
        raise Refused("Checks, set-up commands and git hooks cannot use the board that runs them.")
    try:
        reply = sockets.call(Path(path), {"name": name, "arguments": arguments})
    except (OSError, ValueError):
        raise RunEnded(
            f"Run {os.environ.get('TASUKI_RUN')} has ended, or its worker is gone."
        ) from None
    if "code" in reply:
        error = TasukiError(reply["message"])
        error.code = reply["code"]
        raise error
    return reply["result"]


def require_own(task: int | None) -> None:
    if task is not None and str(task) != (own := os.environ.get("TASUKI_TASK")):
        raise Refused(f"This run belongs to #{own}, so it cannot do that to #{task}.")


def serve(path: Path, handle: Callable[[str, Any], Any]) -> None:
    def reply(request: Any) -> Any:
        try:
            return {"result": handle(request["name"], request["arguments"])}
        except TasukiError as error:
            return {"code": error.code, "message": str(error)}
        except Exception as error:  # the run must keep its line, whatever one call does
            return {"code": TasukiError.code, "message": f"{type(error).__name__}: {error}"}

    sockets.serve(path, reply)
