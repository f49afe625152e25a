"""The gateway's secrets. Only digests are stored, so no file holds one that a run could read.

A cookie is the digest of its token, and the record is the digest of the cookie. So a cookie is no token.
"""

import hashlib
import os
import secrets
from pathlib import Path

from tasuki.host import folders


class Tokens:
    def __init__(self, home: Path) -> None:
        folders.make_private(home)
        self._record = home / "tokens"
        self._tickets: set[str] = set()

    def issue(self) -> str:
        """Earlier ones go on working, so that a restart locks out no open page and no script."""
        token = secrets.token_hex(24)
        with os.fdopen(os.open(self._record, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w") as record:
            record.write(f"{_digest(_digest(token))}\n")
        return token

    def revoke_all(self) -> None:
        self._record.unlink(missing_ok=True)

    def ticket(self) -> str:
        """Good for one visit. It is for a browser's command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_hex(24))
        return ticket

    def cookie_for(self, given: str) -> str | None:
        if given in self._tickets:
            self._tickets.remove(given)
            given = self.issue()
        return _digest(given) if self.is_token(given) else None

    def is_token(self, token: str) -> bool:
        return self.is_cookie(_digest(token))

    def is_cookie(self, cookie: str) -> bool:
        return self._record.exists() and _digest(cookie) in self._record.read_text().split()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
