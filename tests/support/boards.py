"""Does to a board, inside the test's own process, what a dispatcher would do."""

from support.machine import AGENTS
from tasuki.board.read.due_schedules import due_schedules
from tasuki.domain.hosts import Host, Service
from tasuki.schedules import service

HOUR = 3600


def own_hosts(board):
    """As a dispatcher with every agent would give them."""
    return [Host(board.host, Service.DISPATCHER, tuple(AGENTS), "")] if board.shared else []


def fire_due_schedules(board):
    return [task for schedule, slot in due_schedules(board) for task in service.fire(board, schedule, slot)]
