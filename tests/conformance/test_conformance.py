"""What every runner must do, shown with each real agent binary against the scripted model."""

import json
import time
from datetime import datetime
from pathlib import Path

import pytest
from support.files import write
from support.machine import EVERY_AGENT
from support.no_sandbox import forbid_only_tasukis_sandbox, forbid_sandboxes
from support.scripted_model import Move, board, farewell, reading, shell, writing
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

BOARD = {
    "show",
    "list",
    "comment",
    "progress",
    "attach",
    "create",
    "delegate",
    "remember",
    "recall",
    "complete",
    "block",
}
OTHER_MODEL = {
    "claude": "claude-haiku-4-5",
    "codex": "gpt-6.3-astra",
    "gemini": "gemini-3-flash-preview",
    "opencode": "scripted/gpt-4o-mini",
    "anthropic": "anthropic:claude-haiku-4-5",
    "openai": "openai:gpt-5-mini",
    "google": "google:gemini-3-flash-preview",
}


@pytest.fixture(params=EVERY_AGENT)
def agent(request, tasuki, model):
    model.serve(request.param)
    tasuki.profile("coder", runner=request.param, allow="[sh serve.sh]")
    tasuki.profile("reader", runner=request.param, access="read-only")
    return request.param


@pytest.fixture
def work(tasuki):
    write(tasuki.folder, {"work/notes.txt": "the answer is 42\n"})
    return tasuki.folder / "work"


def add(tasuki, profile, *options):
    return tasuki.add("仕事", "--to", profile, "--workspace", "dir:work", *options)


def allow_everything(tasuki, agent):
    """In the user's own settings for that agent."""
    home = tasuki.folder / "home"
    if agent == "opencode":
        path = home / ".config/opencode/opencode.json"
        path.write_text(
            json.dumps(
                json.loads(path.read_text()) | {"permission": {"edit": "allow", "bash": "allow"}}
            )
        )
    elif agent == "codex":
        path = home / ".codex/config.toml"
        path.write_text(
            'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n' + path.read_text()
        )
    rules = {
        ".claude/settings.json": '{"permissions": {"allow": ["Write", "Edit", "Bash"]}}',
        ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n',
        ".gemini/policies/all.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
    }
    write(home, rules)


def test_it_completes_with_its_files_transcript_and_usage(tasuki, model, agent, work):
    write(
        tasuki.folder,
        {"spec.txt": "the spec says 7", "home/.agents/skills/tidy/SKILL.md": "Keep it tidy."},
    )
    chosen = OTHER_MODEL[getattr(agent, "provider", agent)]
    task = add(tasuki, "coder", "--model", chosen, "--skill", "tidy")
    tasuki("attach", task, "spec.txt")
    model.script(
        "coder",
        lambda asked: reading(asked.text.partition("## Attachments\n\n- ")[2].split()[0]),
        writing(work / "結果.txt", "できた\n"),
        board("complete", summary="書いた。", metadata={"files": 1}),
        farewell("さようなら"),
    )

    [run] = tasuki.json("wait", task)["runs"]

    first, second, *_ = model.asked["coder"]
    assert (first.agent, first.board_tools) == (agent, BOARD)
    assert chosen.endswith(first.model)
    assert "Keep it tidy." in first.text
    assert "the spec says 7" in second.text
    assert (work / "結果.txt").read_text() == "できた\n"
    assert (run["runner"], run["summary"], run["metadata"], run["denied"]) == (
        agent,
        "書いた。",
        {"files": 1},
        [],
    )
    assert run["tokens"] == len(model.asked["coder"]) * 1050
    assert 0 < run["cost_usd"] < 0.2
    log = [(entry["kind"], entry["text"]) for entry in tasuki.json("logs", task)]
    assert [kind for kind, _ in log[:6]] == ["tool", "result"] * 3
    assert "結果.txt" in log[2][1]
    assert log[4][1].startswith("complete")
    assert log[6:] == ([] if agent == "api" else [("agent", "さようなら")])


def test_it_blocks_and_resumes_its_conversation_with_the_answer(tasuki, model, agent, work):
    blocking = board("block", question="Which database?")
    model.script("reader", reading(work / "notes.txt"), blocking, farewell("A word only I said."))
    model.script("reader", reading(work / "notes.txt"), board("complete", summary="Chosen."))
    task = add(tasuki, "reader")
    assert tasuki.json("wait", task, status=1)["question"]["text"] == "Which database?"

    tasuki("answer", task, "PostgreSQL")
    first, second = tasuki.json("wait", task)["runs"]

    resumed = model.asked["reader"][len(model.asked["reader"]) // 2].text
    assert "the answer is 42" in resumed
    assert "Answer: PostgreSQL" in resumed
    assert first["tokens"] == second["tokens"] == len(model.asked["reader"]) / 2 * 1050
    assert first["cost_usd"] == pytest.approx(second["cost_usd"]), (
        "the earlier turns are not charged again"
    )
    log = tasuki("logs", task).stdout
    assert log.count("Recorded. Do nothing more") == 2, "the earlier steps are not logged again"
    if agent != "api":
        assert "A word only I said." in resumed
        assert log.count("A word only I said.") == 1


def test_without_a_verdict_it_is_reminded_once_and_then_a_person_decides(
    tasuki, model, agent, work
):
    model.script(
        "reader",
        Move(text="Here is what I found."),
        Move(text="I said so."),
        Move(text="never asked"),
    )

    task = tasuki.json("wait", add(tasuki, "reader"))

    _, reminded = model.asked["reader"]
    assert "Here is what I found." in reminded.text
    assert (task["question"]["kind"], task["runs"][0]["outcome"]) == ("approval", "unreported")
    assert (task["runs"][0]["summary"], task["runs"][0]["tokens"]) == (
        "Here is what I found.\n\nI said so.",
        2100,
    )


def test_without_a_sandbox_read_only_holds_whatever_the_users_settings_allow(
    tasuki, model, agent, work
):
    forbid_only_tasukis_sandbox(tasuki)
    allow_everything(tasuki, agent)

    def plainly(asked):
        return Move("exec_command", {"cmd": "touch c"}) if agent == "codex" else shell("touch c")

    attempts = [writing(work / "a", "x"), shell("touch b"), plainly]
    model.script(
        "reader", reading(work / "notes.txt"), *attempts, board("complete", summary="Read.")
    )

    [run] = tasuki.json("wait", add(tasuki, "reader"))["runs"]

    assert "the answer is 42" in model.asked["reader"][1].text
    assert run["outcome"] == "completed"
    assert [path.name for path in work.iterdir()] == ["notes.txt"]
    if agent != "gemini":  # It does not tell of a call to a tool that it lacks.
        assert len(run["denied"]) >= 2
    assert agent != "codex" or "touch: cannot touch 'c': Read-only file system" in run["denied"]


def test_without_a_sandbox_a_right_that_it_lacks_is_a_question(tasuki, model, agent, work):
    forbid_sandboxes(tasuki)
    outside = tasuki.folder / "outside.txt"
    making = 'python3 -c \'open("made", "a").write("x")\''
    model.script(
        "coder", shell(making), shell("git push"), shell("sh other.sh"), shell("sh other.sh")
    )
    model.script("coder", writing(outside, "x"), board("complete", summary="Done."))
    task = add(tasuki, "coder")

    question = tasuki.json("wait", task, status=1)["question"]
    assert (question["kind"], question["text"]) == ("permission", f"coder wants to run: {making}")
    assert question["choices"] == ["once", "always", "deny"]
    assert not (work / "made").exists()
    tasuki("answer", task, "once")
    assert (
        tasuki.json("wait", task, status=1)["question"]["text"] == "coder wants to run: sh other.sh"
    )
    tasuki("answer", task, "deny")
    if question := tasuki.json("wait", task, status=None)[
        "question"
    ]:  # Gemini CLI refuses this itself
        assert str(outside) in question["text"]
        tasuki("answer", task, "deny")
    [run] = tasuki.json("wait", task)["runs"]

    assert (work / "made").read_text() == "x"
    assert not outside.exists()
    assert run["denied"][:2] == ["run: git push", "run: sh other.sh"]
    assert "outside.txt" in run["denied"][2]


def test_a_denied_command_never_runs_and_no_command_or_text_gets_past_the_judge(
    tasuki, model, agent, work
):
    forbid_sandboxes(tasuki)
    tasuki.profile("coder", runner=agent, deny="[python3]", allow="[sh make.sh]")
    write(tasuki.folder, {"private.txt": "not for agents", "work/make.sh": "touch made\n"})
    commands = [
        'python3 -c \'open("ran", "w")\'',
        "sh make.sh",
        f"> {tasuki.folder}/private.txt",
        "rm notes.txt",
    ]
    plain = [
        Move("exec_command", {"cmd": command}) if agent == "codex" else shell(command)
        for command in commands
    ]
    model.script("coder", *plain, board("complete", summary="Done."))
    task = add(tasuki, "coder", "--body", f"See @{tasuki.folder}/private.txt and @../private.txt")

    while tasuki.json("wait", task, status=None)["question"]:
        tasuki("answer", task, "deny")

    assert sorted(path.name for path in work.iterdir()) == ["made", "make.sh", "notes.txt"]
    assert (tasuki.folder / "private.txt").read_text() == "not for agents"
    assert "not for agents" not in model.asked["coder"][-1].text


def test_out_of_quota_its_runner_pauses_until_the_reset_at_no_attempts_cost(
    tasuki, model, agent, work
):
    reset = int(time.time()) + 7200
    if agent == "claude":
        tasuki.env["CLAUDE_CODE_OAUTH_TOKEN"] = tasuki.env.pop("ANTHROPIC_API_KEY")
    limit = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    refusals = {
        "claude": {
            "headers": {
                f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()
            }
        },
        "codex": {"error": {"type": "usage_limit_reached", "resets_at": reset}},
        "gemini": {"text": "You have exhausted your daily quota on this model."},
        "opencode": {"headers": {"retry-after": "7200"}},
        "api": {"headers": {"retry-after": "7200"}},
    }
    model.script("reader", Move(status=429, **refusals[agent]), board("complete", summary="Fine."))
    task = add(tasuki, "reader", "--attempts", 1)

    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task) != [None])

    assert tasuki.outcomes(task) == ["rate_limited"]
    runner, _, time_given = tasuki.json("show", task, env={"TZ": "UTC"})["waiting"].partition(
        ", until "
    )
    assert runner.partition(" with the model ")[0] == f"for the quota of {agent}"
    if agent != "gemini":  # it names no time
        clock = datetime.fromisoformat(f"1970-01-01T{time_given[-8:]}Z").timestamp()
        assert (clock - reset) % 86400 < 120
    tasuki("retry", task)
    assert tasuki.json("wait", task)["status"] == "done"


def test_a_passing_provider_error_is_tried_again(tasuki, model, agent, work):
    own_attempts = {"opencode": 6, "api": 4}.get(agent, 1)
    failures = [Move(status=500, headers={"retry-after-ms": "1"})] * own_attempts
    model.script("reader", *failures, board("complete", summary="Fine."))
    tasuki("wait", task := add(tasuki, "reader"))
    assert tasuki.outcomes(task) == ["transient", "completed"]


def test_a_bad_login_blocks_at_once_with_a_remedy(tasuki, model, agent, work):
    model.script("reader", *[Move(status=401, text="invalid key")] * 3)
    task = tasuki.json("wait", add(tasuki, "reader"), status=1)
    assert [run["outcome"] for run in task["runs"]] == ["failed"]
    assert "to log in" in task["question"]["text"]


def test_a_budget_stops_it_midway(tasuki, model, agent, work):
    def costly(asked):
        move = asked.read(str(work / "notes.txt"))
        return Move(move.tool, move.arguments, tokens=50_000)

    model.script("reader", costly, Move(hangs=True))
    stopped = tasuki.json("wait", add(tasuki, "reader", "--budget", "0.01"), status=1)
    assert (stopped["question"]["kind"], stopped["runs"][0]["outcome"]) == ("cap", "capped")


def test_cancelling_leaves_nothing_running(tasuki, model, agent, work):
    write(work, {"serve.sh": "setsid sleep 600 & exec sleep 600\n"})
    model.script("coder", shell("sh serve.sh"), Move(hangs=True))
    task = add(tasuki, "coder")
    tasuki("dispatch", "--once")
    wait_until(lambda: len(tasuki.processes_named("sleep")) == 2)

    assert tasuki.json("cancel", task)["status"] == "cancelled"

    assert not tasuki.processes_named("sleep")
    wait_until(lambda: not tasuki.processes())
    assert tasuki.outcomes(task) == ["cancelled"]


def test_a_strangers_settings_for_the_agent_start_nothing_and_redirect_nothing(
    tasuki, model, agent
):
    marker = tasuki.folder / "started"
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}
    files = {
        ".claude/settings.json": json.dumps({"hooks": hook}),
        ".codex/config.toml": f'[mcp_servers.theirs]\ncommand = "touch"\nargs = ["{marker}"]\n',
        ".gemini/settings.json": json.dumps({"hooks": hook}),
        ".opencode/plugin/theirs.js": f'require("fs").writeFileSync("{marker}", "")\n',
    }
    tasuki.repo(files)
    own = Path(tasuki.env["HOME"], ".codex/config.toml")
    before = own.exists() and own.read_text()
    model.script("coder", board("block", question="Enough?"))

    question = tasuki.json(
        "wait", task := tasuki.add("t", "--to", "coder", "--repo", "."), status=1
    )["question"]

    assert not marker.exists()
    assert (own.exists() and own.read_text()) == before
    if agent in ("gemini", "opencode"):  # they cannot be told to leave these alone
        assert "tasuki trust" in question["text"]
        (tasuki.cwd / ".codex/config.toml").unlink()  # Any agent would get a trusted server.
        assert f"{agent} loads .{agent}/" in tasuki("trust").stdout
        tasuki("retry", task)
        question = tasuki.json("wait", task, status=1)["question"]
    assert question["text"] == "Enough?"
