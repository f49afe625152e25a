"""Runs the user's gh."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.host.environment import Env
from tasuki.sandbox.commands import UNCONFINED, Purpose

_PATIENCE = 120  # seconds for one call
_EMPTY = "GitHub's reply was empty, or not what its API sends. Try again."


@immutable
class Gh:
    folder: Path = Path("/")
    env: Env | None = None
    host: str | None = None  # by default gh's own

    def __call__(self, *args: str, stdin: str = "") -> str:
        env = {**(self.env or os.environ), "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
        env = {
            name: value
            for name, value in env.items()
            if name not in ("GH_FORCE_TTY", "CLICOLOR_FORCE")
        }
        done = UNCONFINED.capture(
            Purpose.GH, ["gh", *args], self.folder, env, stdin=stdin.encode(), timeout=_PATIENCE
        )
        said = done.stderr.decode(errors="replace").strip()
        if done.returncode == 4 or (done.returncode and "HTTP 401" in said):  # `gh help exit-codes`
            raise ProgramFailed("gh is not logged in. Run `gh auth login`, then try again.")
        if done.returncode and "rate limit" in said.lower():
            raise ProgramFailed(
                "GitHub's rate limit is reached. Try again later; `gh api rate_limit` says when."
            )
        if done.returncode and said == "unexpected end of JSON input":
            raise ProgramFailed(_EMPTY)
        if done.returncode:
            raise ProgramFailed(f"`gh {' '.join(args[:2])}` failed:\n{said}")
        return done.stdout.decode(errors="replace").strip()

    def api(self, *args: str) -> str:
        if self.host and self.host != (self.env or os.environ).get("GH_HOST", "github.com"):
            self._require_login()
        return self("api", *args, *([f"--hostname={self.host}"] if self.host else []))

    def query(self, query: str, **variables: str | int | None) -> Any:
        """Text goes as a raw field: of any other, gh would read a file if it began with @."""
        given = {
            name: value
            for name, value in {"query": query, **variables}.items()
            if value is not None
        }
        flags = (
            f"--{'raw-' * isinstance(value, str)}field={name}={value}"
            for name, value in given.items()
        )
        reply = self.api("graphql", *flags)
        with suppress(ValueError, AttributeError):
            if data := json.loads(reply).get("data"):
                return data
        raise ProgramFailed(_EMPTY)

    def _require_login(self) -> None:
        """gh would send an enterprise token to whichever host an address names."""
        env = {
            name: value
            for name, value in (self.env or os.environ).items()
            if "ENTERPRISE_TOKEN" not in name
        }
        try:
            Gh(self.folder, env)("auth", "token", f"--hostname={self.host}")
        except ProgramFailed:
            raise ProgramFailed(
                f"gh is not logged in to {self.host}. Run `gh auth login`, or set GH_HOST."
            ) from None
