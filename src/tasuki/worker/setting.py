"""What all the parts of a worker share, and the environment that a run's processes get."""

import os
import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.board import Board
from tasuki.board.views import Job
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Kind
from tasuki.host import environment, processes, tree
from tasuki.runners import BY_COMMAND
from tasuki.tools import line
from tasuki.tools.secrets import Mask
from tasuki.tools.workplace import Workplace
from tasuki.worker.journal import Journal
from tasuki.worker.supervisor import Supervisor

if TYPE_CHECKING:
    from tasuki.config.catalog import Catalog

FIRST_PORT, PORTS_PER_RUN = 20_000, 10


@immutable
class Setting:
    board: Board
    run: Run
    job: Job
    mask: Mask
    journal: Journal
    supervisor: Supervisor
    workplace: Workplace

    @property
    def folder(self) -> Path:
        return self.board.folder.run(self.run.id)

    @cached_property
    def catalog(self) -> "Catalog":
        """For the profiles that it hands work to. Those that name no runner get this run's."""
        from tasuki.config.catalog import Catalog

        repo, runner = self.job.origin.repo, self.run.runner
        return Catalog(self.board.folder.home, Path(repo) if repo else None, None if runner in BY_COMMAND else runner)

    @cached_property
    def env(self) -> dict[str, str]:
        """For the project's own commands, once the workspace is open. It has no line to the board."""
        return self.env_in(self.job.origin.folder)

    def env_in(self, folder: str) -> dict[str, str]:
        """Return the environment for commands about one folder of the project, which may have its own Python."""
        env = base_env(self.board, self.run, self.job)
        record = self.workplace.record
        if record.repo:
            from tasuki.workspaces import python_path

            env = python_path.for_package(Path(record.repo), self.workplace.path, folder, env)
        if record.kind is Kind.WORKTREE:
            env |= {"POETRY_VIRTUALENVS_CREATE": "true", "POETRY_VIRTUALENVS_IN_PROJECT": "true"}
        return env | {"PWD": str(self.workplace.path)}


def base_env(board: Board, run: Run, job: Job) -> dict[str, str]:
    folder = board.folder.run(run.id)
    # The dispatcher's own PATH comes last, so that a retry finds what has been installed since.
    path = [str(folder / "bin"), *job.origin.path.split(os.pathsep), *os.get_exec_path()]
    # Boards start their ranges in different places, since they do not know of each other's runs.
    port = FIRST_PORT + (int(board.uid, 16) + run.slot) % 1200 * PORTS_PER_RUN
    return environment.only(os.environ, [*environment.BASICS, *job.origin.env]) | {
        **({"VIRTUAL_ENV": job.origin.virtual_env} if job.origin.virtual_env else {}),
        "PATH": os.pathsep.join(dict.fromkeys(filter(None, path))),
        "TASUKI_HOME": str(board.folder.home),
        "TASUKI_BOARD": board.folder.name,
        "TASUKI_TASK": str(job.task.id),
        "TASUKI_RUN": str(run.id),
        **({"TASUKI_DATE": slot[:10]} if (slot := board.task(job.task.top).orders.slot) else {}),
        "TASUKI_PORT": str(port),
        line.INSIDE: str(board.folder.path),
        tree.VARIABLE: tree.mark_for(run.token),
    }


def make_folder(folder: Path) -> None:
    """With a `tasuki` for PATH. Tasuki's own bin folder would bring its other programs along."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    script = folder / "bin" / "tasuki"
    script.unlink(missing_ok=True)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(processes.TASUKI)} "$@"\n')
    script.chmod(0o700)
