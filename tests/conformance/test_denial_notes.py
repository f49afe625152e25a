"""The note that a person gives with `deny` reaches an agent whose protocol has no place for it."""

import pytest
from support.machine import BUILT_IN, label
from support.scripted_model import board, farewell, shell
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode", *BUILT_IN], ids=label)
def test_the_agent_has_the_note_in_its_next_request(tasuki, model, agent):
    model.serve(agent)
    tasuki.profile("coder", runner=agent, sandbox="false")
    model.script("coder", shell("python3 -c 1"), board("block", question="Enough?"), farewell())
    task = tasuki.add("t", "--to", "coder")
    tasuki("wait", task, status=1)

    tasuki("answer", task, "deny", "--note", "Use the Makefile instead.")

    wait_until(lambda: tasuki.outcomes(task) != [None])
    [run] = tasuki.show(task)["runs"]
    assert "Use the Makefile instead." in model.asked["coder"][1].text
    assert model.asked["coder"][-1].text.count("Use the Makefile instead.") == 1
    assert len(tasuki.show(task)["comments"][0]["deliveries"]) == 1
    assert (run["outcome"], run["denied"]) == ("blocked", ["run: python3 -c 1"])
    assert run["tokens"] == len(model.asked["coder"]) * 1050
