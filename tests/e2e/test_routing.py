"""Triage, reviewers, and users' own workflows, with scripts in the roles."""

import json

import pytest
from support.files import write

GRAPH = [{"title": "b", "to": "doer", "after": ["a"]}, {"title": "a", "to": "doer", "key": "a"}]


def splitting(tasuki, graph=GRAPH):
    write(tasuki.folder, {"home/graph": "\n".join(map(json.dumps, graph))})
    script = "tee ~/told | grep -q 'by doer' && echo Met. || tasuki delegate --summary Split. --file ~/graph"
    tasuki.role("decomposer", script, access="read-only")
    tasuki.role("doer", "echo did $TASUKI_TASK")


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        ([GRAPH[0] | {"key": "b"}, GRAPH[1] | {"after": ["b"]}], "cycle"),
        ([GRAPH[1], GRAPH[0] | {"after": ["x"]}], "Unknown key 'x'"),
        ([GRAPH[1], GRAPH[1]], "Two tasks have the key"),
        ([GRAPH[1], {"title": " ", "to": "doer"}], "title is empty"),
        ([GRAPH[1], {"title": "t", "to": "doer", "run": "rm -r ~"}], "Unknown key"),
    ],
)
def test_a_graph_with_a_mistake_creates_nothing(tasuki, graph, said):
    splitting(tasuki, graph)
    assert said in tasuki.json("wait", tasuki.add("idea", "--triage"), status=1)["question"]["text"]
    assert len(tasuki.json("list")) == 1


@pytest.mark.smoke
def test_an_idea_is_sharpened_and_keeps_its_first_words(tasuki):
    tasuki.role("decomposer", "tasuki sharpen 'Cache prices' --body 'For an hour.' --to doer")
    tasuki.role("doer", "grep hour")
    task = tasuki.json("wait", tasuki.add("make it fast", "--triage"))
    assert (task["title"], task["assignee"], task["runs"][-1]["summary"]) == (
        "Cache prices",
        "doer",
        "For an hour.",
    )
    assert "make it fast" in task["comments"][0]["body"]


def test_a_setting_holds_the_graph_for_approval(tasuki):
    splitting(tasuki)
    write(tasuki.home, {"config.toml": 'triage = "approve"\n'})
    idea = tasuki.add("idea", "--triage")
    tasuki.dispatch_until_idle()
    assert "#3 doer: b, after #2" in tasuki.show(idea)["question"]["text"]
    assert (tasuki.show(2)["waiting"], tasuki.show(2)["runs"]) == ("for you to approve #1", [])

    assert "only been proposed" in tasuki.refused("retry", 2)
    tasuki("answer", idea, "changes", "--note", "Smaller, please.")
    tasuki("wait", idea)
    assert "Smaller, please." in (tasuki.folder / "home/told").read_text()
    tasuki("answer", idea, "approve")

    assert tasuki.json("wait", idea)["runs"][-1]["summary"] == "Met."
    assert [tasuki.show(part)["status"] for part in (2, 3, 4, 5)] == ["cancelled"] * 2 + [
        "done"
    ] * 2


def test_with_triage_off_an_idea_waits_for_a_person(tasuki):
    splitting(tasuki)
    write(tasuki.home, {"config.toml": 'triage = "off"\n'})
    ideas = [tasuki.add("idea", "--triage") for _ in range(2)]
    tasuki.dispatch_until_idle()
    assert [(task["status"], task["waiting"][:7]) for task in tasuki.json("list")] == [
        ("triage", "for you")
    ] * 2
    tasuki("assign", ideas[0], "decomposer")
    tasuki("assign", ideas[1], "doer")
    assert [task["runs"][-1]["summary"] for task in tasuki.json("wait", *ideas)] == [
        "Met.",
        "did 2",
    ]


def test_a_decomposer_that_hands_nothing_on_is_not_believed(tasuki):
    tasuki.role("decomposer", "echo All done.")
    assert tasuki.json("wait", tasuki.add("idea", "--triage"))["question"]["kind"] == "approval"


def test_a_reviewer_makes_two_steps_that_wait_and_release_as_one_task(tasuki):
    tasuki.role(
        "critic", "grep -q long text || tasuki request-changes 'Longer.'", access="read-only"
    )
    before = tasuki.add("before", "--run", "echo from before")
    script = "tee told | grep -q Longer && echo long > text || echo short > text; grep before told"
    task = tasuki.json(
        "add",
        "t",
        "--run",
        script,
        "--reviewer",
        "critic",
        "--after",
        before,
        "--check",
        "test -s text",
    )
    after = tasuki.add("after", "--run", "cat", "--after", task["id"])
    assert (task["after"], task["status"]) == ([before], "todo")
    assert "cycle" in tasuki.refused("link", task["id"], "--after", after)

    assert "from before" in tasuki.json("wait", after)["runs"][0]["report"]

    assert [
        [run["outcome"] for run in done["runs"]] for done in tasuki.show(task["id"])["rounds"]
    ] == [
        ["completed", "changes_requested"],
        ["completed", "completed"],
    ]


@pytest.mark.smoke
def test_the_person_as_reviewer(tasuki):
    task = tasuki.add("t", "--run", "grep -c Again; true", "--reviewer", "me")
    assert tasuki.json("wait", task)["question"]["choices"] == ["approve", "changes"]
    tasuki("answer", task, "changes", "--note", "Again.")
    assert tasuki.json("wait", task)["steps"][0]["summary"] == "1"
    assert tasuki.json("answer", task, "approve")["status"] == "done"
    assert "work to review" in tasuki.refused("add", "t", "--reviewer", "me")


@pytest.mark.smoke
def test_a_person_sends_work_back_to_any_earlier_step_and_a_fan_out_keeps_to_its_profiles(tasuki):
    tasuki.role("doer", "echo part done")
    steps = """
        [steps.plan]
        run = "grep -c Rethink; true"
        [steps.split]
        run = "tasuki delegate --summary s --task planner no 2>> ~/refused || tasuki delegate --summary s --task doer a"
        fan_out = "doer"
        after = "plan"
        [steps.sign]
        ask = "Fine?"
        after = "split"
    """
    write(tasuki.home, {"workflows/w.toml": steps})
    tasuki("run", "w", "goal")
    assert "to doer, not to planner" in (tasuki.folder / "home/refused").read_text()
    assert "part done" in tasuki("context", 4).stdout
    assert "Unknown earlier step" in tasuki.refused(
        "answer", 1, "changes", "--note", "x", "--to", "sign"
    )

    tasuki("answer", 1, "changes", "--note", "Rethink.", "--to", "plan")

    assert tasuki.json("wait", 1)["steps"][0]["summary"] == "1"
    assert tasuki.outcomes(3) == ["delegated", "completed"] * 2


def test_retrying_a_cancelled_fan_out_takes_its_parts_up_again(tasuki):
    tasuki.role("doer", "test -e ~/mended")
    steps = '[steps.a]\nrun = "tasuki delegate --summary s --task doer a"\nfan_out = "doer"\n'
    write(tasuki.home, {"workflows/w.toml": steps})
    tasuki("run", "w", "goal", status=1)
    tasuki("cancel", 1)
    write(tasuki.folder, {"home/mended": ""})
    tasuki("retry", 1)
    assert (tasuki.json("wait", 1)["status"], tasuki.outcomes(3)) == (
        "done",
        ["failed", "completed"],
    )


@pytest.mark.smoke
def test_workflows_are_shown_and_checked(tasuki):
    assert tasuki.json("workflows", "show", "feature")["steps"][0]["fan_out"] == ["engineer"]
    assert not any(found["error"] for found in tasuki.json("workflows", "check"))
    write(
        tasuki.home, {"workflows/mine.toml": '[steps.a]\nprofile = "pm"\nfan_out = ["enginer"]\n'}
    )
    write(tasuki.folder, {"draft.toml": 'workspace = "scratch"\n[steps.t]\ncheck = "test"\n'})
    for command in (["workflows", "check"], ["run", "mine", "goal"]):
        assert "mine.toml: steps.a.fan_out: Unknown profile 'enginer'" in tasuki.refused(*command)
    assert "draft.toml: steps.t.check needs workspace" in tasuki.refused(
        "workflows", "check", "draft.toml"
    )
