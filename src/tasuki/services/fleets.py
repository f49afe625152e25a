"""Adds a fleet: one task for each row of a file."""

from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.tasks.batches import BatchResult, add_batch
from tasuki.board.tasks.new_task import NewTask
from tasuki.config import fleets
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.task_input import TaskInput, TaskTemplate
from tasuki.host.folders import expanded
from tasuki.services import new_tasks


def add(board: Board, builder: TaskBuilder, task_input: TaskInput, file: Path) -> BatchResult:
    """Add all the tasks, or none if one row is invalid."""
    task_input = new_tasks.assign_by_mention(builder, task_input)
    template = TaskTemplate(task_input, each=str(builder.cwd / expanded(file)))
    after = new_tasks.dependencies_of(task_input)
    batch = [replace(new, after=after) for new in build_all(board, builder, template)]
    try:
        return add_batch(board, batch, fleet=True)
    except TasukiError as error:
        raise Invalid("fleets.not_stored", file=template.each, problem=error) from None


def build_all(
    board: Board, builder: TaskBuilder, template: TaskTemplate, date: str | None = None
) -> list[NewTask]:
    """Build a template's tasks, and refuse them all at the first invalid row."""
    batch = []
    for result in fleets.expand(template, builder, board.limits, date):
        if isinstance(result, TasukiError):
            raise Invalid("fleets.not_built", problem=result)
        batch.append(result)
    return batch
