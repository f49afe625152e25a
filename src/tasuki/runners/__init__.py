"""Finds the runners. A runner drives one program that can do a run, such as Claude Code.

Each built-in agent has a package here, with its runner in `runner.py`. Other packages add theirs
by an entry point.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

from tasuki.domain.errors import Invalid, NotFound, ProgramFailed
from tasuki.domain.messages import Message, unknown
from tasuki.domain.profiles import API, COMMAND

if TYPE_CHECKING:
    from pathlib import Path

    from tasuki.host.environment import Env
    from tasuki.runners.protocol import Runner

_AGENTS = ("claude", "codex", "gemini", "opencode")  # The first one installed is the default.
BY_COMMAND = ("acp", COMMAND)  # For these, the profile names the program.
_BUILT_IN = (*_AGENTS, API, *BY_COMMAND)


def agents() -> list[str]:
    """Name the runners that need no command from a profile, also those of other packages."""
    return [*_AGENTS, API, *_plugins()]


def require(name: str, noun: str = "runner", *, by_command: bool = False) -> None:
    """Refuse an unknown name. With `by_command`, the runners in `BY_COMMAND` count too."""
    others = BY_COMMAND if by_command else ()
    if name in (*_AGENTS, API, *others):  # This saves a slow search of the installed packages.
        return
    if name not in _plugins():
        raise NotFound(unknown(noun, name, [*agents(), *others]))


def load(name: str) -> "Runner":
    """Import a runner's module."""
    require(name, by_command=True)
    if name in _BUILT_IN:
        module = name if name == COMMAND else f"{name}.runner"
        return cast("Runner", import_module(f"{__name__}.{module}"))
    try:
        return cast("Runner", import_module(_plugins()[name]))
    except Exception as error:
        raise ProgramFailed("runners.cannot_load", runner=name, error=repr(error)) from None


def steers(name: str) -> bool:
    """Say whether a runner passes comments to its agent while that works."""
    if name in _BUILT_IN:  # This spares a comment the import of the runner.
        return name != COMMAND
    with suppress(NotFound, ProgramFailed):
        return bool(getattr(load(name), "STEERS", False))
    return False


def loaded() -> Iterator["Runner"]:
    """Yield each agent's runner that can be loaded. One broken package must not stop the rest."""
    for name in agents():
        with suppress(ProgramFailed):
            yield load(name)


def variables(
    runner: "Runner", env: "Env", model: str | None, checkout: "Path | None"
) -> dict[str, str]:
    """Return the login, provider and region that a run of this runner gets from an environment."""
    from tasuki.host import environment

    if hasattr(runner, "used_variables"):
        return environment.only(env, runner.used_variables(env, model, checkout))
    return environment.only(env, runner.VARIABLES)


def possible_variables(env: "Env") -> list[str]:
    """Name every variable that some run could get, for a process of Tasuki's that starts runs."""
    names: list[str] = []
    for runner in loaded():
        names += runner.VARIABLES
        if hasattr(runner, "possible_variables"):
            with suppress(Invalid):  # A run of that agent reports its broken settings.
                names += runner.possible_variables(env)
    return list(dict.fromkeys(names))


def locate(name: str, path: str | None = None) -> str | None:
    """Return the path of a runner's program, or None if it is not installed."""
    import shutil

    if name == API:
        return sys.executable
    # A built-in agent is named after its program, so `add` need not import its runner.
    if name in _AGENTS:
        return shutil.which(name, path=path)
    return shutil.which(load(name).PROGRAM, path=path)


def installed() -> list[str]:
    """Name the agents whose programs are on PATH. `api` has none."""
    names = []
    for name in agents():
        with suppress(ProgramFailed):
            if name != API and locate(name):
                names.append(name)
    return names


def default(path: str | None = None, *, has_model: bool = False) -> str:
    """Name the first agent that is installed. With none, a user who has set a model gets `api`."""
    for name in _AGENTS:
        if locate(name, path):
            return name
    for name in _plugins():  # The search for these is slow, so it comes last.
        if locate(name, path):
            return name
    if has_model:
        return API
    return _AGENTS[0]


def not_installed(name: str) -> Message:
    """Say that a runner's program is missing, and how to install it."""
    runner = load(name)
    return Message("runners.not_installed", program=runner.PROGRAM, advice=runner.INSTALL)


@cache
def _plugins() -> dict[str, str]:
    """Return the module of each runner that another package adds. None replaces a built-in one."""
    from importlib.metadata import entry_points

    modules = {point.name: point.module for point in entry_points(group="tasuki.runners")}
    return {name: modules[name] for name in sorted(modules) if name not in _BUILT_IN}
