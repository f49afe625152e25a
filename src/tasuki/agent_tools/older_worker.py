"""Carries out a board tool for a run whose worker was started by Tasuki 0.1.0, before an upgrade.

That worker loads its tools at the first call, and fails if the upgrade has moved their files.
Without this, the run could not hand off its result.
"""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any

from tasuki.agent_tools import socket
from tasuki.agent_tools.handlers import ToolHandlers
from tasuki.board import Board
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.runs.progress import Progress, append_transcript
from tasuki.board.runs.verdicts import record_verdict
from tasuki.config import settings
from tasuki.config.catalog import for_run
from tasuki.domain.errors import Refused
from tasuki.git.worktrees import resolve_inside
from tasuki.host import attached_files, folders
from tasuki.secrets import scanning


def call_directly(name: str, arguments: Any) -> Any:
    handlers = _handlers()
    if name == socket.DESCRIBE:
        return handlers.describe()
    return handlers.call(name, arguments)


@cache
def _handlers() -> ToolHandlers:
    folder = folders.chosen()
    if folder.path != Path(os.environ[socket.INSIDE]):  # A run has no login to a shared board.
        raise Refused("processes.older_worker")

    board = Board(folder, settings.of_user(folder.home).limits, create=False)
    run = board.run(int(os.environ["TASUKI_RUN"]))
    resolved = resolve_task(board, run.task)
    workspace = board.workspace(resolved.task.workspace)
    mask = scanning.mask_for(resolved, workspace)
    catalog = for_run(folder.home, resolved.project, run.runner, run.model)

    def list_profiles() -> str:
        return ", ".join(catalog.profiles)

    def read_file(name: str) -> bytes:
        path = resolve_inside(Path(workspace.path), name)
        return attached_files.read(path, board.limits, folder.home)

    def show_progress(text: str) -> None:
        append_transcript(board, run.id, Progress(activity=mask(text)))

    return ToolHandlers(
        board,
        resolved,
        run.id,
        read_file,
        mask,
        catalog.profile,
        list_profiles,
        show_progress,
        partial(record_verdict, board, run.id),
    )
