"""Reads a task together with the profile, settings and workflow that are frozen on it."""

from pathlib import Path

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Access, Profile, Tool
from tasuki.domain.project import Command, ProjectConfig
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.workflows.definition import Workflow


@immutable
class ResolvedTask:
    """A task with everything that is frozen on it."""

    task: Task
    profile: Profile | None
    project: ProjectConfig
    workflow: Workflow | None  # The task is the root or a step of this workflow.

    @property
    def reviews(self) -> bool:
        """Tell whether the task is a step that can send work back."""
        if not self.workflow or not self.task.step:
            return False
        return bool(self.workflow.step(self.task.step).rework)

    @property
    def rework_targets(self) -> list[str]:
        """Return the names of the steps that this step could send work back to."""
        if not self.workflow or not self.task.step:
            return []
        return self.workflow.workers_before(self.task.step)

    @property
    def has_memory(self) -> bool:
        """Tell whether its agent has a memory.

        An agent whose words are published must be told nothing from other tasks.
        """
        return self.profile is not None and not self.task.rules.publishes

    @property
    def skills(self) -> list[Path]:
        """Return the folders of the task's skills and of its profile's."""
        folders = list(self.task.config.skills)
        if self.profile:
            folders += self.profile.skills
        return [Path(folder) for folder in dict.fromkeys(folders)]

    @property
    def edits(self) -> bool:
        """Tell whether the task may change files. One without a profile always may."""
        return not self.profile or self.profile.access is Access.EDIT

    @property
    def allowed_commands(self) -> list[Command]:
        """Return the tests, linters and checks that its agent may run."""
        if self.profile and Tool.SHELL not in self.profile.possible_tools:
            return []
        project_commands = [*self.project.test, *self.project.lint]
        available = [command for command in project_commands if not command.missing]
        return available + [Command(check) for check in self.task.config.checks]


@reads
def resolve_task(tx: Transaction, task_id: int) -> ResolvedTask:
    task = tx.task(task_id)
    workflow = None
    if task.step or task.kind is TaskKind.WORKFLOW:
        workflow = tx.workflow(tx.task(task.owner))
    return ResolvedTask(task, tx.profile(task), tx.project(task), workflow)
