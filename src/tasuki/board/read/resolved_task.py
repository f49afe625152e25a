"""A task together with the profile, settings and workflow that are frozen on it."""

from pathlib import Path

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Access, Profile, Tool
from tasuki.domain.project import Command, ProjectConfig
from tasuki.domain.tasks import Task
from tasuki.workflows.definition import Workflow


@immutable
class ResolvedTask:
    """A task with everything that is frozen on it."""

    task: Task
    profile: Profile | None
    project: ProjectConfig
    workflow: Workflow | None  # its own, or the one that it is a step of

    @property
    def reviews(self) -> bool:
        return bool(self.workflow and self.task.step and self.workflow.step(self.task.step).rework)

    @property
    def rework_targets(self) -> list[str]:
        return (
            self.workflow.workers_before(self.task.step) if self.workflow and self.task.step else []
        )

    @property
    def remembers(self) -> bool:
        """What an action's agent writes is published, so it is told nothing from other tasks."""
        return bool(self.profile and not self.task.rules.publishes)

    @property
    def skills(self) -> list[Path]:
        return list(
            map(
                Path,
                dict.fromkeys(
                    [*self.task.config.skills, *(self.profile.skills if self.profile else ())]
                ),
            )
        )

    @property
    def edits(self) -> bool:
        return not self.profile or self.profile.access is Access.EDIT

    @property
    def own_commands(self) -> list[Command]:
        """The tests and linters that its agent may run."""
        shell = not self.profile or Tool.SHELL in self.profile.ceiling
        project = [
            command for command in (*self.project.test, *self.project.lint) if not command.missing
        ]
        return [*project, *map(Command, self.task.config.checks)] if shell else []


@reads
def resolve_task(tx: Transaction, task_id: int) -> ResolvedTask:
    task = tx.task(task_id)
    workflow = tx.workflow(tx.task(task.owner)) if task.step or task.workflow else None
    return ResolvedTask(task, tx.profile(task), tx.project(task), workflow)
