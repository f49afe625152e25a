"""Lists what a repository may do only with the user's trust, and records that trust.

Each such privilege is a message. The record holds a digest of its code and its parameters, so a
changed command needs trust again, while a reworded or translated sentence does not. That makes the
codes and the names of their parameters a storage format.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.config import files
from tasuki.config.settings import RepoSettings
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import MIB
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host import folders, input_files
from tasuki.workflows.definition import Workflow

if TYPE_CHECKING:
    from tasuki.runners.protocol import Runner

_LARGEST_PLUGIN = 64 * MIB
_FILE_DIGEST_LENGTH = 20
# The first release recorded digests of these lines. They are never shown, and must never change.
_FIRST_RELEASE_KEYS = {
    "privileges.worktree_setup": "a new worktree runs: {command}",
    "privileges.variable": "every run gets the variable {variable}",
    "privileges.profile_command": "profile {profile} runs: {command}",
    "privileges.profile_allows": "profile {profile} may run: {command}",
    "privileges.profile_web": "profile {profile} uses the web unasked",
    "privileges.profile_variable": "profile {profile} gets the variable {variable}",
    "privileges.workflow_folder": "workflow {workflow} works in {workspace}",
    "privileges.step_command": "workflow {workflow}, step {step} runs: {command}",
    "privileges.step_action": "workflow {workflow}, step {step} does a {action} unasked",
    "privileges.agent_file": "{program} loads {path} ({digest})",
}
_SANDBOX_CODES = {
    AccessKind.HOST: "privileges.sandbox_host",
    AccessKind.READ: "privileges.sandbox_read",
    AccessKind.WRITE: "privileges.sandbox_write",
    AccessKind.PORT: "privileges.sandbox_port",
}


def of_settings(settings: RepoSettings) -> list[Message]:
    """Return the privileges that a repository's config.toml asks for, outside [sandbox]."""
    privileges = []
    for command in settings.worktree.setup or ():
        privileges.append(Message("privileges.worktree_setup", command=command))
    for variable in settings.env:
        privileges.append(Message("privileges.variable", variable=variable))
    return privileges


def of_sandbox_access(access: SandboxAccess) -> Message:
    """Return the privilege that one entry under a repository's [sandbox] asks for."""
    return Message(_SANDBOX_CODES[access.kind], target=access.target)


def of_profile(profile: Profile) -> list[Message]:
    """Return the privileges that a profile asks for."""
    name = profile.name
    privileges = []
    if profile.command:
        privileges.append(
            Message("privileges.profile_command", profile=name, command=profile.command)
        )
    for command in profile.allow:
        privileges.append(Message("privileges.profile_allows", profile=name, command=command))
    if profile.web:
        privileges.append(Message("privileges.profile_web", profile=name))
    if profile.sandbox is False:
        privileges.append(Message("privileges.profile_unsandboxed", profile=name))
    for entry in profile.mcp or ():
        privileges.append(Message("privileges.profile_mcp", profile=name, entry=entry))
    for variable in profile.env:
        privileges.append(Message("privileges.profile_variable", profile=name, variable=variable))
    return privileges


def of_workflow(workflow: Workflow) -> list[Message]:
    """Return the privileges that a workflow asks for."""
    name = workflow.name
    privileges = []
    if ":" in workflow.workspace:  # It names a folder, as in `dir:PATH`.
        privileges.append(
            Message("privileges.workflow_folder", workflow=name, workspace=workflow.workspace)
        )

    commands = [(step, step.run) for step in workflow.steps if step.run]
    commands += [(step, check) for step in workflow.steps for check in step.must_pass]
    for step, command in commands:
        privileges.append(
            Message("privileges.step_command", workflow=name, step=step.name, command=command)
        )

    for step in workflow.steps:
        if step.action and not step.manual:
            privileges.append(
                Message("privileges.step_action", workflow=name, step=step.name, action=step.action)
            )
        if step.sandbox is False:
            privileges.append(Message("privileges.step_unsandboxed", workflow=name, step=step.name))
    return privileges


def agent_files(folder: Path, runner: "Runner", checkout: Path) -> list[tuple[Path, Path]]:
    """List the files that steer an agent in a folder, each after the top of its tree.

    These are the files that the agent cannot be kept from loading, and those that choose its
    provider. The provider is taken from the checkout.
    """
    found: set[tuple[Path, Path]] = set()
    for pattern in runner.LOADS:
        found.update((folder, path) for path in folder.glob(pattern) if path.is_file())
    if hasattr(runner, "provider_files"):
        found.update((checkout, path) for path in runner.provider_files(checkout))
    return sorted(found)


def of_agent_files(
    folder: Path, runner: "Runner", checkout: Path | None = None, *, disposable: bool = False
) -> list[Message]:
    """Return a privilege for each of the agent's own files that needs trust.

    In the user's folder, a file that git ignores is their own. That says nothing in a `disposable`
    folder, where a run can write both the file and the line in .gitignore.
    """
    checkout = checkout or folder
    privileges = []
    for top, path in agent_files(folder, runner, checkout):
        if disposable and top == folder:
            needs_no_trust = _is_harmless_in_workspace(folder, path, runner, checkout)
        else:
            needs_no_trust = _is_ignored(top, path)
        if needs_no_trust:
            continue
        privilege = Message(
            "privileges.agent_file",
            program=runner.PROGRAM,
            path=path.relative_to(top),
            digest=_digest_of_file(path)[:_FILE_DIGEST_LENGTH],
        )
        if privilege not in privileges:
            privileges.append(privilege)
    return privileges


def of_hooks(checkout: Path, runner: "Runner") -> list[Message]:
    """Return a privilege for each hook that the repository has for an agent."""
    if not hasattr(runner, "hooks"):
        return []
    # A run of that agent reports broken settings. They must not keep the user from trusting others.
    with suppress(Invalid):
        return list(dict.fromkeys(runner.hooks(checkout)))
    return []


def grant(home: Path, repo: Path, privileges: Iterable[Message]) -> None:
    """Trust a repository with these privileges, in place of all that it had before."""
    folders.make_private(home)
    record = _record_path(home, repo)
    record.parent.mkdir(exist_ok=True)
    record.write_text("".join(f"{_key(privilege)}\n" for privilege in privileges))
    record.with_suffix(".folder").write_bytes(bytes(repo))


def trusted_folders(home: Path) -> list[Path]:
    """List the repositories in which the user has trusted anything."""
    notes = [note for note in (home / "trust").glob("*.folder") if note.with_suffix("").exists()]
    trusted = [note for note in notes if note.with_suffix("").stat().st_size]
    return [Path(os.fsdecode(note.read_bytes())) for note in trusted]


def not_granted(home: Path, repo: Path, privileges: Iterable[Message]) -> list[Message]:
    """Return those of the privileges that the repository has not been granted."""
    record = _record_path(home, repo)
    if not record.exists():
        return list(privileges)
    granted = set(record.read_text().split())
    return [privilege for privilege in privileges if not _is_among(privilege, granted)]


def _is_among(privilege: Message, granted: set[str]) -> bool:
    if _key(privilege) in granted:
        return True
    template = _FIRST_RELEASE_KEYS.get(privilege.code)
    return template is not None and _digest(template.format(**privilege.params)) in granted


def _key(privilege: Message) -> str:
    return _digest(json.dumps([privilege.code, privilege.params], sort_keys=True))


def _record_path(home: Path, repo: Path) -> Path:
    return home / "trust" / _digest(str(repo))


def _is_harmless_in_workspace(folder: Path, path: Path, runner: "Runner", checkout: Path) -> bool:
    """Say whether a file is a copy of the user's own, or a .env that is only for their project.

    A scratch folder has no checkout, so there `checkout` is the folder itself.
    """
    from tasuki.runners import env_files

    if env_files.is_ordinary(path, runner):
        return checkout == folder or _is_ignored(folder, path)
    original = checkout / path.relative_to(folder)
    if checkout == folder or not original.is_file() or not _is_ignored(checkout, original):
        return False
    return _digest_of_file(original) == _digest_of_file(path)


def _is_ignored(top: Path, path: Path) -> bool:
    from tasuki.git.command import Git

    if not (top / ".git").exists():
        return False
    return bool(Git(top).output_or_none("check-ignore", "--", str(path)))


def _digest_of_file(path: Path) -> str:
    import hashlib

    with files.errors_naming(path):
        return hashlib.sha256(input_files.read_bytes(path, _LARGEST_PLUGIN)).hexdigest()


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
