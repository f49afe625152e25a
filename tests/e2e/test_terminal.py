"""What a person sees and types, in a real pseudo-terminal."""

import pexpect
import pytest
from support.paths import BIN
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

PROMPT = "\n> "


@pytest.fixture
def terminal(tasuki):
    opened = []

    def spawn(*args):
        env = tasuki.env | {"TERM": "xterm"}
        opened.append(
            pexpect.spawn(
                str(BIN / "tasuki"),
                list(args),
                cwd=tasuki.cwd,
                env=env,
                encoding="utf-8",
                timeout=60,
            )
        )
        return opened[-1]

    yield spawn
    for child in opened:
        child.close(force=True)


def reply(child, expected, typed):
    child.expect_exact(expected)
    child.expect_exact(PROMPT)
    child.sendline(typed)


def status(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_a_person_goes_from_goal_to_commit_at_the_prompt(tasuki, project, no_planning, terminal):
    tasuki.role("implementer", "grep -q FAILED && echo fixed > app.txt || echo broken > app.txt")
    child = terminal("orchestrate", "Change the app")

    reply(child, "verify, commit or pr", "コミットしないで")
    reply(child, "Nothing was done", "テスト実行して。")
    reply(child, "test_app FAILED", "fix")
    reply(child, "lint, commit or pr", "コミットして")
    reply(child, "feat: change the app", "")

    assert status(child) == 0
    assert tasuki.git("show", "tasuki/1-change-the-app:app.txt") == "fixed"
    assert len(tasuki.step(1, "commit")["runs"]) == 1


def test_progress_shows_the_latest_action_and_ctrl_c_leaves_the_work_running(
    tasuki, project, terminal
):
    tasuki.role("planner", "tasuki progress 'Reading the client'; sleep 600", access="read-only")
    child = terminal("orchestrate", "Change the app")
    child.expect(r"plan +\d+s +Reading the client")

    child.sendintr()

    child.expect_exact("tasuki wait 1")
    assert status(child) == 130
    assert tasuki.step(1, "plan")["status"] == "running"


def test_the_question_about_a_slow_run_goes_away_when_the_run_ends(tasuki, terminal):
    gate = tasuki.folder / "gate"
    tasuki.add("t", "--run", f"until [ -e {gate} ]; do sleep 0.05; done", "--ask-after", "0.2s")
    child = terminal("wait", "1")
    child.expect_exact("abort")
    gate.touch()
    assert status(child) == 0


def test_an_agents_question_takes_free_text(tasuki, terminal):
    tasuki.add("t", "--run", "grep Answer: || tasuki block 'どちら？'")
    child = terminal("wait", "1")
    reply(child, "どちら？", "commit")
    assert status(child) == 0
    assert tasuki.show(1)["runs"][-1]["summary"] == "Answer: commit"


def test_committing_the_checkout_asks_first(tasuki, project, terminal):
    (project / "app.txt").write_text("mine\n")
    child = terminal("commit")
    child.expect("(?s)app.txt.*Go ahead")
    child.sendline("")
    assert (status(child), tasuki.json("list")) == (1, [])


def test_the_demo_ends_on_the_web_board(tasuki, terminal):
    child = terminal("demo")
    reply(child, "verify or commit", "")
    child.expect(r"http://127.0.0.1:\d+/\?token=\w+")

    def columns():
        return {task["status"] for task in tasuki.json("list", "--board=demo", "--all")}

    wait_until(
        lambda: columns() == {"triage", "todo", "ready", "running", "blocked", "review", "done"}
    )
    child.sendintr()
    assert status(child) == 0
