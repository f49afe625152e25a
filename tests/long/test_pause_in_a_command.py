"""An agent that is paused in the middle of a command goes on with the same conversation."""

import pytest
from support.machine import EVERY_AGENT
from support.scripted_model import board, reading, shell
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("agent", EVERY_AGENT)
def test_a_command_that_ignores_sigterm_is_stopped(tasuki, model, agent):
    model.serve(agent)
    tasuki.repo({"notes.txt": "SEEN BEFORE\n"})
    tasuki.profile("coder", runner=agent)
    folder = tasuki.workspace(1)
    stubborn = shell("trap '' TERM; touch started; sleep 600")
    model.script("coder", reading(folder / "notes.txt"), stubborn)
    task = tasuki.add("Work", "--to", "coder", "--repo", ".")
    tasuki("dispatch", "--once")
    wait_until((folder / "started").exists)

    tasuki("pause", task)

    assert not tasuki.processes_named("sleep")
    model.script("coder", board("complete", summary="Done."))
    tasuki("resume", task)
    runs = tasuki.json("wait", task)["runs"]
    assert [run["outcome"] for run in runs] == ["paused", "completed"]
    assert runs[0]["conversation"] == runs[1]["conversation"]
    assert "SEEN BEFORE" in model.asked["coder"][-1].text
