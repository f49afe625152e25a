"""Chooses the commands that test, lint and set up a project, and the Python that they run with."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tasuki.checks import detection
from tasuki.config.settings import RepoSettings
from tasuki.domain.project import Command, ProjectConfig


def with_commands(
    base: ProjectConfig, repo: Path, settings: RepoSettings, *, worktree: bool, folder: str
) -> ProjectConfig:
    """Add the repository's settings to `base`, and detect the commands that those leave out."""
    projects = detection.detect(repo, committed=worktree, folder=folder)
    detected_setup = [*detection.submodules(repo), *(project.setup for project in projects)]
    configured = {
        "test": settings.checks.test,
        "lint": settings.checks.lint,
        "setup": settings.worktree.setup,
    }

    virtual_env = base.virtual_env
    if any(project.has_own_python for project in projects):
        # Poetry would install the worktree into that environment, in place of the user's checkout.
        virtual_env = None
    elif not virtual_env and (repo / ".venv" / "pyvenv.cfg").exists():
        virtual_env = str(repo / ".venv")

    search_path = base.path
    if virtual_env and f"{virtual_env}/bin" not in search_path.split(":"):
        search_path = f"{virtual_env}/bin:{search_path}"

    return replace(
        base,
        folder=folder,
        detected=tuple(name for name, commands in configured.items() if commands is None),
        path=search_path,
        virtual_env=virtual_env,
        test=_choose(configured["test"], [project.test for project in projects]),
        lint=_choose(configured["lint"], [project.lint for project in projects]),
        setup=_choose(configured["setup"], detected_setup),
        copy=settings.worktree.copy,
        env=(*base.env, *settings.env),
    )


def _choose(
    configured: tuple[str, ...] | None, detected: Iterable[Command | None]
) -> tuple[Command, ...]:
    """Return the configured commands, or else each of the detected ones once."""
    if configured is not None:
        return tuple(Command(shell) for shell in configured)
    return tuple(dict.fromkeys(command for command in detected if command))
