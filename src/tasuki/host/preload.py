"""Loads all the code that a long-lived process may need, so that an upgrade cannot break it.

Tasuki imports most modules only when it needs them, because that makes it start faster. But an
upgrade replaces the files of a running process, which would then mix old and new modules.
"""

import logging
import threading
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
DELAY = 1.0  # A process that ends within this many seconds does not pay for the imports.

# Workers and dispatchers either never use these or import them at their start.
_FRONT_DOORS = {"api", "cli", "mcp", "web"}
_OPTIONAL = {"postgres", "postgres_connection", "ray"}  # These need an extra that may be missing.
_LARGE = {"sdk_client", "sdk_transports"}  # A run that needs these loads them before its agent.
_FOR_OTHERS = {"reporters", "model_service", "fetch_script"}  # Other processes load these.
_LEFT_OUT = {"__main__"} | _OPTIONAL | _LARGE | _FOR_OTHERS


def load_everything_soon() -> None:
    timer = threading.Timer(DELAY, load_everything)
    timer.daemon = True
    timer.start()


def load_everything() -> None:
    for name in module_names():
        import_module(name)
    logging.getLogger(__name__).info("All modules are loaded")


def module_names() -> Iterator[str]:
    for path in sorted(_PACKAGE.rglob("*.py")):
        parts = path.relative_to(_PACKAGE).with_suffix("").parts
        if parts[0] not in _FRONT_DOORS and _LEFT_OUT.isdisjoint(parts):
            yield ".".join(["tasuki", *parts]).removesuffix(".__init__")


def installed_at() -> float:
    """Return a time that changes with each upgrade. It is 0 while the files are being replaced."""
    try:
        return Path(__file__).stat().st_ctime
    except FileNotFoundError:
        return 0
