"""Refuses a task whose texts or settings make no sense, or are over a limit."""

from collections.abc import Iterable

from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction
from tasuki.domain.errors import Invalid
from tasuki.domain.profiles import COMMAND
from tasuki.domain.tasks import TaskConfig

_MAX_COMMAND_BYTES = 100_000  # Linux refuses a single argument of more than 128 KiB.


def check_new_task(tx: Transaction, new: NewTask) -> None:
    tx.limits.check_title(new.title)
    tx.limits.check_text("body", new.body)
    if new.key is not None:
        tx.limits.check_title(new.key, "key")
    if new.tenant is not None:
        tx.limits.check_title(new.tenant, "tenant")
    check_config(tx, new.config)
    for dependency_id in new.after:
        tx.task(dependency_id)  # This raises NotFound if there is no such task.


def check_config(tx: Transaction, config: TaskConfig) -> None:
    for resource in config.needs:
        tx.limits.check_title(resource, "resource")
    if config.attempts == 0:
        raise Invalid("tasks.zero_attempts")
    if config.command is not None:
        _check_command(tx, config.command)
    for command in config.checks:
        _check_command(tx, command)


def _check_command(tx: Transaction, command: str) -> None:
    tx.limits.check_text("command", command)
    if not command.strip():
        raise Invalid("tasks.empty_command")
    if len(command.encode()) > _MAX_COMMAND_BYTES:
        raise Invalid("tasks.command_too_long", limit=_MAX_COMMAND_BYTES)


def check_model(model: str | None, runners: Iterable[str | None]) -> None:
    """Refuse one model for a workflow whose steps use the agents of several vendors."""
    agents = sorted({runner for runner in runners if runner and runner != COMMAND})
    if model and len(agents) > 1:
        raise Invalid("tasks.model_for_several_agents", agents=agents[:-1], last=agents[-1])
