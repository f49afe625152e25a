"""Turns a `TaskInput` into a `NewTask`, on which the settings of this moment are frozen."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self

from tasuki import runners
from tasuki.board import Board
from tasuki.board.tasks.new_task import ME, NewTask, with_reviewer
from tasuki.config import models
from tasuki.config.attachments import AttachmentReader
from tasuki.config.catalog import Catalog
from tasuki.config.new_workspace import parse_workspace
from tasuki.domain.errors import Invalid, NotFound, ProgramFailed
from tasuki.domain.messages import Message, Text
from tasuki.domain.profiles import API, COMMAND, DECOMPOSER, Profile
from tasuki.domain.project import ProjectConfig, Suite
from tasuki.domain.task_input import TaskInput
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action, TaskConfig, Triage
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import folded
from tasuki.domain.times import parse_time
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import checkouts
from tasuki.host.environment import Env
from tasuki.host.folders import expanded, real
from tasuki.workflows.definition import Workflow


class TaskBuilder:
    """Serves one request, and collects the notices for whoever made it.

    It looks at each repository once, however many tasks it builds. A parameter named `repo` is a
    path as the person typed it, or None for the repository that they are in.
    """

    def __init__(
        self,
        home: Path,
        now: int,
        cwd: Path | None = None,
        env: Env = os.environ,
        *,
        shared_uid: str | None = None,
    ) -> None:
        """`cwd` and `env` are those of whoever asked, which for a schedule was long ago.

        `shared_uid` names the board if several hosts share it. A worktree's first commit is then
        sent to the remote.
        """
        self.cwd = cwd or Path.cwd()
        self.uses_agent = False  # The request has looked up a profile that an agent runs.
        self._home = home
        self._now = now
        self._env = env
        self._shared_uid = shared_uid
        self._current_repo = checkouts.top_of(self.cwd)
        self._catalogs: dict[Path | None, Catalog] = {}

        self.profile = cache(self._load_profile)
        self.project = cache(self._load_project)
        self.check_servers = cache(self._check_servers)
        self.check_model = cache(self._check_model)
        self._show_checks = cache(self._add_check_notices)
        self._checkout = cache(self._find_checkout)
        self._workspace = cache(self._choose_workspace)

    @classmethod
    def for_board(cls, board: Board, cwd: Path | None = None) -> Self:
        """Return a builder for a request that is made now."""
        return cls(board.folder.home, board.now(), cwd, shared_uid=board.shared_uid)

    @property
    def notices(self) -> list[Text]:
        """What the person should know about how the request was carried out."""
        return [notice for catalog in self._catalogs.values() for notice in catalog.notices]

    @cached_property
    def attachments(self) -> AttachmentReader:
        return AttachmentReader(self._home, self.cwd, self.catalog().user.limits)

    def add_notice(self, notice: Message) -> None:
        self.catalog().notices.append(notice)

    def catalog(self, repo: str | None = None) -> Catalog:
        """Return the profiles, workflows and settings that apply in a repository."""
        if not repo:
            return self.catalog_of(None)
        return self.catalog_of(self._checkout(repo).top)

    def catalog_of(self, repo: str | Path | None) -> Catalog:
        """Return the catalog for the top folder of a repository, which may no longer exist."""
        top = self._current_repo
        if repo:
            top = Path(repo)
        if top not in self._catalogs:
            self._catalogs[top] = Catalog(self._home, top, env=self._env)
        return self._catalogs[top]

    def task(self, task_input: TaskInput) -> NewTask:
        """Build a task without its dependencies, which only the caller can look up."""
        has_command = task_input.run is not None
        if task_input.to and has_command:
            raise Invalid("new_tasks.profile_and_command")
        if task_input.triage and (task_input.to or has_command or task_input.reviewer):
            raise Invalid("new_tasks.triage_with_assignee")

        new = self.plain_task(task_input)
        if task_input.triage:
            return self._as_idea(new, task_input.repo)
        if not task_input.reviewer:
            return new
        if folded(task_input.reviewer) == ME:
            return with_reviewer(new, None)
        model = task_input.model or (new.profile.model if new.profile else None)
        reviewer = self.profile_for_model(task_input.repo, task_input.reviewer, model)
        return with_reviewer(new, reviewer)

    def profile_for_model(self, repo: str | None, name: str, model: str | None) -> Profile:
        """Return a profile that takes part in work whose model is `model`."""
        return self.catalog(repo).on_model(self.profile(repo, name), model)

    def workflow(
        self,
        workflow: Workflow,
        task_input: TaskInput,
        *,
        agent: str | None = None,
        here: bool = False,
        lands: bool = False,
    ) -> NewTask:
        """Build a workflow's root, with the input's title as its goal."""
        from tasuki.config.workflow_builder import build_workflow

        root = build_workflow(self, workflow, task_input, agent=agent, here=here, lands=lands)
        suites = tuple(Suite)
        if not lands and all(step.action is not Action.LAND for step in workflow.steps):
            suites = tuple(dict.fromkeys(step.check for step in workflow.steps if step.check))
        if suites:
            self._show_checks(root.project, suites)
        return root

    def plain_task(self, task_input: TaskInput) -> NewTask:
        """Build what a task, an idea and a workflow's root have in common."""
        attachments = self.attachments.read(task_input.attach)
        repo = task_input.repo
        workspace = self._workspace(task_input.workspace, repo)
        config = TaskConfig(
            command=task_input.run,
            checks=task_input.check,
            model=task_input.model,
            skills=self.skills(task_input.skill, repo),
            needs=task_input.needs,
            attempts=task_input.attempts,
            max_runtime=task_input.max_runtime,
            ask_after=task_input.ask_after,
            budget=task_input.budget,
            sandbox=task_input.sandbox,
        )

        profile = None
        if task_input.to:
            profile = self.profile_for_model(repo, task_input.to, task_input.model)
            self.check_model(profile, task_input.model)
        project = self._project_for(workspace, repo)
        if profile:
            self.check_servers(profile, workspace.user_folder, project.repo)
        start_at = None
        if task_input.at:
            start_at = parse_time(task_input.at, self._now)

        return NewTask(
            title=task_input.title,
            body=task_input.body,
            config=config,
            profile=profile,
            project=project,
            workspace=workspace,
            priority=task_input.priority,
            start_at=start_at,
            key=task_input.key or None,
            tenant=tenant_name(task_input.tenant or None),
            attachments=attachments,
        )

    def skills(self, names: Sequence[str], repo: str | None) -> tuple[str, ...]:
        """Return the folders of skills, each given by its name, its folder or its SKILL.md."""
        return tuple(self._skill(name, repo) for name in names)

    def require_agents(self, new: NewTask) -> None:
        """Refuse a workflow if an agent that one of its steps needs is not installed."""
        profiles = [*new.step_profiles.values(), *new.candidates]
        for runner in {profile.runner or COMMAND for profile in profiles}:
            if not runners.locate(runner):
                problem, path = runners.not_installed(runner), self._home / "config.toml"
                raise ProgramFailed("new_tasks.no_agent", problem=problem, path=path)

    def _check_model(self, profile: Profile, model: str | None) -> None:
        """Refuse a model that the built-in agent cannot use. Other hosts have other settings."""
        if profile.runner == API and not self._shared_uid:
            models.choose(self._home, model or profile.model, self._env)

    def _check_servers(self, profile: Profile, user_folder: str | None, repo: str | None) -> None:
        """Refuse a profile that names an unknown MCP server, and note the untrusted ones."""
        if profile.runner == COMMAND or not (profile.mcp or user_folder):
            return

        from tasuki.config.mcp_lookup import ServerLookup

        lookup = ServerLookup.for_task(self._home, user_folder, repo)
        try:
            lookup.for_profile(profile)
        except NotFound as error:
            if not self._shared_uid:  # Otherwise another host may have it.
                raise
            lookup.notices.append(error.message)
        for notice in lookup.notices:
            if notice not in self.notices:
                self.add_notice(notice)

    def _add_check_notices(self, project: ProjectConfig, suites: tuple[Suite, ...]) -> None:
        from tasuki.config.check_notices import describe_checks

        notices = describe_checks(project, suites)
        for notice in (*notices.facts, *notices.warnings):
            self.add_notice(notice)

    def _project_for(self, workspace: WorkspaceRecord, repo: str | None) -> ProjectConfig:
        if workspace.repo or repo:
            return self.project(repo, worktree=True)
        return self.catalog().bare_project

    def _as_idea(self, new: NewTask, repo: str | None) -> NewTask:
        triage = self.catalog(repo).user.triage
        decomposer = None
        if triage is not Triage.OFF:
            decomposer = self.profile_for_model(repo, DECOMPOSER, new.config.model)
        config = replace(new.config, triage=triage)
        return replace(new, kind=TaskKind.TRIAGE, profile=decomposer, config=config)

    def _skill(self, name: str, repo: str | None) -> str:
        if "/" not in name:
            return self.catalog(repo).skill(name)
        folder = self.cwd / expanded(name)
        if folder.name == "SKILL.md":
            folder = folder.parent
        if not (folder / "SKILL.md").is_file():
            raise Invalid("new_tasks.not_a_skill", folder=folder)
        return str(folder.resolve())

    def _load_profile(self, repo: str | None, name: str) -> Profile:
        profile = self.catalog(repo).profile(name)
        if profile.runner != COMMAND:
            self.uses_agent = True
        return profile

    def _load_project(self, repo: str | None, *, worktree: bool) -> ProjectConfig:
        subfolder = self._typed_folder(repo).relative_to(self._checkout(repo).top)
        return self.catalog(repo).project_config(worktree=worktree, folder=str(subfolder))

    def _find_checkout(self, repo: str | None) -> checkouts.Checkout:
        return checkouts.find(self._typed_folder(repo))

    def _typed_folder(self, repo: str | None) -> Path:
        folder = self.cwd / expanded(repo or ".")
        if folder.is_dir():
            return real(folder)
        return folder  # The error names it as it was typed.

    def _choose_workspace(self, typed: str | None, repo: str | None) -> WorkspaceRecord:
        default = WorkspaceKind.SCRATCH
        if repo:
            default = WorkspaceKind.WORKTREE
        find_checkout = partial(self._checkout, repo)
        return parse_workspace(typed or default, self.cwd, find_checkout, self._shared_uid)
