"""How the runner `api` helps a model that makes mistakes, or has a small context."""

import json
from dataclasses import replace

import pytest
from support import own_endpoint
from support.own_endpoint import DONE, PAUSE, results, run
from support.scripted_model import Move, reading, shell, use

from tasuki.agent_loop.whole_files import LATER

pytestmark = pytest.mark.sqlite


@pytest.fixture
def configure(tasuki, model):
    return own_endpoint.set_up(tasuki, model)


def allowed(asked):
    """Name the tools that the request's schema allows."""
    calls = asked.body["response_format"]["json_schema"]["schema"]["anyOf"]
    return {call["properties"]["name"]["const"] for call in calls}


def will_write(path):
    return use("write", path=path, content=LATER)


def block(content):
    return Move(text=f"Here it is:\n```python\n{content}```\nThat is all.")


def test_a_wrong_call_is_told_what_is_right(tasuki, model, configure):
    tasuki.repo({"app.py": "def main():\n    return 1\n"})
    broken = {"index": 0, "id": "a", "function": {"name": "read", "arguments": '{"path": "app'}}
    choice = {"index": 0, "delta": {"tool_calls": [broken]}, "finish_reason": "tool_calls"}
    model.script(
        "coder",
        use("raed", path="app.py"),
        use("read", file="app.py"),
        Move(stream=[{"id": "a", "model": "m", "choices": [choice]}]),
        use("read", path="src/app.py"),
        use("edit", path="app.py", old="def main( ):", new="def start():"),
        use("complete"),
        use("other_tool", name="comment"),
        use("comment", text="By its own name."),
        PAUSE,
    )

    task = run(tasuki, "--repo", ".", status=1)

    unknown, misnamed, invalid, missing, no_match, no_summary, described, _ = results(
        model.asked["coder"][-1]
    )
    assert "Did you mean 'read'?" in unknown
    assert "read(path, line?)" in misnamed
    assert "not a valid JSON object" in invalid
    assert "has: .git, app.py" in missing
    assert "def main():" in no_match
    assert "summary" in no_summary
    assert "Default: your own task." in described
    assert [comment["body"] for comment in task["comments"]] == ["By its own name."]


def test_a_loop_is_warned_then_stopped_and_a_second_one_goes_to_a_person(tasuki, model, configure):
    model.script("coder", *[shell("echo a"), shell("echo b")] * 20)

    task = run(tasuki, status=1)

    first, second = task["runs"]
    assert first["conversation"] != second["conversation"]
    assert "the same call again and again: shell echo" in task["question"]["text"]
    assert len(model.asked["coder"]) == 18
    assert "You keep making this same call" in model.asked["coder"][5].text
    assert "You keep making this same call" not in model.asked["coder"][4].text


def test_made_up_numbers_do_not_hide_a_loop(tasuki, model, configure):
    tasuki.repo()
    model.script("coder", *(use("read", path="README.md", line=line) for line in range(3)), PAUSE)
    run(tasuki, "--repo", ".", status=1)
    assert "You keep making this same call" in model.asked["coder"][-1].text


def test_a_small_context_gets_less_and_is_compacted_before_it_is_full(tasuki, model, configure):
    configure(context=4096)
    tasuki.repo({f"{name}.txt": f"A line of {name}.\n" * 5000 for name in "abcdefgh"})
    moves = [reading(f"{name}.txt") for name in "abcdefgh"]

    def counting(asked):
        move = Move(text="My-own-summary")
        if "Write that summary now" not in asked.text:
            move = moves.pop(0)(asked) if moves else PAUSE(asked)
        if len(moves) == 6 and move.tool:
            tasuki("comment", 1, "Keep-this-comment")
        return replace(move, tokens=size_in_tokens(asked))

    def size_in_tokens(asked):
        return len(json.dumps([asked.body["messages"], asked.body["tools"]])) // 4

    model.script("coder", *[counting] * 30)
    task = run(tasuki, "--repo", ".", "--body", "The-goal. " + "More words. " * 5000, status=1)

    assert task["question"]["text"].startswith("Enough?")
    assert max(map(size_in_tokens, model.asked["coder"])) < 4096 - 500
    last = model.asked["coder"][-1].text
    for kept in ("The-goal.", "My-own-summary", "Keep-this-comment", "A line of h."):
        assert kept in last
    assert "A line of a." not in last
    assert sum("Write that summary now" in asked.text for asked in model.asked["coder"]) <= 4
    assert "the earlier steps were shortened" in tasuki("logs", 1).stdout


def test_a_weak_model_is_held_to_one_call_unless_its_server_refuses_that(tasuki, model, configure):
    configure(context=8192)
    as_text = json.dumps({"name": "shell", "arguments": {"command": "echo ran$((1 + 1))"}})
    refusal = Move(status=400, text="No schema.")
    model.script("coder", Move(text=as_text), Move(text=as_text), refusal, DONE)

    run(tasuki)

    first, second, after_a_repeat, last = model.asked["coder"]
    assert allowed(first) == allowed(second) == first.tools - {"edit"}
    assert allowed(first) - allowed(after_a_repeat) == {"shell", "block", "other_tool"}
    assert results(second) == ["ran2"]
    assert "response_format" not in last.body


def test_a_file_is_written_whole_from_a_code_block(tasuki, model, configure):
    configure(context=8192)
    tasuki.repo({"src/app.py": 'a = 1\r\nb = "x"\r\n'})
    content = 'a = 1\nb = "y\\n"\n'
    model.script("coder", will_write("src\\app.py"), block(content), shell("cat -A src/*"), PAUSE)

    run(tasuki, "--repo", ".", "--body", "The-goal.", status=1)

    _, for_content, _, last = model.asked["coder"]
    [question] = for_content.body["messages"]
    assert not {"tools", "response_format"} & set(for_content.body)
    assert question["content"].index('b = "x"') < question["content"].rindex("The-goal.")
    assert results(last) == ["Wrote src/app.py.", 'a = 1^M$\nb = "y\\n"^M$']


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Move(text="I have made the change."), "no complete code block"),
        (block("a = 1\nb = 2\n  c = 3\n"), "could not read the result"),
        (block("c = 3\n"), "would remove much"),
    ],
)
def test_a_damaging_write_changes_nothing_and_cannot_be_handed_off(
    tasuki, model, configure, reply, words
):
    configure(context=8192)
    tasuki.repo({"app.py": "a = 1\nb = 2\n"})
    model.script("coder", will_write("app.py"), reply, reading("app.py"), PAUSE)

    run(tasuki, "--repo", ".", status=1)

    _, _, after_failure, last = model.asked["coder"]
    refusal, content = results(last)
    assert words in refusal
    assert content == "a = 1\nb = 2"
    assert "complete" not in allowed(after_failure)
    assert "complete" in allowed(last)


def test_no_retry_and_no_detour_loses_a_file(tasuki, model, configure):
    configure(context=8192)
    tasuki.repo({"notes.txt": "a\nb\n"})
    detour = use("other_tool", name="write", arguments={"path": "new.txt", "content": LATER})
    tries = [will_write("notes.txt"), block("c\n"), will_write("notes.txt"), block("d\n")]
    model.script("coder", *tries, detour, shell("cat *.txt"), PAUSE)
    run(tasuki, "--repo", ".", status=1)
    assert results(model.asked["coder"][-1])[-1] == "a\nb"


def test_a_reply_that_only_repeats_itself_is_cut_off(tasuki, model, configure):
    configure(context=8192)
    model.script("coder", Move(text='{"name": "complete", "summary": "' + "| a |" * 100), DONE)
    run(tasuki)
    assert "Your reply was too long" in model.asked["coder"][-1].text


def test_a_reminder_leaves_a_larger_model_its_usual_way_to_change_files(tasuki, model, configure):
    model.script("coder", Move(text="I would do this."), DONE)
    run(tasuki)
    reminder = model.asked["coder"][-1]
    assert "edit" in allowed(reminder)
    assert LATER not in json.dumps(reminder.body)


@pytest.mark.parametrize(
    "content",
    [
        b"a = 1\n" * 5000,
        b"a" * 5000,
        "# 請求".encode("cp932"),
        "a".encode("utf-16"),
        b"```\na\n```\n",
    ],
    ids=["long", "wide", "cp932", "utf-16", "fenced"],
)
def test_a_file_that_is_not_shown_exactly_is_not_written_whole(tasuki, model, configure, content):
    configure(context=8192)
    path = tasuki.folder / "notes" / "app.py"
    path.parent.mkdir()
    path.write_bytes(content)
    model.script("coder", will_write("app.py"), PAUSE)

    run(tasuki, "--workspace", f"dir:{path.parent}", status=1)

    _, second = model.asked["coder"]
    is_text = b"\0" not in content
    assert ("edit" in allowed(second)) == is_text
    assert path.read_bytes() == content


@pytest.mark.parametrize(("context", "is_weak"), [(8192, True), (64_000, False)])
def test_only_a_weak_model_gets_its_role_beside_the_goal(
    tasuki, model, configure, context, is_weak
):
    configure(context=context)
    model.script("coder", DONE)
    run(tasuki, "--body", "The-goal.")
    text = json.dumps(model.asked["coder"][0].body["messages"][-1])
    assert ("Your role: coder" in text) == is_weak
    assert (text.index("## Workspace") < text.index("The-goal.")) == is_weak
