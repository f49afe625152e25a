"""Follows one turn of OpenCode.

OpenCode does not say over ACP what it spends or why it waits. It tells that only on the HTTP port
that it opens as well.
"""

import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Usage
from tasuki.runners import prices
from tasuki.runners.acp_session import Session
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject, Peer, RpcError
from tasuki.runners.opencode_permissions import Permissions
from tasuki.runners.opencode_port import Port
from tasuki.runners.opencode_sandbox import OpenCodeSandbox
from tasuki.runners.protocol import Observer, Turn
from tasuki.runners.restrictions import table

_POLL_SECONDS = 1
# OpenCode's own back-off is shorter than this, so a longer wait is one that the provider named.
_LONGEST_BACKOFF_MS = 60_000


class OpenCodeSession(Session):
    vendor = Vendor("OpenCode", Message("agent_errors.log_in_to_opencode"))

    def __init__(
        self,
        turn: Turn,
        observer: Observer,
        port: Port,
        permissions: Permissions,
        confinement: OpenCodeSandbox | None,
    ) -> None:
        super().__init__(turn, observer)
        self.until_open = ExitStack()  # This is closed as soon as the session is open.
        self._port = port
        self._permissions = permissions
        self._confinement = confinement
        self._before_turn: JsonObject | None = None  # This is the session without this turn.
        self._polled_at = 0.0
        self._reset_at: int | None = None

    def on_open(self, peer: Peer, session: JsonObject) -> None:
        self.until_open.close()
        if self._confinement:
            self._confinement.prove(self._port)
            self._confinement.keep_settings(self._port)
        super().on_open(peer, session)
        self._before_turn = self._port.get(f"/session/{self.id}")

    def poll(self) -> None:
        """Report the cost, and end the turn if OpenCode has begun a long wait for its quota."""
        if self._before_turn is None or time.monotonic() < self._polled_at + _POLL_SECONDS:
            return
        self._polled_at = time.monotonic()
        self._report_cost()
        if self._confinement:
            self._confinement.keep_settings(self._port)

        status = self._port.get("/session/status").get(self.id, {})
        latest_own_retry = time.time() * 1000 + _LONGEST_BACKOFF_MS
        if status.get("type") == "retry" and status["next"] > latest_own_retry:
            self._reset_at = int(status["next"])
            raise RpcError({"code": HTTPStatus.TOO_MANY_REQUESTS, "message": status["message"]})

    def failure(self, error: RpcError) -> Ending:
        self._report_cost()
        if self._reset_at:
            return self.vendor.failure(HTTPStatus.TOO_MANY_REQUESTS, str(error), self._reset_at)

        match table(self._latest_message(), "info", "error"):
            case {"name": "ProviderAuthError"}:
                error.code = HTTPStatus.UNAUTHORIZED
            case {"data": {"statusCode": int(status)}}:
                error.code = status
            case {"data": {"isRetryable": True}}:
                error.code = HTTPStatus.SERVICE_UNAVAILABLE
        return super().failure(error)

    def permits(self, call: JsonObject, announced: JsonObject) -> bool:
        kind = announced.get("kind", "")
        return self._permissions.permits(call, kind, partial(self._arguments_of, call))

    def pass_on_note(self, call: JsonObject, note: str) -> None:
        """Refuse the call on the port, where a refusal can carry a message."""
        for request in self._port.get("/permission"):
            if table(request, "tool").get("callID") == call["toolCallId"]:
                reply = {"reply": "reject", "message": note}
                self._port.request("POST", f"/permission/{request['id']}/reply", reply)
                return
        super().pass_on_note(call, note)  # The port does not list the request of a search.

    def on_usage(self, update: JsonObject) -> None:
        """Ignore the update, because `poll` reads the full figures."""

    def on_result(self, result: JsonObject) -> None:
        self._report_cost()

    def _arguments_of(self, call: JsonObject) -> JsonObject:
        """Return the arguments of a call, of which a request for permission holds only a part."""
        for part in self._latest_message().get("parts") or []:
            if part.get("callID") == call["toolCallId"]:
                return table(part, "state", "input")
        return {}

    def _report_cost(self) -> None:
        """Report what the session has used since this turn began."""
        if self._before_turn is None:
            return
        session = self._port.get(f"/session/{self.id}")
        if "tokens" not in session:
            return

        earlier = _token_counts(self._before_turn)
        tokens = {kind: amount - earlier[kind] for kind, amount in _token_counts(session).items()}
        spent = Usage()
        if any(tokens.values()):
            model_without_provider = self.model.partition("/")[2]
            spent = prices.estimate(model_without_provider, **tokens)
        cost = session["cost"] - self._before_turn.get("cost", 0)
        if cost > 0:
            spent = replace(spent, cost_usd=cost, estimated=False)

        if spent != self.spent:
            self.spent = spent
            self.observer.usage(spent)

    def _latest_message(self) -> JsonObject:
        match self._port.get(f"/session/{self.id}/message?limit=1"):
            case [dict(message)]:
                return message
        return {}


def _token_counts(session: JsonObject) -> dict[str, int]:
    """Return a session's tokens under the names that `prices.estimate` takes."""
    tokens = session.get("tokens", {})
    cache = tokens.get("cache", {})
    return {
        "fresh": tokens.get("input", 0),
        "cache_read": cache.get("read", 0),
        "cache_write": cache.get("write", 0),
        "output": tokens.get("output", 0) + tokens.get("reasoning", 0),
    }
