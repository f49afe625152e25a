"""Does to a board, inside the test's own process, what a dispatcher would do."""

from support.machine import AGENTS
from tasuki.desk import schedules
from tasuki.domain.hosts import Host, Service

HOUR = 3600


def own_hosts(board):
    """As a dispatcher with every agent would give them."""
    return [Host(board.host, Service.DISPATCHER, tuple(AGENTS), "")] if board.shared else []


def fire_due_schedules(board):
    return [task for schedule, slot in board.due_schedules() for task in schedules.fire(board, schedule, slot)]
