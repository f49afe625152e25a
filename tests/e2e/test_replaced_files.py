"""A worker that cannot import a part of Tasuki, as after an upgrade, leaves its run to the next."""

import shutil

import pytest
from support.files import python_importing_from
from support.paths import ROOT

pytestmark = pytest.mark.sqlite

FAILS_IN_THE_FIRST_PROCESS = """
import os, pathlib
_first = pathlib.Path(__file__).with_suffix(".pid")
if not _first.exists():
    _first.write_text(str(os.getpid()))
if _first.read_text() == str(os.getpid()):
    raise ImportError("this file was replaced")
"""
FAILS_ALWAYS = 'raise ImportError("this file was replaced")\n'


@pytest.fixture
def break_module(tasuki):
    """Run Tasuki from a copy, and return a function that adds code to one of its modules."""
    copy = tasuki.folder / "installed" / "tasuki"
    shutil.copytree(ROOT / "src" / "tasuki", copy)
    tasuki.program = [python_importing_from(copy.parent, tasuki.folder / "venv"), "-m", "tasuki"]

    def append(name, code):
        (copy / name).write_text((copy / name).read_text("utf-8") + code, "utf-8")

    # Loading everything ahead of time would let other processes meet the broken module first.
    append("host/preload.py", "DELAY = 3600\n")
    return append


def test_the_next_worker_finishes_the_run_without_repeating_the_work(tasuki, break_module):
    break_module("worker/run_checks.py", FAILS_IN_THE_FIRST_PROCESS)
    starts = tasuki.folder / "starts"
    task = tasuki.add("t", "--run", f"echo started >> {starts}; echo result", "--check", "true")

    [run] = tasuki.json("wait", task)["runs"]

    assert (run["outcome"], run["summary"]) == ("completed", "result")
    assert starts.read_text() == "started\n"
    [error_log] = tasuki.home.glob("boards/*/errors.log")
    assert "this file was replaced" in error_log.read_text()


def test_a_command_is_not_blamed_when_its_tools_cannot_be_loaded(tasuki, break_module):
    break_module("agent_tools/handlers.py", FAILS_IN_THE_FIRST_PROCESS)
    task = tasuki.add("t", "--run", "tasuki complete --summary result")

    tasuki("wait", task)

    assert tasuki.outcomes(task) == ["crashed", "completed"]


def test_an_import_that_never_works_ends_the_run_and_keeps_its_handoff(tasuki, break_module):
    break_module("worker/run_checks.py", FAILS_ALWAYS)
    break_module("dispatcher/launchers.py", "MOST_LAUNCHES = 2\n")
    task = tasuki.add("t", "--run", "echo result", "--check", "true")

    tasuki.dispatch_until_idle()

    [run] = tasuki.show(task)["runs"]
    assert (run["outcome"], run["summary"]) == ("failed", "result")
