"""The profiles, workflows and settings in force in one place: the repository's, then the user's, then the built-in."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from tasuki import runners
from tasuki.config import files, settings, trust
from tasuki.config.profiles import read
from tasuki.domain.errors import Invalid, NotFound, Refused
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Text, unknown
from tasuki.domain.profiles import Profile, key
from tasuki.domain.project import Command, ProjectConfig
from tasuki.host import vendors
from tasuki.host.environment import Env
from tasuki.workflows import definition
from tasuki.workflows.definition import Workflow

T = TypeVar("T", Profile, Workflow)


@immutable
class Entry(Generic[T]):
    path: Path
    item: T | Invalid  # what reading it gave
    from_repo: bool
    vendor: str | None = None  # whose program it was written for
    remarks: Sequence[str] = ()


class Catalog:
    def __init__(
        self, home: Path, repo: Path | None, runner: str | None = None, env: Env = os.environ
    ) -> None:
        """`runner` is for the profiles that name none, and `env` is the caller's."""
        self._path, self._virtual_env = env.get("PATH", os.defpath), env.get("VIRTUAL_ENV")
        self.home, self.repo, self._runner = home, repo, runner
        self.notices: list[Text] = []  # for the person: what was left out, and why

    @cached_property
    def user(self) -> settings.UserSettings:
        return settings.of_user(self.home)

    @cached_property
    def profiles(self) -> dict[str, Entry[Profile]]:
        """Another tool's file never takes a name that is in use. It then goes by `vendor:name`."""
        shelf = dict(self._own_profiles)
        for qualified, entry in self._portable[0].items():
            name = qualified.partition(":")[2]
            shelf[qualified if name in shelf else name] = entry
        return shelf

    @cached_property
    def workflows(self) -> dict[str, Entry[Workflow]]:
        return self._shelf("workflows", ".toml", read_workflow)

    def skipped(self) -> list[tuple[Path, Invalid]]:
        """The files of profiles that are not in force, and why."""
        broken = [
            (entry.path, entry.item)
            for entry in self.profiles.values()
            if isinstance(entry.item, Invalid)
        ]
        return broken + self._portable[1]

    def knows(self, name: str) -> bool:
        return (
            key(name) in self._own_profiles
            or key(name) in self.profiles
            or key(name) in self._portable[0]
        )

    def entry(self, name: str) -> tuple[Entry[Profile], Profile]:
        """With the profile as written, under the name that it goes by. Other tools' files are read only if need be."""
        shelf = self._own_profiles if key(name) in self._own_profiles else self.profiles
        entry, profile = _take(
            self._portable[0] if key(name) not in shelf and self.knows(name) else shelf,
            "profile",
            name,
        )
        goes_by = next(known for known, other in shelf.items() if other is entry)
        return entry, replace(
            profile, name=goes_by, identity=entry.vendor and f"{entry.vendor}:{profile.name}"
        )

    def profile(self, name: str) -> Profile:
        """As it would run here."""
        entry, profile = self.entry(name)
        if lacking := self._untrusted(entry, trust.of_profile(profile)):
            if profile.command:
                raise self._distrust(lacking)
            self._leave_out(lacking)
            profile = replace(profile, allow=(), env=(), web=False)
        profile = self.staffed(entry, profile)
        missing = [runner for runner in profile.fallback if not runners.locate(runner, self._path)]
        for runner in missing:
            self._notice(
                f"{profile.name} cannot fall back on {runner}: {runners.not_installed(runner)}"
            )
        fallback = tuple(
            runner for runner in profile.fallback if runner not in (profile.runner, *missing)
        )
        found = [
            skill for skill in profile.skills if not entry.vendor or key(skill) in self._skills
        ]
        for skill in [skill for skill in profile.skills if skill not in found]:
            self._notice(f"{profile.name} goes without the skill {skill}, which was not found.")
        return replace(profile, fallback=fallback, skills=tuple(map(self.skill, found)))

    def staffed(self, entry: Entry[Profile], profile: Profile) -> Profile:
        """With its runner chosen. Another tool's file runs on that tool, if it is installed."""
        if entry.vendor and not runners.locate(entry.vendor, self._path):
            return profile.on(self._default_runner)
        return profile if profile.runner else replace(profile, runner=self._default_runner)

    def skill(self, name: str) -> str:
        """Its folder."""
        if key(name) not in self._skills:
            raise NotFound(unknown("skill", name, self._skills))
        return str(self._skills[key(name)])

    def workflow_entry(self, name: str) -> tuple[Entry[Workflow], Workflow]:
        return _take(self.workflows, "workflow", name)

    def check_workflow(self, workflow: Workflow, path: Path) -> None:
        """What only shows beside the other files."""
        for where, name in workflow.roles():
            try:
                self.entry(name)
            except (Invalid, NotFound) as error:
                raise Invalid(f"{path}: {where}: {error}") from None

    def workflow(self, name: str) -> Workflow:
        entry, workflow = self.workflow_entry(name)
        self.check_workflow(workflow, entry.path)
        if lacking := self._untrusted(entry, trust.of_workflow(workflow)):
            raise self._distrust(lacking)
        return workflow

    def privileges(self) -> list[str]:
        """All that the repository asks to be trusted with."""
        assert self.repo
        found = trust.of_settings(settings.of_repo(self.repo))
        for name, entry in self.profiles.items():
            if entry.from_repo and not (entry.vendor and isinstance(entry.item, Invalid)):
                found += trust.of_profile(self.entry(name)[1])
        for name in [name for name, entry in self.workflows.items() if entry.from_repo]:
            found += trust.of_workflow(self.workflow_entry(name)[1])
        return found + [
            line for runner in runners.loaded() for line in trust.of_agent_files(self.repo, runner)
        ]

    @cached_property
    def bare_project(self) -> ProjectConfig:
        """For a task that does not work on the repository."""
        return ProjectConfig(
            self._path, self._virtual_env, str(self.repo) if self.repo else None, env=self.user.env
        )

    def project_config(self, *, worktree: bool, folder: str = ".") -> ProjectConfig:
        """`folder` is where in the repository the person is."""
        from tasuki.checks import detection

        assert self.repo
        own = settings.of_repo(self.repo)
        if lacking := trust.lacking(self.home, self.repo, trust.of_settings(own)):
            self._leave_out(lacking)
            own = replace(own, env=(), worktree=replace(own.worktree, setup=None))
        projects = detection.detect(self.repo, committed=worktree, folder=folder)

        def chosen(
            given: tuple[str, ...] | None, detected: list[Command | None]
        ) -> tuple[Command, ...]:
            return tuple(
                dict.fromkeys(filter(None, detected)) if given is None else map(Command, given)
            )

        setups = [*detection.submodules(self.repo), *(project.setup for project in projects)]
        path, virtual_env = self.bare_project.path, self.bare_project.virtual_env
        if any(project.has_own_python for project in projects):
            virtual_env = (
                None  # Poetry would install the worktree into it, in place of the user's checkout
            )
        elif not virtual_env and (self.repo / ".venv" / "pyvenv.cfg").exists():
            virtual_env = str(self.repo / ".venv")
        named = {"test": own.checks.test, "lint": own.checks.lint, "setup": own.worktree.setup}
        return replace(
            self.bare_project,
            folder=folder,
            detected=tuple(name for name, given in named.items() if given is None),
            path=f"{virtual_env}/bin:{path}"
            if virtual_env and f"{virtual_env}/bin" not in path.split(":")
            else path,
            virtual_env=virtual_env,
            test=chosen(own.checks.test, [project.test for project in projects]),
            lint=chosen(own.checks.lint, [project.lint for project in projects]),
            setup=chosen(own.worktree.setup, setups),
            copy=own.worktree.copy,
            env=(*self.user.env, *own.env),
        )

    @cached_property
    def _default_runner(self) -> str:
        if self.user.runner:
            with files.blaming(self.home / "config.toml"):
                runners.require(self.user.runner)
        return self._runner or self.user.runner or runners.default(self._path)

    @cached_property
    def _own_profiles(self) -> dict[str, Entry[Profile]]:
        return self._shelf("agents", ".md", read)

    @cached_property
    def _portable(self) -> tuple[dict[str, Entry[Profile]], list[tuple[Path, Invalid]]]:
        """Other tools' files by `vendor:name`, the repository's first; and those that lost to one of the same name."""
        from tasuki.config import vendor_profiles

        places = [(vendor, self.repo / f".{vendor}") for vendor in vendors.NAMES if self.repo]
        own = [(vendor, vendors.of_user(vendor)) for vendor in vendors.NAMES]
        shelf: dict[str, Entry[Profile]] = {}
        losers = []
        for vendor, folder in dict.fromkeys([*places, *own]):
            from_repo = (vendor, folder) not in own
            for path in vendors.agent_files(vendor, folder, follow_links=not from_repo):
                leaves = from_repo and not path.resolve().is_relative_to(folder.parent)
                try:
                    if leaves:
                        raise Invalid(f"{path}: it is a link to a file outside the repository.")
                    profile, remarks = vendor_profiles.read(vendor, path)
                    name, entry = (
                        profile.name,
                        Entry[Profile](path, profile, from_repo, vendor, remarks),
                    )
                except Invalid as error:
                    name = (
                        key(path.stem) if leaves else vendor_profiles.name_of_broken(vendor, path)
                    )
                    entry = Entry[Profile](path, error, from_repo, vendor)
                if (first := shelf.setdefault(f"{vendor}:{name}", entry)) is not entry:
                    losers.append(
                        (
                            path,
                            Invalid(
                                f"{path}: {first.path} has the name {name} too, and comes first."
                            ),
                        )
                    )
        return shelf, losers

    @cached_property
    def _skills(self) -> dict[str, Path]:
        return {
            key(folder.name): folder
            for folder in reversed(vendors.skill_folders(self.home, self.repo))
        }

    def _shelf(self, kind: str, suffix: str, read: Callable[[Path], T]) -> dict[str, Entry[T]]:
        """A broken file keeps its name, so that another never stands in for it unnoticed."""
        shelf: dict[str, Entry[T]] = {}
        for place in (files.BUILTIN, self.home, *([self.repo / ".tasuki"] if self.repo else [])):
            from_repo = place not in (files.BUILTIN, self.home)
            for path in sorted(
                path for path in (place / kind).glob("[!.]*") if path.suffix.lower() == suffix
            ):
                try:
                    item = read(path)
                    shelf[key(item.name)] = Entry(path, item, from_repo)
                except Invalid as error:
                    shelf[key(path.stem)] = Entry(path, error, from_repo)
        return shelf

    def _untrusted(self, entry: Entry[T], privileges: list[str]) -> list[str]:
        return (
            trust.lacking(self.home, self.repo, privileges) if self.repo and entry.from_repo else []
        )

    def _leave_out(self, lacking: list[str]) -> None:
        self._notice(f"Left out until you run `tasuki trust` in {self.repo}: {'; '.join(lacking)}")

    def _notice(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def _distrust(self, lacking: list[str]) -> Refused:
        return Refused(
            f"This needs your trust first: {'; '.join(lacking)}\nRun `tasuki trust` in {self.repo}."
        )


def _take(shelf: dict[str, Entry[T]], noun: str, name: str) -> tuple[Entry[T], T]:
    if not (entry := shelf.get(key(name))):
        raise NotFound(unknown(noun, name, shelf))
    if isinstance(entry.item, Invalid):
        raise entry.item
    return entry, entry.item


def read_workflow(path: Path) -> Workflow:
    with files.blaming(path):
        return definition.parse(path.stem, files.toml(path))
