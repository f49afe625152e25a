"""Pushing a branch and opening its pull request, with the user's git and gh."""

import json
import re

from tasuki.domain.errors import Refused
from tasuki.domain.immutable import immutable
from tasuki.git.command import Git
from tasuki.github.gh import Gh

_LONGEST_TITLE = 256  # GitHub's


@immutable
class Proposal:
    git: Git
    commit: str
    branch: str
    remote: str
    into: str  # the remote that it is proposed to
    base: str | None  # None leaves it to GitHub: the default branch
    base_ref: str | None  # the base as this repository last saw it
    fork_owner: str | None

    def existing(self) -> str | None:
        """The address of the branch's open pull request. Asking also shows whether gh can work at all."""
        wanted = ("--head", self.branch, "--state", "open", "--json", "url,headRepositoryOwner")
        for found in json.loads(self._gh("pr", "list", *wanted) or "[]"):
            owner = (found.get("headRepositoryOwner") or {}).get("login", "")
            if not self.fork_owner or owner.lower() == self.fork_owner.lower():
                return str(found["url"])
        return None

    def commits(self) -> list[str]:
        """Those that the pull request would hold, as far as is known without fetching."""
        return (
            self.git("log", "--format=%h %s", f"{self.base_ref}..{self.commit}").splitlines()
            if self.base_ref
            else []
        )

    def open(self, title: str, body: str, git_options: list[str]) -> str:
        """Safe to repeat. The push is never forced."""
        self.git(
            *git_options, "push", "--quiet", self.remote, f"{self.commit}:refs/heads/{self.branch}"
        )
        if url := self.existing():
            return url
        head = f"{self.fork_owner}:{self.branch}" if self.fork_owner else self.branch
        options = [
            f"--head={head}",
            f"--title={title[:_LONGEST_TITLE]}",
            *([f"--base={self.base}"] if self.base else []),
        ]
        return self._gh("pr", "create", *options, "--body-file=-", stdin=body).rpartition("\n")[2]

    def closing(self, issue: str) -> str:
        """The words that make merging it close the issue at this address."""
        *_, owner, name, _, number = issue.split("/")
        own = re.search(
            rf"[/:]{re.escape(f'{owner}/{name}')}(\.git)?/?$",
            self.git("config", f"remote.{self.into}.url"),
            re.I,
        )
        return f"Closes {'' if own else f'{owner}/{name}'}#{number}"

    @property
    def _gh(self) -> Gh:
        return Gh(self.git.folder, self.git.base_env)


def push_remote(git: Git) -> str:
    remotes = git("remote").split()
    if not remotes:
        raise Refused(
            "The repository has no remote to push to. Add one with `git remote add origin URL`, then try again."
        )
    choices = [
        git.maybe("config", "remote.pushDefault"),
        "origin",
        remotes[0] if len(remotes) == 1 else None,
    ]
    if remote := next((choice for choice in choices if choice in remotes), None):
        return remote
    raise Refused(
        f"Which of {', '.join(remotes)} is to be pushed to? Set it with `git config remote.pushDefault NAME`."
    )


def propose(
    git: Git, commit: str, branch: str, target: str | None, *, more_to_commit: bool = False
) -> Proposal:
    """Into the `target` branch, if the remote has it. Pushing to another than gh prefers is a fork."""
    remote, remotes = push_remote(git), git("remote").split()
    into = next((name for name in ("upstream", "github", "origin") if name in remotes), remote)
    base = target if target and git.commit_at(f"refs/remotes/{into}/{target}") else None
    owner = (
        re.search(r"([^/:]+)/[^/]+/?$", git("config", f"remote.{remote}.url"))
        if into != remote
        else None
    )
    base_ref = git.commit_at(f"refs/remotes/{into}/{base or 'HEAD'}")
    if base_ref and not more_to_commit and git.contains(base_ref, commit):
        raise Refused(f"There is nothing to propose: {into} already has all these commits.")
    return Proposal(git, commit, branch, remote, into, base, base_ref, owner[1] if owner else None)
