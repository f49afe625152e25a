"""Looks up the profiles, workflows and settings that apply in one place.

The repository's files come first, then the user's, and then the built-in ones.
"""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tasuki import runners
from tasuki.config import discovery, files, models, settings, trust
from tasuki.config.discovery import Entry, T
from tasuki.config.profiles import read as read_profile
from tasuki.domain.errors import Invalid, NotFound, Refused
from tasuki.domain.messages import Message, Text, unknown
from tasuki.domain.profiles import API, Profile, key
from tasuki.domain.project import ProjectConfig
from tasuki.host import vendors
from tasuki.host.environment import Env
from tasuki.workflows import definition
from tasuki.workflows.definition import Workflow


class Catalog:
    """Each kind of file is read once, when it is first needed."""

    def __init__(
        self,
        home: Path,
        repo: Path | None,
        runner: str | None = None,
        env: Env = os.environ,
        *,
        model: str | None = None,
    ) -> None:
        """`runner` runs the profiles that name no runner, with `model` unless they name one.

        `env` is the caller's environment.
        """
        self.home = home
        self.repo = repo
        self.notices: list[Text] = []  # These tell the person what was left out, and why.
        self._runner = runner
        self._model = model
        self._search_path = env.get("PATH", os.defpath)
        self._virtual_env = env.get("VIRTUAL_ENV")

    @cached_property
    def user(self) -> settings.UserSettings:
        return settings.of_user(self.home)

    @cached_property
    def profiles(self) -> dict[str, Entry[Profile]]:
        """Return all profiles by name. Another tool's is `vendor:name` if its name is taken."""
        entries = dict(self._tasuki_profiles)
        for qualified_name, entry in self._vendor_profiles.entries.items():
            name = qualified_name.partition(":")[2]
            if name in entries:
                name = qualified_name
            entries[name] = entry
        return entries

    def skipped(self) -> list[tuple[Path, Invalid]]:
        """Return the profiles' files that cannot be used, each with the reason."""
        broken = [
            (entry.path, entry.item)
            for entry in self.profiles.values()
            if isinstance(entry.item, Invalid)
        ]
        return broken + self._vendor_profiles.shadowed

    def knows(self, name: str) -> bool:
        """Say whether a profile has this name, even if its file is broken."""
        name = key(name)
        return (
            name in self._tasuki_profiles
            or name in self.profiles
            or name in self._vendor_profiles.entries
        )

    def entry(self, name: str) -> tuple[Entry[Profile], Profile]:
        """Return a profile's entry, and the profile as it is written, under its listed name."""
        listed_name = key(name)
        if listed_name in self._tasuki_profiles:  # This avoids reading other tools' files.
            entry, profile = _look_up(self._tasuki_profiles, "profile", name)
        elif listed_name in self.profiles or not self.knows(name):
            entry, profile = _look_up(self.profiles, "profile", name)
        else:
            # `vendor:name` also finds a profile that is listed under its plain name.
            entry, profile = _look_up(self._vendor_profiles.entries, "profile", name)
            listed_name = listed_name.partition(":")[2]

        identity = None
        if entry.vendor:
            identity = f"{entry.vendor}:{profile.name}"
        return entry, replace(profile, name=listed_name, identity=identity)

    def profile(self, name: str) -> Profile:
        """Return a profile as it would run here: without what is untrusted or not installed."""
        entry, profile = self.entry(name)
        untrusted = self._untrusted(entry, trust.of_profile(profile))
        if untrusted and profile.command:
            raise Refused("catalog.needs_trust", privileges=untrusted, repo=self.repo)
        if untrusted:
            self._notice(Message("catalog.left_out", privileges=untrusted, repo=self.repo))
            profile = replace(profile, allow=(), env=(), web=False)
            profile = profile.without_sandbox_exemption()
            if profile.mcp:
                profile = replace(profile, mcp=())

        profile = self.with_runner(entry, profile)
        fallback = self._installed_fallbacks(profile)
        return replace(profile, fallback=fallback, skills=self._skill_folders(entry, profile))

    def with_runner(self, entry: Entry[Profile], profile: Profile) -> Profile:
        """Choose the runner. Another tool's profile runs on that tool, if it is installed."""
        if entry.vendor and not runners.locate(entry.vendor, self._search_path):
            return profile.on_runner(self._default_runner)
        if profile.runner:
            return profile
        if profile.model and models.names_a_provider(self.user, profile.model):
            return replace(profile, runner=API)
        return replace(profile, runner=self._default_runner, model=profile.model or self._model)

    def on_model(self, profile: Profile, model: str | None) -> Profile:
        """Put a profile on the work's model, if that is for `api` and the profile names none.

        So what was given to a local model is not shown to another provider by a reviewer.
        """
        if not model or not models.names_a_provider(self.user, model):
            return profile
        _, as_written = self.entry(profile.name)
        if not as_written.runner:
            profile = profile.on_runner(API)
        if profile.runner == API and not profile.model:
            return replace(profile, model=model)
        return profile

    def skill(self, name: str) -> str:
        """Return the folder of a skill."""
        if key(name) not in self._skills:
            raise NotFound(unknown("skill", name, self._skills))
        return str(self._skills[key(name)])

    @cached_property
    def workflows(self) -> dict[str, Entry[Workflow]]:
        return discovery.find_tasuki_files(
            self.home, self.repo, "workflows", ".toml", read_workflow
        )

    def workflow_entry(self, name: str) -> tuple[Entry[Workflow], Workflow]:
        """Return a workflow's entry, and the workflow as it is written."""
        return _look_up(self.workflows, "workflow", name)

    def check_workflow(self, workflow: Workflow, path: Path) -> None:
        """Refuse a workflow that names a missing or broken profile."""
        for place, name in workflow.roles():
            try:
                self.entry(name)
            except (Invalid, NotFound) as error:
                in_step = Message("errors.at_place", place=place, error=error)
                raise Invalid("errors.at_place", place=path, error=in_step) from None

    def workflow(self, name: str) -> Workflow:
        """Return a workflow that can be started: its profiles exist, and it is trusted."""
        entry, workflow = self.workflow_entry(name)
        self.check_workflow(workflow, entry.path)
        untrusted = self._untrusted(entry, trust.of_workflow(workflow))
        if untrusted:
            raise Refused("catalog.needs_trust", privileges=untrusted, repo=self.repo)
        return workflow

    def privileges(self) -> list[Message]:
        """Return everything that the repository asks to be trusted with."""
        from tasuki.config import mcp_lookup, mcp_sources

        assert self.repo
        repo_settings = settings.of_repo(self.repo)
        privileges = trust.of_settings(repo_settings)
        privileges += mcp_lookup.privileges(mcp_sources.Sources().of_repo(self.repo))
        privileges += map(trust.of_sandbox_access, repo_settings.sandbox.access)
        for name, entry in self.profiles.items():
            is_broken_vendor_file = entry.vendor and isinstance(entry.item, Invalid)
            if entry.from_repo and not is_broken_vendor_file:
                _, profile = self.entry(name)
                privileges += trust.of_profile(profile)
                privileges += mcp_lookup.privileges(mcp_lookup.in_agent_file(profile, self.repo))
        for name, workflow_entry in self.workflows.items():
            if workflow_entry.from_repo:
                _, workflow = self.workflow_entry(name)
                privileges += trust.of_workflow(workflow)
        for runner in runners.loaded():
            privileges += trust.of_agent_files(self.repo, runner)
            privileges += trust.of_hooks(self.repo, runner)
        return privileges

    @cached_property
    def bare_project(self) -> ProjectConfig:
        """Return the project settings for a task that does not work on the repository."""
        repo = str(self.repo) if self.repo else None
        return ProjectConfig(self._search_path, self._virtual_env, repo, env=self.user.env)

    def project_config(self, *, worktree: bool, folder: str = ".") -> ProjectConfig:
        """Return the project settings for a task that works on the repository.

        The person is in `folder` of the repository.
        """
        from tasuki.config.project_commands import with_commands

        assert self.repo
        repo_settings = settings.of_repo(self.repo)
        untrusted = trust.not_granted(self.home, self.repo, trust.of_settings(repo_settings))
        if untrusted:
            without_setup = replace(repo_settings.worktree, setup=None)
            repo_settings = replace(repo_settings, env=(), worktree=without_setup)

        # Each run reads [sandbox] when it starts, and leaves out what is not trusted then.
        for_sandbox = map(trust.of_sandbox_access, repo_settings.sandbox.access)
        untrusted += trust.not_granted(self.home, self.repo, for_sandbox)
        if untrusted:
            self._notice(Message("catalog.left_out", privileges=untrusted, repo=self.repo))
        return with_commands(
            self.bare_project, self.repo, repo_settings, worktree=worktree, folder=folder
        )

    @cached_property
    def _default_runner(self) -> str:
        if self.user.runner:
            with files.errors_naming(self.home / "config.toml"):
                runners.require(self.user.runner)
        chosen = self._runner or self.user.runner
        return chosen or runners.default(self._search_path, has_model=bool(self.user.model))

    @cached_property
    def _tasuki_profiles(self) -> dict[str, Entry[Profile]]:
        return discovery.find_tasuki_files(self.home, self.repo, "agents", ".md", read_profile)

    @cached_property
    def _vendor_profiles(self) -> discovery.VendorProfiles:
        return discovery.find_vendor_profiles(self.repo)

    @cached_property
    def _skills(self) -> dict[str, Path]:
        """Return the skills' folders by name. Of two with the same name, the first one wins."""
        folders = vendors.skill_folders(self.home, self.repo)
        return {key(folder.name): folder for folder in reversed(folders)}

    def _installed_fallbacks(self, profile: Profile) -> tuple[str, ...]:
        installed = []
        for runner in profile.fallback:
            reason = self._why_unusable(runner)
            if reason:
                self._notice(
                    Message("catalog.no_fallback", name=profile.name, runner=runner, reason=reason)
                )
            elif runner != profile.runner:
                installed.append(runner)
        return tuple(installed)

    def _why_unusable(self, fallback: str) -> Message | None:
        if fallback == API and not self.user.model:
            return Message("api.no_model", path=self.home / "config.toml")
        if not runners.locate(fallback, self._search_path):
            return runners.not_installed(fallback)
        return None

    def _skill_folders(self, entry: Entry[Profile], profile: Profile) -> tuple[str, ...]:
        """A missing skill is an error in Tasuki's own file, and a notice in another tool's."""
        folders = []
        for skill in profile.skills:
            if entry.vendor and key(skill) not in self._skills:
                self._notice(Message("catalog.skill_not_found", name=profile.name, skill=skill))
            else:
                folders.append(self.skill(skill))
        return tuple(folders)

    def _untrusted(self, entry: Entry[T], privileges: list[Message]) -> list[Message]:
        if not self.repo or not entry.from_repo:
            return []
        return trust.not_granted(self.home, self.repo, privileges)

    def _notice(self, notice: Message) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


def for_run(
    home: Path, project: ProjectConfig, runner: str | None, model: str | None = None
) -> Catalog:
    """Return what a run can delegate to. A profile that names no runner gets the run's agent.

    With `api` it also gets the run's model, so that local work does not go to another provider.
    """
    repo = Path(project.repo) if project.repo else None
    if runner in runners.BY_COMMAND:
        runner = None
    if runner != API:
        model = None
    return Catalog(home, repo, runner, model=model)


def read_workflow(path: Path) -> Workflow:
    with files.errors_naming(path):
        return definition.parse_workflow(path.stem, files.read_toml(path))


def _look_up(entries: dict[str, Entry[T]], noun: str, name: str) -> tuple[Entry[T], T]:
    """Return an entry and its item, or raise the error that its file gave."""
    entry = entries.get(key(name))
    if not entry:
        raise NotFound(unknown(noun, name, entries))
    if isinstance(entry.item, Invalid):
        raise entry.item
    return entry, entry.item
