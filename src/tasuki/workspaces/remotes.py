"""Saved files on their way between hosts, through the remote that the user has named. Only refs/tasuki/ is written."""

import re
from dataclasses import replace

from tasuki.domain.errors import Invalid
from tasuki.host.folders import expanded
from tasuki.host.git import Git

_STARTS = "refs/tasuki/starts"
_PATIENCE = 300


def named(checkout: Git) -> str | None:
    """From git's own settings: a repository's files must not be able to say where its code is sent."""
    if not (name := checkout.maybe("config", "tasuki.remote")):
        return None
    url = checkout.maybe("remote", "get-url", "--push", "--", name) or name
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", url):
        raise Invalid(
            "The address that tasuki.remote names holds a login, which would be stored on the board. "
            "Leave that to a credential helper."
        )
    return url if ":" in url else str((checkout.folder / expanded(url)).resolve())


def offer_start(checkout: Git, url: str, commit: str, board: str) -> None:
    _push(checkout, url, commit, f"{_STARTS}/{board}/{commit}")


def send(git: Git, url: str, commit: str, board: str, workspace: int, host: str) -> None:
    """Each host has its own ref, so one that was cut off and comes back overwrites nobody's work."""
    _push(git, url, commit, f"refs/tasuki/sent/{board}/{workspace}/{host}")


def fetch(git: Git, url: str, board: str) -> None:
    places = (f"+{place}/*:{place}/*" for place in (_STARTS, f"refs/tasuki/sent/{board}"))
    replace(git, patience=_PATIENCE)(
        "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", url, *places
    )


def _push(git: Git, url: str, commit: str, ref: str) -> None:
    only_this = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
    replace(git, patience=_PATIENCE)("push", "--quiet", *only_this, "--", url, f"+{commit}:{ref}")
