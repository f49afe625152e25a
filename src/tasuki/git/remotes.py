"""Saved files on their way between hosts, through the remote that the user has named. Only refs/tasuki/ is written."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from tasuki.domain.errors import Invalid
from tasuki.git import task_branches
from tasuki.git.command import Git
from tasuki.host.folders import expanded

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
    _push(checkout, url, f"+{commit}:{_STARTS}/{board}/{commit}")


def send(git: Git, url: str, commit: str, board: str, workspace: int, host: str) -> None:
    """Each host has its own ref, so one that was cut off and comes back overwrites nobody's work."""
    _push(git, url, f"+{commit}:refs/tasuki/sent/{board}/{workspace}/{host}")


def withdraw(git: Git, url: str, board: str, workspace: int) -> None:
    """Delete what every host has sent of a workspace."""
    _delete(git, url, _refs_under(git, url, f"refs/tasuki/sent/{board}/{workspace}"))


def withdraw_starts(git: Git, url: str, board: str, needed: Callable[[], Collection[str]]) -> None:
    """Delete the commits that tasks started from, apart from those that are still `needed`."""
    offered = _refs_under(git, url, f"{_STARTS}/{board}")
    commits = needed()  # This comes second, so that it knows of every task whose start was listed.
    _delete(git, url, [ref for ref in offered if ref.rpartition("/")[2] not in commits])


def fetch(git: Git, url: str, board: str) -> None:
    places = (f"+{place}/*:{place}/*" for place in (_STARTS, f"refs/tasuki/sent/{board}"))
    replace(git, timeout=_PATIENCE)(
        "fetch",
        "--quiet",
        "--prune",
        "--no-prune-tags",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--",
        url,
        *places,
    )


def _refs_under(git: Git, url: str, prefix: str) -> list[str]:
    listed = replace(git, timeout=_PATIENCE)("ls-remote", "--refs", "--", url, f"{prefix}/*")
    return [line.partition("\t")[2] for line in listed.splitlines()]


def _delete(git: Git, url: str, refs: list[str]) -> None:
    """Delete refs from the remote, and the copies that were fetched here."""
    for ref in refs:
        task_branches.delete_ref(git, ref)
    if refs:
        _push(git, url, *(f":{ref}" for ref in refs))


def _push(git: Git, url: str, *refspecs: str) -> None:
    only_this = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
    replace(git, timeout=_PATIENCE)("push", "--quiet", *only_this, "--", url, *refspecs)
