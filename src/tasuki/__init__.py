"""A durable task board for AI agents."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tasuki.api import Board
    from tasuki.board.read.json_types import Event, Outline, Task
    from tasuki.domain.errors import TasukiError

__all__ = ["Board", "Event", "Outline", "Task", "TasukiError"]


def __getattr__(name: str) -> object:
    """Import a public name on demand, so that the command line and the workers load none of it."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(name)
    if name == "TasukiError":
        return getattr(import_module("tasuki.domain.errors"), name)
    return getattr(import_module("tasuki.api"), name)
