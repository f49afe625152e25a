"""What a repository may do only once the user has seen it and agreed."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.config import files
from tasuki.config.settings import RepoSettings
from tasuki.domain.limits import MIB
from tasuki.domain.profiles import Profile
from tasuki.git.command import Git
from tasuki.host import folders, input_files
from tasuki.workflows.definition import Workflow

if TYPE_CHECKING:
    from tasuki.runners.protocol import Runner

_LARGEST_PLUGIN = 64 * MIB


def of_settings(settings: RepoSettings) -> list[str]:
    return [
        *(f"a new worktree runs: {command}" for command in settings.worktree.setup or ()),
        *(f"every run gets the variable {name}" for name in settings.env),
    ]


def of_profile(profile: Profile) -> list[str]:
    return [
        *([f"profile {profile.name} runs: {profile.command}"] if profile.command else []),
        *(f"profile {profile.name} may run: {command}" for command in profile.allow),
        *[f"profile {profile.name} uses the web unasked"] * profile.web,
        *(f"profile {profile.name} gets the variable {name}" for name in profile.env),
    ]


def of_workflow(workflow: Workflow) -> list[str]:
    name, steps = f"workflow {workflow.name}", workflow.steps
    return [
        *([f"{name} works in {workflow.workspace}"] if ":" in workflow.workspace else []),
        *(f"{name}, step {step.name} runs: {step.run}" for step in steps if step.run),
        *(f"{name}, step {step.name} runs: {check}" for step in steps for check in step.must_pass),
        *(
            f"{name}, step {step.name} does a {step.action} unasked"
            for step in steps
            if step.action and not step.manual
        ),
    ]


def of_agent_files(folder: Path, runner: "Runner", checkout: Path | None = None) -> list[str]:
    """Settings that the agent cannot be kept from acting on, or that choose its provider.

    The provider is taken from the checkout. A file that git ignores is the user's own.
    """
    checkout = checkout or folder
    found = {
        (folder, path)
        for pattern in runner.LOADS
        for path in folder.glob(pattern)
        if path.is_file()
    }
    found |= {
        (checkout, path) for path in getattr(runner, "provider_files", lambda _: ())(checkout)
    }
    lines = [
        f"{runner.PROGRAM} loads {path.relative_to(top)} ({_digest_of_file(path)[:20]})"
        for top, path in sorted(found)
        if not ((top / ".git").exists() and Git(top).maybe("check-ignore", "--", str(path)))
    ]
    return list(dict.fromkeys(lines))


def grant(home: Path, repo: Path, privileges: Iterable[str]) -> None:
    """These take the place of all that was granted before."""
    folders.make_private(home)
    record = _record(home, repo)
    record.parent.mkdir(exist_ok=True)
    record.write_text("".join(f"{_digest(privilege)}\n" for privilege in privileges))


def lacking(home: Path, repo: Path, privileges: Iterable[str]) -> list[str]:
    record = _record(home, repo)
    granted = record.read_text().split() if record.exists() else []
    return [privilege for privilege in privileges if _digest(privilege) not in granted]


def _record(home: Path, repo: Path) -> Path:
    return home / "trust" / _digest(str(repo))


def _digest_of_file(path: Path) -> str:
    import hashlib

    with files.blaming(path):
        return hashlib.sha256(input_files.read_bytes(path, _LARGEST_PLUGIN)).hexdigest()


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
