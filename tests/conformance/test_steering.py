"""Comments and images reach each real agent: with its prompt, and while it works."""

import json
import re

import pytest
from support.files import write
from support.images import png
from support.machine import AGENTS, EVERY_AGENT
from support.no_sandbox import forbid_only_tasukis_sandbox, forbid_sandboxes
from support.scripted_model import Move, batch, board, farewell, reading, use, writing
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


@pytest.fixture(params=EVERY_AGENT)
def agent(request, tasuki, model):
    model.serve(request.param)
    tasuki.profile("coder", runner=request.param)
    tasuki.profile("reader", runner=request.param, access="read-only")
    return request.param


@pytest.fixture
def work(tasuki):
    write(tasuki.folder, {"work/notes.txt": "the answer is 42\n", "private.txt": "not for agents"})
    return tasuki.folder / "work"


def attach(tasuki, task, name, content):
    (tasuki.folder / name).write_bytes(content)
    tasuki("attach", task, tasuki.folder / name)


def after_comments(tasuki, texts, move):
    """The person comments while the model is writing its reply."""

    def reply(_asked):
        for text in texts:
            tasuki("comment", 1, text)
        return move

    return reply


def runs_reached(tasuki):
    comments = tasuki.show(1)["comments"]
    return [[delivery["run"] for delivery in comment["deliveries"]] for comment in comments]


def test_comments_and_images_arrive_once_and_before_the_next_step(tasuki, model, agent, work):
    red, blue = png((255, 0, 0)), png((0, 0, 255))
    task = tasuki.add("t", "--to", "coder", "--workspace", "dir:work")
    attach(tasuki, task, "screenshot", red)
    attach(tasuki, task, "broken.png", red[:60])
    tasuki("comment", task, "Before-the-start")

    def attaching(_asked):
        attach(tasuki, task, "later.png", blue)
        attach(tasuki, task, "spec.txt", b"the spec says 7")
        return writing(work / "wrong-3", "x")

    def reading_the_attachment(asked):
        return reading(re.search(r"attached a file to #1: (\S+spec.txt)", asked.text)[1])

    wrong_edits = batch(writing(work / "wrong-1", "x"), writing(work / "wrong-2", "x"))
    mention = f"As-it-stops @{tasuki.folder}/private.txt"
    model.script(
        "coder",
        writing(work / "good", "Only-the-model-wrote-this"),
        after_comments(tasuki, ["STOP-now", "And-use-tabs"], wrong_edits),
        attaching,
        reading_the_attachment,
        after_comments(tasuki, [mention], Move(text="That is all.")),
        after_comments(tasuki, ["As-it-hands-off"], board("complete", summary="Too early.")),
        board("block", question="Enough?"),
        farewell(),
        board("complete", summary="Done."),
    )

    assert tasuki.json("wait", task, status=1)["question"]["text"] == "Enough?"
    first, _, stopped, attached, read, woken, refused, *_ = model.asked["coder"]
    last, so_far = model.asked["coder"][-1], len(model.asked["coder"])
    assert first.images == [red]
    assert "broken.png" in first.text
    assert sorted(path.name for path in work.iterdir()) == ["good", "notes.txt"]
    assert "person: STOP-now" in stopped.text
    assert "person: And-use-tabs" in stopped.text
    assert "Only-the-model-wrote-this" in stopped.text
    assert attached.images == [red, blue]
    assert "the spec says 7" in read.text
    assert mention in woken.text
    assert "As-it-hands-off" in refused.text
    for text in ("Before-the-start", "STOP-now", "And-use-tabs", "As-it-stops", "As-it-hands-off"):
        assert last.text.count(text) == 1
    assert "not for agents" not in last.text
    log = tasuki("logs", task).stdout
    assert 'Delivered: the comment "STOP-now"' in log
    assert 'Delivered with the briefing: the comment "Before-the-start"' in log
    assert "The image broken.png cannot be decoded" in log

    tasuki("comment", task, "Meanwhile")
    tasuki("answer", task, "Yes.")
    runs = tasuki.json("wait", task)["runs"]

    resumed = model.asked["coder"][so_far]
    assert resumed.images == [red, blue]
    assert "person: Meanwhile" in resumed.text
    assert "you have not seen the last 1 yet" in resumed.text
    assert runs_reached(tasuki) == [[1]] * 5 + [[2]]
    assert [(run["sandbox"], run["denied"]) for run in runs] == [("tasuki", [])] * 2


def test_a_reader_without_the_sandbox_gets_a_comment_between_two_reads(tasuki, model, agent, work):
    forbid_sandboxes(tasuki)
    model.script(
        "reader",
        after_comments(tasuki, ["Look-elsewhere"], reading(work / "notes.txt")),
        reading(work / "notes.txt"),
        board("complete", summary="Read."),
    )

    task = tasuki.add("t", "--to", "reader", "--workspace", "dir:work")
    [run] = tasuki.json("wait", task)["runs"]

    _, second, third, *_ = model.asked["reader"]
    assert "person: Look-elsewhere" in second.text
    assert "the answer is 42" in third.text
    assert (run["summary"], run["tokens"]) == ("Read.", len(model.asked["reader"]) * 1050)
    assert runs_reached(tasuki) == [[1]]


@pytest.mark.parametrize("agent", AGENTS, indirect=True)  # The built-in agent has no subagents.
def test_a_comment_also_stops_a_subagents_edits(tasuki, model, agent, work):
    if agent == "codex":  # Its own sandbox would let it edit without a question.
        forbid_only_tasukis_sandbox(tasuki)
    role = "## Your role: helper "
    delegating = {
        "claude": use("Agent", description="Edit", prompt=role, run_in_background=False),
        "codex": use(
            "collaboration.spawn_agent", task_name="helper", message=role, fork_turns="none"
        ),
        "gemini": use("invoke_agent", agent_name="generalist", prompt=role),
        "opencode": use("task", description="Edit", prompt=role, subagent_type="general"),
    }
    report = Move(text="I have stopped.")
    if agent == "gemini":
        report = use("complete_task", result="I have stopped.")

    def while_the_main_agent_is_busy(_asked):
        if agent == "codex":  # It goes on beside its subagent, and could read the comment at once.
            wait_until(lambda: len(model.asked["coder"]) > 1)
        return after_comments(tasuki, ["STOP"], writing(work / "wrong", "x"))

    def once_the_helper_is_refused(_asked):
        wait_until(lambda: len(model.asked.get("helper", [])) > 1)
        return reading(work / "notes.txt")

    done = board("complete", summary="Stopped.")
    model.script("coder", delegating[agent], once_the_helper_is_refused, done)
    model.script("helper", while_the_main_agent_is_busy, report)

    task = tasuki.add("t", "--to", "coder", "--workspace", "dir:work")
    [run] = tasuki.json("wait", task)["runs"]

    assert not (work / "wrong").exists()
    assert "the person has sent the main agent a new message" in model.asked["helper"][1].text
    assert model.asked["coder"][-1].text.count("person: STOP") == 1
    assert run["summary"] == "Stopped."


def test_gemini_cli_keeps_its_conversation_for_a_comment_with_hooks_off(tasuki, model, work):
    model.serve("gemini")
    tasuki.profile("reader", runner="gemini", access="read-only")
    forbid_sandboxes(tasuki)
    settings = tasuki.folder / "home/.gemini/settings.json"
    without_hooks = json.loads(settings.read_text()) | {"hooksConfig": {"enabled": False}}
    settings.write_text(json.dumps(without_hooks))
    done = board("complete", summary="Read.")
    model.script(
        "reader",
        reading(work / "notes.txt"),
        after_comments(tasuki, ["Look-elsewhere"], reading(work / "notes.txt")),
        after_comments(tasuki, ["As-it-hands-off"], done),
        done,
        done,
    )

    tasuki("wait", tasuki.add("t", "--to", "reader", "--workspace", "dir:work"))

    third, last = model.asked["reader"][2], model.asked["reader"][-1]
    assert "person: Look-elsewhere" in third.text
    assert "the answer is 42" in third.text
    assert last.text.count("person: As-it-hands-off") == 1
    assert runs_reached(tasuki) == [[1], [1]]
