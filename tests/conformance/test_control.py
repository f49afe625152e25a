"""Real agents keep their conversations through a pause, and a person can take them over."""

import pytest
from support.machine import EVERY_AGENT
from support.scripted_model import Move, board, reading, writing
from support.takeover import check_a_real_takeover
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("agent", EVERY_AGENT)
def test_pause_and_resume_keep_the_conversation_across_a_restart(tasuki, model, agent):
    model.serve(agent)
    tasuki.repo({"notes.txt": "SEEN BEFORE\n"})
    tasuki.profile("coder", runner=agent)
    folder = tasuki.workspace(1)
    first_half = [reading(folder / "notes.txt"), writing(folder / "half.txt", "one half\n")]
    model.script("coder", *first_half, Move(hangs=True), board("complete", summary="Both halves."))
    task = tasuki.add("Two halves", "--to", "coder", "--repo", ".", "--attempts", 1)
    tasuki.start("dispatch")
    wait_until(lambda: len(model.asked.get("coder", [])) == 3)

    assert tasuki.json("pause", task)["runs"][0]["outcome"] == "paused"
    assert not tasuki.processes_named(agent)
    tasuki.shut_down()
    tasuki("comment", task, "SAID MEANWHILE")
    tasuki("resume", task)
    runs = tasuki.json("wait", task)["runs"]

    assert [run["outcome"] for run in runs] == ["paused", "completed"]
    assert runs[0]["conversation"] == runs[1]["conversation"]
    assert "SEEN BEFORE" in model.asked["coder"][3].text
    assert "SAID MEANWHILE" in model.asked["coder"][3].text
    assert (folder / "half.txt").read_text() == "one half\n"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_person_takes_over_in_the_agents_own_program(tasuki, model, no_planning, agent):
    check_a_real_takeover(tasuki, model, agent)
