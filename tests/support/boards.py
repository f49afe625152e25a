"""Does to a board, inside the test's own process, what a dispatcher would do."""

from support.machine import AGENTS
from tasuki.board.read.due_schedules import due_schedules
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.dependencies import add_dependencies
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.hosts import Host, Service
from tasuki.domain.tasks import TaskConfig
from tasuki.schedules import service

HOUR = 3600


def own_hosts(board):
    """Return the hosts that a dispatcher with every agent would report for this board."""
    return [Host(board.host, Service.DISPATCHER, tuple(AGENTS), "")] if board.shared else []


def fire_due_schedules(board):
    """Create the task of each slot that is due, and return the new tasks."""
    return [
        task
        for schedule, slot in due_schedules(board)
        for task in service.fire(board, schedule, slot)
    ]


def add_chain(board, folder):
    """Add the tasks build, test and deploy, whose ids are in the opposite order."""
    deploy, test, build = (
        add_task(
            board,
            NewTask(
                name, config=TaskConfig(command=f"echo {name} >> {folder}/order"), start_at=2**42
            ),
        )
        for name in ("deploy", "test", "build")
    )
    add_dependencies(board, deploy, test)
    add_dependencies(board, test, build)
    for task in (deploy, test, build):
        edit_task(board, task, clear=["start_at"])
    return [build, test, deploy]
