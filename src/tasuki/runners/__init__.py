"""One file for each program that can do a run."""

import shutil
from importlib import import_module
from typing import cast

from tasuki.domain.errors import NotFound, unknown
from tasuki.domain.profiles import COMMAND
from tasuki.runners.protocol import Runner

AGENTS = ("claude",)  # the first that is installed is the default
NAMES = (*AGENTS, COMMAND)


def load(name: str) -> Runner:
    if name not in NAMES:
        raise NotFound(unknown("runner", name, NAMES))
    return cast(Runner, import_module(f"{__name__}.{name}"))


def locate(name: str, path: str | None = None) -> str | None:
    return shutil.which(load(name).PROGRAM, path=path)


def default() -> str:
    return next((name for name in AGENTS if locate(name)), AGENTS[0])


def not_installed(name: str) -> str:
    return f"`{load(name).PROGRAM}` is not installed, or not on PATH. {load(name).INSTALL}"


def variables() -> list[str]:
    return [variable for name in NAMES for variable in load(name).VARIABLES]
