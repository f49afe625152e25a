"""The user's config.toml, and a repository's."""

from contextlib import suppress
from dataclasses import field
from pathlib import Path, PurePosixPath

from tasuki.config import files
from tasuki.domain import fields
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.tasks import Triage

_LONGEST_PATTERN = 255


@immutable
class UserSettings:
    runner: str | None = None
    env: tuple[str, ...] = ()
    triage: Triage = Triage.AUTO
    notify: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()  # of this host, beside its agents
    limits: Limits = field(default_factory=Limits)


@immutable
class Checks:
    test: tuple[str, ...] | None = None
    lint: tuple[str, ...] | None = None


@immutable
class Worktree:
    copy: tuple[str, ...] = ()
    setup: tuple[str, ...] | None = None


@immutable
class RepoSettings:
    env: tuple[str, ...] = ()
    checks: Checks = field(default_factory=Checks)
    worktree: Worktree = field(default_factory=Worktree)


def of_user(home: Path) -> UserSettings:
    path = home / "config.toml"
    if not path.exists():
        return UserSettings()
    with files.blaming(path):
        settings = fields.read(UserSettings, files.toml(path))
        for name in (
            "jobs",
            "attempts",
            "idle_runs",
            "briefing",
            "transcript",
            "file",
            "file_lines",
        ):
            if not getattr(settings.limits, name):
                raise Invalid(f"limits.{name} should be more than zero.")
        check_variables(settings.env)
        if any("://" not in address for address in settings.notify):
            raise Invalid(
                'notify should be a list of Apprise addresses, such as ["ntfys://my-topic"].'
            )
    return settings


def resources(home: Path) -> tuple[str, ...]:
    """None while the settings cannot be read."""
    with suppress(Invalid):
        return of_user(home).resources
    return ()


def of_repo(repo: Path) -> RepoSettings:
    path = repo / ".tasuki" / "config.toml"
    if not path.exists():
        return RepoSettings()
    with files.blaming(path):
        settings = fields.read(RepoSettings, files.toml(path))
        for pattern in settings.worktree.copy:
            _check_copy_pattern(pattern)
        check_variables(settings.env)
    return settings


def _check_copy_pattern(pattern: str) -> None:
    if len(pattern.encode()) > _LONGEST_PATTERN:
        raise Invalid(f"worktree.copy has a pattern of more than {_LONGEST_PATTERN} bytes.")
    path = PurePosixPath(pattern)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Invalid(f"worktree.copy should name paths inside the repository, not '{pattern}'.")
    if any("**" in part and part != "**" for part in path.parts):
        raise Invalid(
            f"worktree.copy has '{pattern}', but ** can only stand alone between slashes. "
            "For a name in every folder, write it like '**/*.env'."
        )
    if path.parts.count("**") > 2:  # each one multiplies the folders that are searched
        raise Invalid(f"worktree.copy has '{pattern}', but a pattern may have ** at most twice.")


def check_variables(names: tuple[str, ...]) -> None:
    for name in names:
        if not name.replace("*", "_").isidentifier():
            raise Invalid(
                f'env should be a list of variables\' names, such as ["NPM_TOKEN"], not {name!r}.'
            )
