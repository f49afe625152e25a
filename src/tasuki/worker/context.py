"""What all the parts of a worker share, and the environment that a run's processes get."""

import os
import shlex
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.board import Board
from tasuki.board.read.resolved_task import ResolvedTask, resolve_task
from tasuki.domain.history import Attachment
from tasuki.domain.immutable import immutable
from tasuki.domain.project import ProjectConfig
from tasuki.domain.proof import Proof
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.host import disk, environment, process_tree, processes
from tasuki.secrets import scanning
from tasuki.secrets.masking import Mask
from tasuki.worker.supervisor import Supervisor
from tasuki.worker.transcript import Transcript
from tasuki.workspaces import command_env
from tasuki.workspaces.workspace import Workspace

if TYPE_CHECKING:
    from tasuki.board.runs.finish import WorkspaceFindings
    from tasuki.config.catalog import Catalog
    from tasuki.mcp_servers.switchboard import Switchboard
    from tasuki.worker.inbox import Inbox

_FIRST_PORT = 20_000
_PORTS_PER_RUN = 10
_PORT_RANGES = 1200


class Observations:
    """What this worker has seen of the run. A worker that follows a dead one has missed some."""

    agent_started: bool = False  # This worker has started the agent or the shell command.
    denial_note: str = ""  # The person wrote this with the latest denial.
    files_before: object = None  # The fingerprint of the files when an editing agent started.
    findings: "WorkspaceFindings | None" = None  # What it saw when it saved the files.
    proof: Proof | None = None  # It has measured this for a reviewer's briefing.
    has_checkpoint: bool | None = None  # It is False if the user's own folder is too large for one.
    folder_reviewed: bool = False  # It has compared the user's own folder with its checkpoint.


@immutable
class RunContext:
    """One run, with everything that its worker needs to carry it out."""

    board: Board
    run: Run  # The run as it was just before this worker took it.
    resolved: ResolvedTask
    mask: Mask
    transcript: Transcript
    supervisor: Supervisor
    workspace: Workspace
    observations: Observations

    @property
    def task(self) -> Task:
        return self.resolved.task

    @property
    def project(self) -> ProjectConfig:
        return self.resolved.project

    @property
    def makes_the_attempt(self) -> bool:
        """Tell whether the run is fresh: it has had no worker before, and has no verdict."""
        return not self.run.pid and not self.run.verdict

    @property
    def folder(self) -> Path:
        """Return the folder for the run's temporary files."""
        return self.board.folder.run(self.run.id)

    @property
    def given(self) -> Path:
        """Return the folder for the attachments and skills, which the agent may read."""
        return self.folder / "given"

    @cached_property
    def catalog(self) -> "Catalog":
        """Return the profiles that the run can hand work to."""
        from tasuki.config import catalog

        return catalog.for_run(
            self.board.folder.home, self.project, self.run.runner, self.run.model
        )

    @cached_property
    def switchboard(self) -> "Switchboard":
        """Return what connects the agent's program to the board's tools and to other servers."""
        from tasuki.mcp_servers.switchboard import Switchboard

        return Switchboard(self.folder / "relay")

    @cached_property
    def inbox(self) -> "Inbox":
        """Return what gets comments and the person's files to the agent."""
        from tasuki.worker.inbox import Inbox

        return Inbox(self)

    @cached_property
    def env(self) -> dict[str, str]:
        """Return the environment for the project's own commands. The workspace must be open.

        It gives no access to the board tools.
        """
        return self.env_in(self.project.folder)

    def env_in(self, folder: str) -> dict[str, str]:
        """Return the environment for one folder of the project, which may have its own Python."""
        base = _base_env(self.board, self.run, self.resolved)
        return command_env.in_folder(self.workspace, folder, base)

    def give(self, attachment: Attachment, content: bytes) -> Path:
        """Write a copy of an attachment for the agent, and return its path."""
        path = self.given / str(attachment.task) / attachment.name
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        return path

    def remove_folder(self) -> None:
        disk.delete_folder(self.folder)


def create(board: Board, run: Run) -> RunContext:
    """Read what the run needs from the board, and make the folder for its temporary files."""
    resolved = resolve_task(board, run.task)
    logins = environment.only(os.environ, environment.PUBLISHING)
    workspace = Workspace(board, run.task, _base_env(board, run, resolved) | logins, run.id)
    if workspace.record.repo:  # The frozen path is out of date if the repository has been moved.
        resolved = replace(resolved, project=replace(resolved.project, repo=workspace.record.repo))
    mask = scanning.mask_for(resolved, workspace.record)
    transcript = Transcript(board, run.id, mask, workspace.path)
    supervisor = Supervisor(board, run, resolved.task, transcript)

    ctx = RunContext(board, run, resolved, mask, transcript, supervisor, workspace, Observations())
    _install_tasuki_command(ctx.folder / "bin")
    return ctx


def _base_env(board: Board, run: Run, resolved: ResolvedTask) -> dict[str, str]:
    """Return the variables that every process of the run gets."""
    env = command_env.for_task(board, resolved.task, resolved.project)
    env["PATH"] = f"{board.folder.run(run.id) / 'bin'}{os.pathsep}{env['PATH']}"
    env["TASUKI_RUN"] = str(run.id)
    env["TASUKI_PORT"] = str(_first_port(board, run))
    return env | process_tree.variables(run.token, board.folder.run(run.id), env)


def _first_port(board: Board, run: Run) -> int:
    # Boards start their ranges in different places, since they do not know of each other's runs.
    number_of_range = (int(board.uid, 16) + run.slot) % _PORT_RANGES
    return _FIRST_PORT + number_of_range * _PORTS_PER_RUN


def _install_tasuki_command(folder: Path) -> None:
    """Write a `tasuki` for the run's PATH. Tasuki's own bin folder would bring other programs."""
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "tasuki"
    script.unlink(missing_ok=True)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(processes.TASUKI)} "$@"\n')
    script.chmod(0o700)
