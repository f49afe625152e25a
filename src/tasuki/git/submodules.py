"""Finds and updates a working tree's submodules.

A run can put a repository with settings of its own in a submodule's place, and can change the
addresses in .gitmodules. So for a workspace that has a sandbox, git outside relies on neither.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tasuki.git import snapshots
from tasuki.git.command import SUBMODULE_MODE, Git

_FILE = ".gitmodules"


def checked_out(git: Git) -> Iterator[Git]:
    """Yield a git for each submodule that git itself has checked out, at any depth."""
    if not git.git_path("modules").is_dir():
        return
    for name in _names(git):
        if _is_genuine(git, name):
            inner = replace(git, folder=git.folder / name, extra_env={})
            yield inner
            yield from checked_out(inner)


def update(git: Git, trusted_commits: Sequence[str], names: Sequence[str] = ()) -> None:
    """Check out the submodules that the index names, or these ones.

    With a sandbox, their addresses must be those of one of the `trusted_commits`. Whatever is left
    out here is left to the project's set-up, which runs inside.
    """
    command = ("--literal-pathspecs", "submodule", "update", "--init")
    if not git.guard:
        git(*command, "--recursive", "--", *names)
        return

    addresses = git.output_or_none("hash-object", "--no-filters", _FILE)
    trusted = [git.output_or_none("rev-parse", f"{commit}:{_FILE}") for commit in trusted_commits]
    if not addresses or addresses not in trusted:
        return

    names = names or _names(git)
    new = [name for name in names if not any((git.folder / name).glob("*"))]
    if new:
        git(*command, "--recursive", "--", *new)
    existing = [name for name in names if name not in new and _is_genuine(git, name)]
    if existing:
        git(*command, "--", *existing)


def with_uncommitted_work(git: Git) -> list[str]:
    """List the submodules, at any depth, that have changed or untracked files."""
    if not (git.folder / _FILE).exists():
        return []
    if git.guard:
        with git.guard.git_inside() as inside:
            return with_uncommitted_work(inside)

    paths = []
    print_path = 'printf "%s\\0" "$displaypath"'
    for path in git.paths("submodule", "foreach", "--quiet", "--recursive", print_path):
        inner = replace(git, folder=git.folder / path, extra_env={})
        if snapshots.untracked(inner) or inner("status", "--porcelain", "--untracked-files=no"):
            paths.append(path)
    return paths


def _names(git: Git) -> list[str]:
    entries = git.paths("ls-files", "-z", "--stage")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE_MODE)]


def _is_genuine(git: Git, name: str) -> bool:
    """Say whether a submodule's git folder is one that lies in the real repository."""
    top = git.folder / name
    dot_git = top / ".git"
    if top.resolve() != git.folder.resolve() / name or dot_git.is_symlink():
        return False
    if not dot_git.is_file():
        return False
    named = dot_git.read_text("utf-8", errors="surrogateescape").removeprefix("gitdir:").strip()
    folder = Path(top, named).resolve()
    return folder.is_relative_to(git.git_path("modules").resolve()) and (folder / "HEAD").exists()
