"""Runs Tasuki's built-in agent, which needs no vendor's program.

    worker ◄── JSON-RPC ──► agent (`agent_loop/`) ──► model service ──► provider

The agent decides what to do, and the worker does it within the run's rights.
"""

import os
import sys
from pathlib import Path

from tasuki.domain.messages import Message, Text
from tasuki.domain.providers import KEY_VARIABLES, URL_VARIABLES
from tasuki.domain.runs import Ending
from tasuki.host.environment import Env
from tasuki.runners.protocol import Forgotten, Observer, Turn
from tasuki.runners.restrictions import home_folder

PROGRAM = sys.executable
INSTALL = Message("api.install")
VARIABLES: tuple[str, ...] = ()  # The key comes in `Turn.built_in`, so that no command has it.
LOADS: tuple[str, ...] = ()
USES_SANDBOX = True
STEERS = True


def login(_env: Env) -> Text:
    return Message("runners.login_none")


def possible_variables(_env: Env) -> list[str]:
    keys = [name for names in KEY_VARIABLES.values() for name in names]
    return [*keys, *URL_VARIABLES.values()]


def skill_folders(env: Env) -> list[Path]:
    return [home_folder(env) / ".agents/skills"]


def run(turn: Turn, observer: Observer) -> Ending:
    from tasuki.runners.api import endings
    from tasuki.runners.api.session import Session

    assert turn.built_in
    model = turn.built_in.model
    no_key = endings.missing_key(model.provider, str(model))
    if no_key:
        return no_key

    conversation = turn.conversation or os.urandom(12).hex()
    path = turn.built_in.conversations / f"{conversation}.jsonl"
    if not turn.conversation:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    elif not path.exists():
        raise Forgotten("It is not stored on this host.")
    observer.conversation(conversation)
    return Session(turn, turn.built_in, observer, path).run()
