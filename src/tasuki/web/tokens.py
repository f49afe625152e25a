"""Issues and checks the gateway's tokens.

Only their digests are stored, so no file holds a token that a run could read.
"""

import hashlib
import os
import secrets
from pathlib import Path

from tasuki.host import folders

_SECRET_BYTES = 24


class Tokens:
    """The tokens of one home, and the tickets that this process has issued for them."""

    def __init__(self, home: Path) -> None:
        folders.make_private(home)
        self._digests_path = home / "tokens"
        self._tickets: dict[str, str] = {}

    def issue(self) -> str:
        """Return a new token. Earlier ones stay valid, so a restart locks out no page or script."""
        token = secrets.token_hex(_SECRET_BYTES)
        descriptor = os.open(self._digests_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with os.fdopen(descriptor, "w") as file:
            file.write(f"{_digest(token)}\n")
        return token

    def revoke_all(self) -> None:
        self._digests_path.unlink(missing_ok=True)

    def issue_ticket(self, token: str) -> str:
        """Return a ticket, which stands for the token and works once.

        It goes where the token must not: into a browser's command line and history.
        """
        ticket = secrets.token_hex(_SECRET_BYTES)
        self._tickets[ticket] = token
        return ticket

    def redeem(self, credential: str) -> str | None:
        """Return the valid token that a token or a ticket stands for."""
        token = self._tickets.pop(credential, credential)
        if self.is_valid(token):
            return token
        return None

    def is_valid(self, token: str) -> bool:
        """Read the file each time, because another process may have revoked the token."""
        try:
            return _digest(token) in self._digests_path.read_text().split()
        except FileNotFoundError:
            return False


def _digest(token: str) -> str:
    """Hash twice, to match the digests that are already stored."""
    once = hashlib.sha256(token.encode(errors="replace")).hexdigest()
    return hashlib.sha256(once.encode()).hexdigest()
