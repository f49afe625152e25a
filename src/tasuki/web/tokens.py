"""The gateway's secrets. Only digests are stored, so no file holds one that a run could read."""

import hashlib
import os
import secrets
from pathlib import Path

from tasuki.host import folders


class Tokens:
    def __init__(self, home: Path) -> None:
        folders.make_private(home)
        self._record = home / "tokens"
        self._tickets: dict[str, str] = {}

    def issue(self) -> str:
        """Earlier ones go on working, so that a restart locks out no open page and no script."""
        token = secrets.token_hex(24)
        with os.fdopen(
            os.open(self._record, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w"
        ) as record:
            record.write(f"{_digest(token)}\n")
        return token

    def revoke_all(self) -> None:
        self._record.unlink(missing_ok=True)

    def ticket(self, token: str) -> str:
        """Return a stand-in for the token that works once, for a browser's command line and history."""
        ticket = secrets.token_hex(24)
        self._tickets[ticket] = token
        return ticket

    def redeem(self, given: str) -> str | None:
        """Return the valid token that a token or a ticket stands for."""
        token = self._tickets.pop(given, given)
        return token if self.is_valid(token) else None

    def is_valid(self, token: str) -> bool:
        """Read the record each time, because another process may have revoked the token."""
        try:
            return _digest(token) in self._record.read_text().split()
        except FileNotFoundError:
            return False


def _digest(token: str) -> str:
    """Hash twice, as in the records that are already stored."""
    once = hashlib.sha256(token.encode(errors="replace")).hexdigest()
    return hashlib.sha256(once.encode()).hexdigest()
