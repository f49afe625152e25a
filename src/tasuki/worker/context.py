"""What all the parts of a worker share, and the environment that a run's processes get."""

import os
import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.agent_tools import socket
from tasuki.board import Board
from tasuki.board.read.resolved_task import ResolvedTask
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Run
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.host import environment, process_tree, processes
from tasuki.runners import BY_COMMAND
from tasuki.secrets.masking import Mask
from tasuki.worker.supervisor import Supervisor
from tasuki.worker.transcript import Transcript
from tasuki.workspaces.workspace import Workspace

if TYPE_CHECKING:
    from tasuki.config.catalog import Catalog

FIRST_PORT, PORTS_PER_RUN = 20_000, 10


@immutable
class RunContext:
    board: Board
    run: Run
    job: ResolvedTask
    mask: Mask
    transcript: Transcript
    supervisor: Supervisor
    workspace: Workspace

    @property
    def folder(self) -> Path:
        return self.board.folder.run(self.run.id)

    @cached_property
    def catalog(self) -> "Catalog":
        """For the profiles that it hands work to. Those that name no runner get this run's."""
        from tasuki.config.catalog import Catalog

        repo, runner = self.job.project.repo, self.run.runner
        return Catalog(
            self.board.folder.home,
            Path(repo) if repo else None,
            None if runner in BY_COMMAND else runner,
        )

    @cached_property
    def env(self) -> dict[str, str]:
        """For the project's own commands, once the workspace is open. It has no line to the board."""
        return self.env_in(self.job.project.folder)

    def env_in(self, folder: str) -> dict[str, str]:
        """Return the environment for commands about one folder of the project, which may have its own Python."""
        env = base_env(self.board, self.run, self.job)
        record = self.workspace.record
        if record.repo:
            from tasuki.checks import python_path

            env = python_path.for_package(
                Path(record.repo), self.workspace.path, folder, env, self.workspace.sandbox
            )
        if record.kind is WorkspaceKind.WORKTREE:
            env |= {"POETRY_VIRTUALENVS_CREATE": "true", "POETRY_VIRTUALENVS_IN_PROJECT": "true"}
        return env | {"PWD": str(self.workspace.path)}


def base_env(board: Board, run: Run, job: ResolvedTask) -> dict[str, str]:
    folder = board.folder.run(run.id)
    # The dispatcher's own PATH comes last, so that a retry finds what has been installed since.
    path = [str(folder / "bin"), *job.project.path.split(os.pathsep), *os.get_exec_path()]
    # Boards start their ranges in different places, since they do not know of each other's runs.
    port = FIRST_PORT + (int(board.uid, 16) + run.slot) % 1200 * PORTS_PER_RUN
    return environment.only(os.environ, [*environment.BASICS, *job.project.env]) | {
        **({"VIRTUAL_ENV": job.project.virtual_env} if job.project.virtual_env else {}),
        "PATH": os.pathsep.join(dict.fromkeys(filter(None, path))),
        "TASUKI_HOME": str(board.folder.home),
        "TASUKI_BOARD": board.folder.name,
        "TASUKI_TASK": str(job.task.id),
        "TASUKI_RUN": str(run.id),
        **({"TASUKI_DATE": slot[:10]} if (slot := board.task(job.task.top).config.slot) else {}),
        "TASUKI_PORT": str(port),
        socket.INSIDE: str(board.folder.path),
        process_tree.VARIABLE: process_tree.mark_for(run.token),
    }


def make_folder(folder: Path) -> None:
    """With a `tasuki` for PATH. Tasuki's own bin folder would bring its other programs along."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    script = folder / "bin" / "tasuki"
    script.unlink(missing_ok=True)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(processes.TASUKI)} "$@"\n')
    script.chmod(0o700)
