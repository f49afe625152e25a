"""Runs Codex's executor in Tasuki's sandbox.

The app server stays outside with the login, and has the executor run every command, apply every
patch and read every image. A shell of our own would not do, because patches do not pass through it.
"""

import hashlib
import os
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.messages import Message, Text
from tasuki.host.processes import Child
from tasuki.runners import restricted_mounts
from tasuki.runners.codex import settings
from tasuki.runners.codex.settings import PathLimits
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.protocol import Turn
from tasuki.sandbox.mounts import Mode, Mount
from tasuki.sandbox.network import relay

if TYPE_CHECKING:
    from tasuki.sandbox.box import Box

ENVIRONMENT = "tasuki"  # The app server knows the executor by this name.

_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"ws://127\.0\.0\.1:(\d+)")
_NO_SANDBOX_OF_ITS_OWN = {"type": "externalSandbox", "networkAccess": "enabled"}


@contextmanager
def connected(
    turn: Turn, box: "Box", app_server: Child, peer: Peer, limits: PathLimits
) -> Iterator[Child]:
    """Keep an executor running inside, and let the app server reach it through a port outside."""
    program = app_server.real_program("app-server")
    if not program:
        raise _not_started(Message("processes.not_installed", program="codex"))
    box.add_mounts([*_program_mounts(program, box), *_limit_mounts(limits, turn, box)])
    _ = box.shims  # New mounts have removed them, and the app server's `git` is one.

    token = os.urandom(32).hex()  # Any program of this machine can connect to that port.
    argv = [str(program), "exec-server", f"--listen=ws://{_LOOPBACK}:0"]
    argv += ["--ws-auth=capability-token", f"--ws-token-sha256={_sha256(token)}"]
    errors = turn.folder / "executor-stderr"

    with ExitStack() as stack:
        executor = stack.enter_context(
            turn.sandbox.converse(box.command(argv), Path("/"), box.own_variables, errors, grace=0)
        )
        inner_port = _announced_port(executor, errors)
        listener = socket.create_server((_LOOPBACK, 0))
        stack.callback(relay.stop, listener)
        relay.forward(listener, box.connector(inner_port))

        url = f"ws://{_LOOPBACK}:{listener.getsockname()[1]}"
        environment = {"environmentId": ENVIRONMENT}
        _call(peer, "environment/add", execServerUrl=url, authBearerToken=token, **environment)
        _call(peer, "environment/info", **environment)  # Only this waits for the connection.
        yield executor


def environments(turn: Turn) -> list[JsonObject]:
    return [{"environmentId": ENVIRONMENT, "cwd": str(turn.workspace)}]


def confine(peer: Peer, thread_id: str, turn: Turn) -> JsonObject:
    """Leave a thread no environment but the executor, and prove it. Return its turn's settings.

    A resumed thread gets this machine as a second one, and Codex ignores a parameter that it does
    not know. Its own sandbox stays on until the proof has passed.
    """
    chosen = environments(turn)
    _call(peer, "thread/settings/update", threadId=thread_id, environments=chosen)
    prove(peer, thread_id)
    return {"environments": chosen, "sandboxPolicy": _NO_SANDBOX_OF_ITS_OWN}


def prove(peer: Peer, thread_id: str) -> None:
    """Fail unless the executor is a thread's only environment. A subagent inherits its parent's."""
    thread = _call(peer, "thread/read", threadId=thread_id)["thread"]
    names = [environment["environmentId"] for environment in thread.get("environments") or []]
    if names != [ENVIRONMENT]:
        raise other_environment()


def other_environment() -> ProgramFailed:
    return _failure(Message("agent_sandboxes.other_environment"))


def _not_started(error: Text) -> ProgramFailed:
    return _failure(Message("agent_sandboxes.no_executor", error=error))


def _failure(reason: Message) -> ProgramFailed:
    return ProgramFailed("sandbox_proof.failed", agent="Codex", reason=reason)


def _call(peer: Peer, method: str, **params: object) -> JsonObject:
    try:
        return dict(peer.call(method, **params))
    except RpcError as error:
        raise _not_started(str(error)) from None


def _program_mounts(program: Path, box: "Box") -> list[Mount]:
    """Return what the sandbox must show as well, so that the program can run inside."""
    package = program.parent.parent
    if not (package / "codex-package.json").exists():  # A package also holds Codex's `rg`.
        package = program
    if box.view.can_read(package):
        return []
    return [Mount(package, Mode.READ)]


def _limit_mounts(limits: PathLimits, turn: Turn, box: "Box") -> list[Mount]:
    """Return the mounts for Codex's own limits, in which a path can be an exception to another."""
    rules = settings.as_rules(limits)
    mounts = restricted_mounts.mounts_for(rules, turn.workspace, box.view)
    limited = {mount.path for mount in mounts}
    for name, access in limits.items():
        path = Path(name)
        if access == "write" and box.view.can_write(path) and not limited.isdisjoint(path.parents):
            mounts.append(Mount(path, Mode.WRITE))
    return mounts


def _announced_port(executor: Child, errors: Path) -> int:
    for line in executor.lines():
        address = _ADDRESS.search(line or "")
        if address:
            return int(address[1])
    raise _not_started(errors.read_text("utf-8", errors="replace").strip())


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
