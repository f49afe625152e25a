"""Chooses the profile that fixes a merge."""

from contextlib import suppress

from tasuki.board import Board
from tasuki.board.read.records import get_timeline
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.ways_out import work_of
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import TasukiError
from tasuki.domain.profiles import API, COMMAND, RESOLVER, Profile
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task


def resolver_for(board: Board, builder: TaskBuilder, task: Task) -> Profile:
    """Return the resolver, on the agent that the person chose for this work if they chose one."""
    catalog = builder.catalog_of(resolve_task(board, task.id).project.repo)
    resolver = catalog.profile(RESOLVER)
    if resolver.runner == COMMAND:
        return resolver

    for member, _ in reversed(get_timeline(board, work_of(board, task).id)):
        if member.kind is TaskKind.WORK and member.by_agent and member.assignee:
            assert member.runner
            model = None
            if member.runner == API:
                model = member.model_on(API, resolve_task(board, member.id).profile)
            with suppress(TasukiError):  # The profile may have been deleted since.
                if catalog.profile(member.assignee).runner != member.runner:
                    return catalog.on_model(resolver.on_runner(member.runner), model)
            if model:
                return catalog.on_model(resolver, model)
    return resolver
