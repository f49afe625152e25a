"""Gathers the secrets that a task can reach, and finds them in what is about to be committed or pushed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import snapshots
from tasuki.git.command import Git
from tasuki.host import vendors
from tasuki.secrets.masking import Mask

_ENV_FILES = (".env", ".env.*", "*.env", ".envrc", ".dev.vars")
_TEMPLATES = {"example", "sample", "template", "dist", "defaults"}  # as in .env.example
_AGENT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".gemini/.env")
_PATHS_AT_ONCE = 500


def mask_for(job: ResolvedTask, workspace: WorkspaceRecord) -> Mask:
    """Learn the secrets of this process's environment, and of the files in the user's folders."""
    passed_on = [*job.project.env, *(job.profile.env if job.profile else ())]
    mask = Mask(os.environ, passed_on)
    mask.learn_files(
        path
        for path in set(_files_with_secrets(job, workspace))
        if os.path.isfile(path)  # noqa: PTH113
    )
    return mask


def in_change(git: Git, mask: Mask, old: str, new: str) -> dict[str, set[str]]:
    """Find the secrets that `new` has and that are nowhere in `old`, by file."""
    changed = snapshots.changed_paths(git, old, new)
    found = {}
    for start in range(0, len(changed), _PATHS_AT_ONCE):
        for name in _grep(git, mask.search_terms, new, changed[start : start + _PATHS_AT_ONCE]):
            secrets = mask.found_in(git.raw("cat-file", "blob", f"{new}:{name}"))
            if added := {secret for secret in secrets if not _grep(git, [secret], old, [])}:
                found[name] = added
    return found


def in_history(git: Git, mask: Mask, commit: str, *known: str) -> dict[str, set[str]]:
    """Find the secrets in the files and messages of the commits up to `commit`, but not up to the `known` ones."""
    found: dict[str, set[str]] = {}
    for line in git("rev-list", "--parents", commit, "--not", *known).splitlines():
        new, *parents = line.split()
        in_commit = in_change(git, mask, parents[0], new) if parents else {}
        if secrets := mask.found_in(git.raw("cat-file", "commit", new).partition(b"\n\n")[2]):
            in_commit[f"the message of {new[:10]}"] = secrets
        for name, secrets in in_commit.items():
            found.setdefault(name, set()).update(secrets)
    return found


def _grep(git: Git, terms: list[str], tree: str, paths: list[str]) -> list[str]:
    """The terms go by standard input, because every user of the machine can read a command's arguments."""
    options = ("-l", "-z", "--fixed-strings", "--no-color", "--no-recurse-submodules", "-f", "-")
    status, output, errors = git.attempt(
        "--literal-pathspecs", "grep", *options, tree, "--", *paths, stdin="\n".join(terms)
    )
    if status > 1:
        raise ProgramFailed(
            f"The files could not be searched for secrets: {errors.decode(errors='replace')}"
        )
    return [name.removeprefix(f"{tree}:") for name in os.fsdecode(output).split("\0")[:-1]]


def _files_with_secrets(job: ResolvedTask, workspace: WorkspaceRecord) -> Iterator[Path]:
    folders = [Path(workspace.path)] if workspace.kind is WorkspaceKind.DIR else []
    if job.project.repo:
        repo = Path(job.project.repo)
        folders += [repo, repo / job.project.folder]
        for pattern in job.project.copy:
            with suppress(ValueError, OSError):  # Copying reports a pattern that cannot be used.
                yield from repo.glob(pattern)
        if workspace.repo:  # Each package of a monorepo can have its own.
            with suppress(ProgramFailed):
                untracked = Git(repo).paths("ls-files", "-z", "--others", "--directory")
                yield from (repo / name for name in untracked if _is_env_file(Path(name).name))
    yield vendors.of_user("claude") / "settings.json"
    yield vendors.of_user("gemini") / ".env"
    for folder in folders:
        yield from (folder / name for name in _AGENT_SETTINGS)
        yield from (path for path in folder.glob("*") if _is_env_file(path.name))


def _is_env_file(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _ENV_FILES) and _TEMPLATES.isdisjoint(
        name.split(".")
    )
