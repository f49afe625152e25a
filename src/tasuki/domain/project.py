"""A project's commands and settings, as they are frozen on a task."""

from enum import StrEnum

from tasuki.domain.immutable import immutable


class Suite(StrEnum):
    TEST = "test"
    LINT = "lint"

    @property
    def role(self) -> str:
        return "test-runner" if self is Suite.TEST else "linter"


@immutable
class Command:
    """One of a project's own commands."""

    shell: str
    folder: str = "."
    stem: str | None = (
        None  # what an agent may run with other arguments; by default the whole command
    )
    probe: str | None = None  # exits 0 if the tool is installed
    missing: str | None = None  # why it cannot run at all


@immutable
class ProjectConfig:
    """The caller's surroundings and the repository's settings, as they were when the task was created."""

    path: str = ""
    virtual_env: str | None = None
    repo: str | None = None
    test: tuple[Command, ...] = ()
    lint: tuple[Command, ...] = ()
    setup: tuple[Command, ...] = ()
    copy: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    folder: str = "."  # The person was in this folder of the repository.
    detected: tuple[
        str, ...
    ] = ()  # Which of test, lint and setup were detected, and not named in the settings.

    def commands(self, suite: Suite) -> tuple[Command, ...]:
        return self.test if suite is Suite.TEST else self.lint
