"""Reads the user's config.toml, and the one in a repository's .tasuki folder."""

import re
from dataclasses import field, replace
from pathlib import Path, PurePosixPath

from tasuki.config import files
from tasuki.domain import branch_names, fields, mcp_rules, providers
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.mcp_settings import ServerSettings
from tasuki.domain.providers import ProviderSettings
from tasuki.domain.sandbox import SandboxAccess, SandboxMode
from tasuki.domain.tasks import Triage
from tasuki.domain.text import folded
from tasuki.host import folders, sandbox_paths

_POSITIVE_LIMITS = (
    *("jobs", "attempts", "idle_runs", "briefing", "transcript", "file", "file_lines"),
    *("preview_start", "preview_idle"),
)
_CHECK_NAME = r"\w[\w :.+/-]{0,59}"
_LONGEST_PATTERN = 255
_MOST_DOUBLE_STARS = 2  # Each ** multiplies the number of folders that are searched.


@immutable
class SandboxSettings:
    """The settings under [sandbox], as they were typed. They open things outside the sandbox."""

    hosts: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()

    @property
    def access(self) -> list[SandboxAccess]:
        """Return the entries in their normal form, or raise `Invalid` for a wrong one."""
        if not (self.hosts or self.read or self.write or self.ports):
            return []

        from tasuki.domain.sandbox_targets import parse_access

        return parse_access(hosts=self.hosts, read=self.read, write=self.write, ports=self.ports)


@immutable
class UserSandboxSettings(SandboxSettings):
    mode: SandboxMode = SandboxMode.AUTO


@immutable
class GitSettings:
    """The settings under [git]."""

    branch: str | None = None  # New branches are named by this pattern.


@immutable
class UserSettings:
    runner: str | None = None  # It runs the profiles that name no runner.
    model: str | None = None  # The runner `api` uses it where nothing names another.
    editor: str | None = None  # This shell command opens a folder when its path is added.
    env: tuple[str, ...] = ()  # Every run gets these variables.
    triage: Triage = Triage.AUTO
    notify: tuple[str, ...] = ()  # Notifications go to these Apprise addresses.
    resources: tuple[str, ...] = ()  # This host has these resources, as well as its agents.
    limits: Limits = field(default_factory=Limits)
    sandbox: UserSandboxSettings = field(default_factory=UserSandboxSettings)
    git: GitSettings = field(default_factory=GitSettings)
    mcp: dict[str, ServerSettings] = field(default_factory=dict)  # Profiles can name these servers.
    providers: dict[str, ProviderSettings] = field(default_factory=dict)


@immutable
class Worktree:
    """The settings under [worktree], which say how to prepare a new worktree."""

    copy: tuple[str, ...] = ()
    setup: tuple[str, ...] | None = None


@immutable
class PreviewSettings:
    """The settings under [preview]."""

    command: str | None = None  # This shell command starts the dev server on $TASUKI_PORT.


@immutable
class RepoSettings:
    env: tuple[str, ...] = ()
    checks: dict[str, tuple[fields.Argument, ...]] = field(default_factory=dict)
    worktree: Worktree = field(default_factory=Worktree)
    preview: PreviewSettings = field(default_factory=PreviewSettings)
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    git: GitSettings = field(default_factory=GitSettings)


def of_user(home: Path) -> UserSettings:
    """Return the user's settings, or the defaults if there is no file."""
    path = home / "config.toml"
    if not path.exists():
        return UserSettings()

    with files.errors_naming(path):
        settings = fields.read(UserSettings, files.read_toml(path))
        for name in _POSITIVE_LIMITS:
            if not getattr(settings.limits, name):
                raise Invalid("settings_files.zero_limit", name=name)
        check_variables(settings.env)
        if any("://" not in address for address in settings.notify):
            raise Invalid("settings_files.not_an_address")
        _check_sandbox(settings.sandbox, home)
        _check_git(settings.git)
        for name, server in settings.mcp.items():
            _check_server(name, server)
        return replace(settings, providers=providers.checked(settings.providers))


def resources(home: Path) -> tuple[str, ...]:
    """Return this host's resources. It has none while the settings cannot be read."""
    try:
        return of_user(home).resources
    except Invalid:
        return ()


def of_repo(repo: Path) -> RepoSettings:
    """Return a repository's settings, trusted or not, or the defaults if there is no file."""
    path = repo / ".tasuki" / "config.toml"
    if not path.exists():
        return RepoSettings()

    with files.errors_naming(path):
        table = files.read_toml(path)
        _refuse_sandbox_mode(table)
        if "mcp" in map(folded, table):
            raise Invalid("mcp_settings.only_for_user")
        if {"model", "providers"} & set(map(folded, table)):
            raise Invalid("api.only_for_user")
        settings = fields.read(RepoSettings, table)
        _check_sandbox(settings.sandbox, folders.home())
        _check_git(settings.git)
        for pattern in settings.worktree.copy:
            _check_copy_pattern(pattern)
        check_variables(settings.env)
        return replace(settings, checks=_with_normal_names(settings.checks))


def branch_pattern(home: Path, repo: Path) -> str:
    """Return the pattern for the names of new branches: the repository's, or else the user's."""
    return of_repo(repo).git.branch or of_user(home).git.branch or branch_names.DEFAULT_PATTERN


def check_variables(names: tuple[str, ...]) -> None:
    """Refuse anything but the names of environment variables, which may have `*` in them."""
    for name in names:
        if not name.replace("*", "_").isidentifier():
            raise Invalid("settings_files.not_a_variable", name=name)


def _with_normal_names(checks: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Return the checks under their names in lower case, without blank commands."""
    normal = {}
    for typed_name, commands in checks.items():
        name = folded(typed_name)
        if not re.fullmatch(_CHECK_NAME, name):
            raise Invalid("settings_files.not_a_check_name", name=typed_name[:80])
        if name in normal:
            raise Invalid("fields.given_twice", key=f"checks.{name}")
        normal[name] = tuple(command for command in commands if command.strip())
        if commands and not normal[name]:  # Only an empty list may turn a check off.
            raise Invalid("settings_files.blank_check", name=name)
    return normal


def _check_sandbox(sandbox: SandboxSettings, home: Path) -> None:
    for access in sandbox.access:
        sandbox_paths.require_narrow(access, home)


def _check_git(git: GitSettings) -> None:
    if git.branch is not None:
        branch_names.check_pattern(git.branch)


def _check_server(name: str, server: ServerSettings) -> None:
    mcp_rules.check_name(name)
    try:
        server.check()
    except Invalid as error:
        raise Invalid("errors.at_place", place=f"mcp.{name}", error=error) from None


def _refuse_sandbox_mode(table: dict[str, object]) -> None:
    for name, section in table.items():
        is_sandbox = folded(name) == "sandbox"
        if is_sandbox and isinstance(section, dict) and "mode" in map(folded, section):
            raise Invalid("sandbox_settings.mode_in_repository")


def _check_copy_pattern(pattern: str) -> None:
    if len(pattern.encode()) > _LONGEST_PATTERN:
        raise Invalid("settings_files.pattern_too_long", most=_LONGEST_PATTERN)

    path = PurePosixPath(pattern)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Invalid("settings_files.pattern_outside_repository", pattern=pattern)
    if any("**" in part and part != "**" for part in path.parts):
        raise Invalid("settings_files.misplaced_double_star", pattern=pattern)
    if path.parts.count("**") > _MOST_DOUBLE_STARS:
        raise Invalid("settings_files.too_many_double_stars", pattern=pattern)
