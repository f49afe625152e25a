"""One file for each program that can do a run. Other packages add theirs by an entry point."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, cast

from tasuki.domain.errors import Invalid, NotFound, ProgramFailed
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import COMMAND

if TYPE_CHECKING:
    from pathlib import Path

    from tasuki.host.environment import Env
    from tasuki.runners.protocol import Runner

_AGENTS = ("claude", "codex", "gemini", "opencode")  # the first that is installed is the default
BY_COMMAND = ("acp", COMMAND)  # their profile names the program


def agents() -> list[str]:
    return [*_AGENTS, *_plugins()]


def require(name: str, noun: str = "runner", *, by_command: bool = False) -> None:
    """Our own are known without a search of the installed packages."""
    others = BY_COMMAND * by_command
    if name not in (*_AGENTS, *others) and name not in _plugins():
        raise NotFound(unknown(noun, name, [*agents(), *others]))


def load(name: str) -> "Runner":
    require(name, by_command=True)
    if name in (*_AGENTS, *BY_COMMAND):
        return cast("Runner", import_module(f"{__name__}.{name}"))
    try:
        return cast("Runner", import_module(_plugins()[name]))
    except Exception as error:
        raise ProgramFailed(
            f"The runner {name} cannot be loaded: {error!r}. Mend or remove its package."
        ) from None


def loaded() -> Iterator["Runner"]:
    """One broken package must not stop the others."""
    for name in agents():
        with suppress(ProgramFailed):
            yield load(name)


def variables(
    runner: "Runner", env: "Env", model: str | None, checkout: "Path | None"
) -> dict[str, str]:
    """Return the login, provider and region that a run of this runner gets from an environment."""
    from tasuki.host import environment

    choose = getattr(runner, "used_variables", None)
    return environment.only(env, choose(env, model, checkout) if choose else runner.VARIABLES)


def possible_variables(env: "Env") -> list[str]:
    """Name every variable that some run could get, for a process of Tasuki's own that will start runs."""
    found: list[str] = []
    for runner in loaded():
        found += runner.VARIABLES
        with suppress(Invalid):  # a run of that agent reports its broken settings
            found += getattr(runner, "possible_variables", lambda _: ())(env)
    return list(dict.fromkeys(found))


def locate(name: str, path: str | None = None) -> str | None:
    import shutil

    # A built-in agent is named after its program, so `add` need not import its runner.
    program = name if name in _AGENTS else load(name).PROGRAM
    return shutil.which(program, path=path)


def installed() -> list[str]:
    found = []
    for name in agents():
        with suppress(ProgramFailed):
            found += [name] * bool(locate(name))
    return found


def default(path: str | None = None) -> str:
    installed = partial(locate, path=path)
    return next(filter(installed, _AGENTS), None) or next(filter(installed, _plugins()), _AGENTS[0])


def not_installed(name: str) -> str:
    return f"`{load(name).PROGRAM}` is not installed, or not on PATH. {load(name).INSTALL}"


@cache
def _plugins() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = {point.name: point.module for point in entry_points(group="tasuki.runners")}
    return {
        name: module
        for name, module in sorted(found.items())
        if name not in (*_AGENTS, *BY_COMMAND)
    }
