"""The profiles, workflows and settings in force in one place: the repository's, then the user's, then the built-in."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tasuki import runners
from tasuki.config import files, profiles, settings, trust
from tasuki.domain.errors import Invalid, NotFound, Refused, unknown
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Command, Origin
from tasuki.domain.text import folded
from tasuki.workflows import definition
from tasuki.workflows.definition import Workflow

T = TypeVar("T", Profile, Workflow)
Shelf = dict[str, tuple[Path, T | Invalid]]  # by folded name: its file, and what reading it gave


class Catalog:
    def __init__(self, home: Path, repo: Path | None) -> None:
        self.home, self.repo = home, repo
        self.notices: list[str] = []  # for the person: what was left out, and why

    @cached_property
    def user(self) -> settings.UserSettings:
        return settings.of_user(self.home)

    @cached_property
    def profiles(self) -> Shelf[Profile]:
        return self._shelf("agents", ".md", profiles.read)

    @cached_property
    def workflows(self) -> Shelf[Workflow]:
        return self._shelf("workflows", ".toml", _read_workflow)

    def profile(self, name: str) -> Profile:
        """With its runner chosen."""
        path, profile = self._take(self.profiles, "profile", name.removeprefix("@"))
        if lacking := self._untrusted(path, trust.of_profile(profile)):
            if profile.command:
                raise self._distrust(lacking)
            self._leave_out(lacking)
            profile = replace(profile, allow=(), env=())
        return profile if profile.runner else replace(profile, runner=self._default_runner)

    def workflow(self, name: str) -> Workflow:
        path, workflow = self._take(self.workflows, "workflow", name)
        if lacking := self._untrusted(path, trust.of_workflow(workflow)):
            raise self._distrust(lacking)
        return workflow

    def privileges(self) -> list[str]:
        """All that the repository asks to be trusted with."""
        assert self.repo
        found = trust.of_settings(settings.of_repo(self.repo))
        for path, item in [*self.profiles.values(), *self.workflows.values()]:
            if self._is_repos(path):
                if isinstance(item, Invalid):
                    raise item
                found += trust.of_profile(item) if isinstance(item, Profile) else trust.of_workflow(item)
        return found

    @cached_property
    def bare_origin(self) -> Origin:
        """For a task that does not work on the repository."""
        path = os.environ.get("PATH", os.defpath)
        return Origin(path, os.environ.get("VIRTUAL_ENV"), str(self.repo) if self.repo else None, env=self.user.env)

    def project_origin(self, *, worktree: bool) -> Origin:
        from tasuki.workspaces import detection

        assert self.repo
        own = settings.of_repo(self.repo)
        if lacking := trust.lacking(self.home, self.repo, trust.of_settings(own)):
            self._leave_out(lacking)
            own = replace(own, env=(), worktree=replace(own.worktree, setup=None))
        projects = detection.detect(self.repo, committed=worktree)

        def chosen(given: tuple[str, ...] | None, detected: list[Command | None]) -> tuple[Command, ...]:
            return tuple(filter(None, detected) if given is None else map(Command, given))

        setups = [*detection.submodules(self.repo), *(project.setup for project in projects)]
        path, virtual_env = self.bare_origin.path, self.bare_origin.virtual_env
        if any(project.has_own_python for project in projects):
            virtual_env = None  # Poetry would install the worktree into it, in place of the user's checkout
        elif not virtual_env and (self.repo / ".venv" / "pyvenv.cfg").exists():
            virtual_env = str(self.repo / ".venv")
        return replace(
            self.bare_origin,
            path=f"{virtual_env}/bin:{path}" if virtual_env and f"{virtual_env}/bin" not in path.split(":") else path,
            virtual_env=virtual_env,
            test=chosen(own.checks.test, [project.test for project in projects]),
            lint=chosen(own.checks.lint, [project.lint for project in projects]),
            setup=chosen(own.worktree.setup, setups),
            copy=own.worktree.copy,
            env=(*self.user.env, *own.env),
        )

    @cached_property
    def _default_runner(self) -> str:
        if self.user.runner and self.user.runner not in runners.AGENTS:
            raise Invalid(f"{self.home / 'config.toml'}: {unknown('runner', self.user.runner, runners.AGENTS)}")
        return self.user.runner or runners.default()

    def _shelf(self, kind: str, suffix: str, read: Callable[[Path], T]) -> Shelf[T]:
        """A broken file keeps its name, so that another never stands in for it unnoticed."""
        shelf: Shelf[T] = {}
        for place in (files.BUILTIN, self.home, *([self.repo / ".tasuki"] if self.repo else [])):
            for path in sorted(path for path in (place / kind).glob("[!.]*") if path.suffix.lower() == suffix):
                try:
                    item = read(path)
                    shelf[folded(item.name)] = (path, item)
                except Invalid as error:
                    shelf[folded(path.stem)] = (path, error)
        return shelf

    def _take(self, shelf: Shelf[T], noun: str, name: str) -> tuple[Path, T]:
        if folded(name) not in shelf:
            raise NotFound(unknown(noun, name, shelf))
        path, item = shelf[folded(name)]
        if isinstance(item, Invalid):
            raise item
        return path, item

    def _is_repos(self, path: Path) -> bool:
        return bool(self.repo and path.parent.parent == self.repo / ".tasuki" != self.home)

    def _untrusted(self, path: Path, privileges: list[str]) -> list[str]:
        return trust.lacking(self.home, self.repo, privileges) if self.repo and self._is_repos(path) else []

    def _leave_out(self, lacking: list[str]) -> None:
        notice = f"Left out until you run `tasuki trust` in {self.repo}: {'; '.join(lacking)}"
        if notice not in self.notices:
            self.notices.append(notice)

    def _distrust(self, lacking: list[str]) -> Refused:
        return Refused(f"This needs your trust first: {'; '.join(lacking)}\nRun `tasuki trust` in {self.repo}.")


def _read_workflow(path: Path) -> Workflow:
    with files.blaming(path):
        return definition.parse(path.stem, files.toml(path))
