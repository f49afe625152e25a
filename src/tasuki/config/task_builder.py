"""Turns what a person asked for into drafts, with the settings of this moment frozen on them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tasuki import runners
from tasuki.board.tasks.new_task import ME, NewTask, as_workflow, with_reviewer
from tasuki.config.catalog import Catalog
from tasuki.domain.errors import Invalid, ProgramFailed
from tasuki.domain.messages import Text
from tasuki.domain.profiles import COMMAND, DECOMPOSER
from tasuki.domain.project import ProjectConfig
from tasuki.domain.task_input import TaskInput
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Action, TaskConfig, Triage
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import folded
from tasuki.domain.times import parse_time
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.git import checkouts
from tasuki.host.environment import Env
from tasuki.host.folders import expanded
from tasuki.workflows.definition import Workflow


class TaskBuilder:
    """Looks at each repository once, however many tasks are drafted."""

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

        `shared_uid` names the board if several hosts share it. A worktree's first commit is then sent to the remote.
        """
        self._home, self._now, self._env, self._shared_uid = home, now, env, shared_uid
        self.cwd = cwd or Path.cwd()
        self._here = checkouts.top_of(self.cwd)
        self._catalogs: dict[Path | None, Catalog] = {}
        self._checkout = cache(lambda repo: checkouts.find(self.cwd / expanded(repo or ".")))
        self._workspace = cache(self._new_workspace)
        self._project = cache(self._new_project)
        self.profile = cache(lambda repo, name: self.catalog(repo).profile(name))

    @property
    def notices(self) -> list[Text]:
        return [notice for catalog in self._catalogs.values() for notice in catalog.notices]

    def catalog(self, repo: str | None = None) -> Catalog:
        """The named repository's, or that of the one that the command was typed in."""
        return self.catalog_of(self._checkout(repo).top if repo else None)

    def catalog_of(self, repo: str | Path | None) -> Catalog:
        """For the top of a repository, which may be gone by now."""
        top = Path(repo) if repo else self._here
        if top not in self._catalogs:
            self._catalogs[top] = Catalog(self._home, top, env=self._env)
        return self._catalogs[top]

    def task(self, request: TaskInput) -> NewTask:
        """Without its dependencies, which are the caller's to look up."""
        if request.to and request.run is not None:
            raise Invalid("Give either a profile (to) or a command (run), not both.")
        if request.triage and (request.to or request.run is not None or request.reviewer):
            raise Invalid(
                "Triage chooses who does the work, so it goes without to, run and reviewer."
            )
        draft = self._draft(request)
        if request.triage:
            setting = self.catalog(request.repo).user.triage
            decomposer = None if setting is Triage.OFF else self.profile(request.repo, DECOMPOSER)
            return replace(
                draft,
                kind=TaskKind.TRIAGE,
                profile=decomposer,
                config=replace(draft.config, triage=setting),
            )
        if request.reviewer:
            return with_reviewer(
                draft,
                None
                if folded(request.reviewer) == ME
                else self.profile(request.repo, request.reviewer),
            )
        return draft

    def require_agents(self, plan: NewTask) -> None:
        for runner in {profile.runner or COMMAND for profile in plan.step_profiles.values()}:
            if not runners.locate(runner):
                raise ProgramFailed(
                    f"No agent to work with: {runners.not_installed(runner)}\n`tasuki demo` needs none."
                )

    def _draft(self, request: TaskInput) -> NewTask:
        workspace = self._workspace(request.workspace, request.repo)
        catalog = self.catalog(request.repo)
        return NewTask(
            title=request.title,
            body=request.body,
            config=TaskConfig(
                command=request.run,
                checks=request.check,
                model=request.model,
                skills=self.skills(request.skill, request.repo),
                needs=request.needs,
                attempts=request.attempts,
                max_runtime=request.max_runtime,
                ask_after=request.ask_after,
                budget=request.budget,
            ),
            profile=self.profile(request.repo, request.to) if request.to else None,
            project=self._project(request.repo, True)
            if workspace.repo or request.repo
            else catalog.bare_project,
            workspace=workspace,
            priority=request.priority,
            start_at=parse_time(request.at, self._now) if request.at else None,
            key=request.key or None,
            tenant=tenant_name(request.tenant or None),
        )

    def skills(self, named: Sequence[str], repo: str | None) -> tuple[str, ...]:
        """By name, or by the path of a folder or its SKILL.md."""
        found = []
        for name in named:
            path = self.cwd / expanded(name)
            folder = path.parent if path.name == "SKILL.md" else path
            if "/" in name and not (folder / "SKILL.md").is_file():
                raise Invalid(f"{folder} is no skill: it has no SKILL.md.")
            found.append(str(folder.resolve()) if "/" in name else self.catalog(repo).skill(name))
        return tuple(found)

    def workflow(
        self,
        workflow: Workflow,
        request: TaskInput,
        *,
        agent: str | None = None,
        here: bool = False,
    ) -> NewTask:
        if agent:
            runners.require(agent, "agent")
        draft = self._draft(
            replace(
                request,
                workspace=WorkspaceKind.WORKTREE
                if here
                else request.workspace or workflow.workspace,
            )
        )
        if here:
            checkout = replace(
                draft.workspace,
                kind=WorkspaceKind.DIR,
                path=draft.workspace.repo or "",
                remote=None,
            )
            draft = replace(draft, workspace=checkout, project=self._project(request.repo, False))
        if not draft.workspace.repo and any(step.check or step.action for step in workflow.steps):
            raise Invalid(
                f"The workflow {workflow.name} has checks or actions, so it needs a worktree."
            )
        if here and any(step.action is Action.LAND for step in workflow.steps):
            raise Invalid(
                f"The workflow {workflow.name} lands its work, so it needs a worktree of its own."
            )
        for _, name in workflow.roles():
            self.profile(request.repo, name)  # so that a lack of trust shows now
        profiles = {
            step.profile: self.profile(request.repo, step.profile)
            for step in workflow.steps
            if step.profile
        }
        if agent:
            profiles = {
                name: role if role.runner == COMMAND else role.on(agent)
                for name, role in profiles.items()
            }
        return as_workflow(draft, workflow, profiles)

    def _new_project(self, repo: str | None, worktree: bool) -> ProjectConfig:
        place = (self.cwd / expanded(repo or ".")).resolve()
        folder = place.relative_to(self._checkout(repo).top)
        return self.catalog(repo).project_config(worktree=worktree, folder=str(folder))

    def _offer_to_other_hosts(self, checkout: checkouts.Checkout) -> str | None:
        """Push the commit that a worktree starts from, and return the remote, if the user has named one."""
        if not self._shared_uid:
            return None
        from tasuki.git import remotes
        from tasuki.git.command import Git

        remote = remotes.named(Git(checkout.top))
        if remote:
            remotes.offer_start(Git(checkout.top), remote, checkout.head, self._shared_uid)
        return remote

    def _new_workspace(self, typed: str | None, repo: str | None) -> WorkspaceRecord:
        kind, colon, path = (
            (typed or (WorkspaceKind.WORKTREE if repo else WorkspaceKind.SCRATCH))
            .strip()
            .partition(":")
        )
        match folded(kind), colon:
            case WorkspaceKind.SCRATCH, "":
                return WorkspaceRecord()
            case WorkspaceKind.WORKTREE, "":
                checkout = self._checkout(repo)
                remote = self._offer_to_other_hosts(checkout)
                return WorkspaceRecord(
                    WorkspaceKind.WORKTREE,
                    repo=str(checkout.top),
                    target=checkout.branch,
                    head=checkout.head,
                    remote=remote,
                )
            case WorkspaceKind.DIR, ":" if path.strip():
                folder = (self.cwd / expanded(path.strip())).resolve()
                if not folder.is_dir() and (folder.exists() or not folder.parent.is_dir()):
                    raise Invalid(f"There is no folder {folder}. Create it first.")
                return WorkspaceRecord(WorkspaceKind.DIR, path=str(folder))
        raise Invalid(f"{typed!r} is not a workspace. Use scratch, worktree or dir:PATH.")
