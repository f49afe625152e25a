"""The real Claude Code waits for long commands and subagents, and not for servers."""

import re

import pytest
from support.files import write
from support.scripted_model import Move, board, reading, shell, use
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

DONE = board("complete", summary="Done.")
SERVER = use("Bash", command="exec sleep 600", run_in_background=True)


@pytest.fixture(autouse=True)
def coder(tasuki):
    tasuki.profile("coder")


def test_commands_that_outlast_the_limit_on_silence_finish_and_are_seen(tasuki, model):
    tasuki.limits(silence="4s")

    def let_it_finish(_asked):
        write(tasuki.workspace(1), {"go": ""})
        return Move(text="I am still waiting.")

    suite = "until test -e go; do sleep 0.1; done; echo $((6 * 7)) passed"
    model.script(
        "coder",
        shell("python3 -c 'import time; time.sleep(5); print(5 * 5, \"passed\")'"),
        use("Bash", command=suite, timeout=200),  # Claude Code moves it to the background.
        Move(text="I am waiting."),
        let_it_finish,
        lambda asked: reading(re.findall(r"<output-file>(.*)</output-file>", asked.text)[-1]),
        DONE,
    )

    [run] = tasuki.json("wait", tasuki.add("Test", "--to", "coder"))["runs"]

    seen = model.asked["coder"][-1].text
    assert "25 passed" in seen
    assert "42 passed" in seen
    assert seen.count("still running in the background") == 1
    assert "You stopped without" not in seen
    assert run["tokens"] == 7 * 1050


def test_a_server_does_not_hold_the_run_or_swallow_the_next_prompt(tasuki, model):
    model.script("coder", SERVER, board("block", question="Which port?"), Move(), DONE)
    task = tasuki.add("Serve", "--to", "coder")
    tasuki("wait", task, status=1)
    assert not tasuki.processes_named("sleep")
    assert len(model.asked["coder"]) == 3

    tasuki("answer", task, "8080")
    tasuki("wait", task)

    assert "Answer: 8080" in model.asked["coder"][3].text
    assert "reminds it" not in tasuki("logs", task).stdout


def test_the_model_is_woken_by_a_subagent_in_the_background(tasuki, model):
    def once_the_main_agent_waits(_asked):
        wait_until(lambda: "I am waiting." in tasuki("logs", 1).stdout)
        return Move(text="The answer is in app.py.")

    helper = use("Agent", description="Look", prompt="## Your role: subagent")
    model.script("coder", helper, Move(text="I am waiting."), DONE)
    model.script("subagent", once_the_main_agent_waits)

    tasuki("wait", tasuki.add("Look", "--to", "coder"))

    assert "The answer is in app.py." in model.asked["coder"][2].text
    assert "You stopped without" not in model.asked["coder"][2].text


def test_a_subagents_cost_counts_while_it_works(tasuki, model):
    model.script("coder", use("Agent", description="Look", prompt="## Your role: subagent"))
    model.script("subagent", Move("Glob", {"pattern": "*"}, tokens=100_000), Move(hangs=True))
    task = tasuki.add("Look", "--to", "coder")
    tasuki("dispatch", "--once")
    wait_until(lambda: (tasuki.show(task)["runs"][0]["tokens"] or 0) > 100_000)
    assert tasuki.show(task)["runs"][0]["cost_usd"] > 0.2
    assert tasuki.outcomes(task) == [None]
