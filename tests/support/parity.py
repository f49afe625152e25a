"""Compares what a model receives from an agent's plain program with what it receives in a run.

A test plants `marker`s in files, calls `plain` and `under_tasuki`, and asserts the differences.
"""

import json
import re
import subprocess
from dataclasses import dataclass

from support.machine import COMMAND_TIMEOUT
from support.scripted_model import board

_MARKER = re.compile(r"MARK-([a-z0-9-]*[a-z0-9])")


def marker(name):
    """Return a text that `Received.markers` reports under this name, which is in lower case."""
    return f"MARK-{name}"


@dataclass
class Received:
    """What all the requests of one conversation held."""

    markers: set[str]
    tools: set[str]  # These are the tools of its first request, without the board's.

    @classmethod
    def of(cls, requests):
        text = json.dumps([request.body for request in requests])
        tools = {name for name in requests[0].tools if "tasuki_" not in name}
        return cls(set(_MARKER.findall(text)), tools)


def plain(tasuki, model, argv, *moves):
    """Run the program as its user would, in the machine's current folder."""
    model.script("chat", *moves)
    done = subprocess.run(
        argv,
        cwd=tasuki.cwd,
        env=tasuki.env | {"PWD": str(tasuki.cwd)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=COMMAND_TIMEOUT,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return Received.of(model.asked.pop("chat"))


def under_tasuki(tasuki, model, profile, *moves):
    """Have the profile do a task in a worktree of the machine's current repository."""
    model.script(profile, *moves, board("complete", summary="Looked."))
    task = tasuki.add("Look around", "--to", profile, "--repo", ".")
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(task) == ["completed"], tasuki("log", task).stdout
    return Received.of(model.asked.pop(profile))
