"""Several vendors' real agents share one piece of work, and permissions last as promised."""

import os
import signal

import pytest
from support.files import write
from support.no_sandbox import forbid_sandboxes
from support.scripted_model import Move, board, reading, shell, use, writing
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite

REVIEWED = """
    workspace = "worktree"
    [steps.implement]
    profile = "implementer"
    [steps.review]
    profile = "reviewer"
    after = ["implement"]
    rework = "implement"
"""


def test_claude_code_implements_and_codex_reviews(tasuki, model):
    model.serve("codex")
    tasuki.repo()
    tasuki.profile("reviewer", runner="codex", access="read-only")
    write(tasuki.home, {"workflows/reviewed.toml": REVIEWED})
    code = tasuki.workspace(1) / "retry.py"
    model.script(
        "implementer",
        writing(code, "while True: send()\n"),
        board("complete", summary="It retries."),
        Move(),
    )
    model.script(
        "reviewer", reading(code), board("request_changes", reason="It never gives up."), Move()
    )
    model.script(
        "implementer",
        writing(code, "for _ in range(3): send()\n"),
        board("complete", summary="Three tries."),
    )
    model.script("reviewer", board("complete", summary="Good."))

    assert "claude and codex, which cannot share one model" in tasuki.refused(
        "run", "reviewed", "x", "--model", "opus"
    )
    assert tasuki.json("run", "reviewed", "Add retry")["status"] == "done"

    implementer, reviewer = model.asked["implementer"], model.asked["reviewer"]
    assert ({asked.agent for asked in implementer}, {asked.agent for asked in reviewer}) == (
        {"claude"},
        {"codex"},
    )
    assert "+while True: send()" in reviewer[0].text
    assert "It never gives up." in implementer[3].text
    assert "+for _ in range(3): send()" in reviewer[3].text
    assert tasuki.outcomes(3) == ["changes_requested", "completed"]


def test_claude_code_runs_out_of_quota_midway_and_codex_finishes_from_its_files(tasuki, model):
    model.serve("codex")
    tasuki.repo()
    tasuki.profile("coder", runner="claude", model="claude-haiku-4-5", fallback="[codex]")
    folder = tasuki.workspace(1)
    model.script("coder", writing(folder / "first.txt", "by claude\n"), Move(status=429))
    model.script(
        "coder", reading(folder / "first.txt"), writing(folder / "second.txt", "by codex\n")
    )
    model.script(
        "coder",
        board("complete", summary="Both halves."),
        Move(),
        board("complete", summary="Next."),
    )

    task = tasuki.json(
        "wait", tasuki.add("Two halves", "--to", "coder", "--repo", ".", "--attempts", 1)
    )

    assert [(run["runner"], run["outcome"]) for run in task["runs"]] == [
        ("claude", "rate_limited"),
        ("codex", "completed"),
    ]
    taking_over, having_read = model.asked["coder"][2:4]
    assert "claude" not in taking_over.model
    assert "Two halves" in taking_over.text
    assert "- tool: Write first.txt" in taking_over.text
    assert "by claude" in having_read.text
    assert "2 files changed" in tasuki("diff", 1, "--stat").stdout
    assert [
        run["runner"] for run in tasuki.json("wait", tasuki.add("More", "--to", "coder"))["runs"]
    ] == ["codex"]


def test_codex_takes_a_key_from_the_environment_and_stores_it_nowhere(tasuki, model):
    model.serve("codex")
    settings = tasuki.folder / "home/.codex/config.toml"
    settings.write_text("analytics.enabled = false\n")
    tasuki.env["OPENAI_BASE_URL"] = f"{model.url}/v1"
    tasuki.profile("reader", runner="codex", access="read-only")
    model.script("reader", board("complete", summary="Done."))
    assert tasuki.json("wait", tasuki.add("t", "--to", "reader"))["status"] == "done"
    assert not settings.with_name("auth.json").exists()

    del tasuki.env["OPENAI_API_KEY"]
    wait_until(lambda: not tasuki.processes())
    assert (
        "codex login"
        in tasuki.json("wait", tasuki.add("t", "--to", "reader"), status=1)["question"]["text"]
    )


def test_gemini_loads_an_env_file_of_the_users_own_but_not_a_strangers(tasuki, model):
    model.serve("gemini")
    tasuki.profile("reader", runner="gemini", access="read-only")
    repo = tasuki.repo({".env": "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1\n"})
    model.script("reader", board("complete", summary="Done."))
    task = tasuki.add("t", "--to", "reader", "--workspace", "dir:.")
    assert "gemini loads .env" in tasuki.json("wait", task, status=1)["question"]["text"]

    write(repo, {".gitignore": ".env\n"})
    tasuki.git("rm", "--cached", ".env")
    tasuki("retry", task)
    assert tasuki.json("wait", task)["status"] == "done"


def test_an_unanswered_permission_frees_the_slot_and_always_holds_until_it_is_revoked(
    tasuki, model
):
    forbid_sandboxes(tasuki)
    tasuki.limits(permission_wait="1s")
    tasuki.profile("coder")
    making = shell("python3 -c 'print(6 * 7)'")
    model.script("coder", making, making, board("complete", summary="Done."), Move())
    task = tasuki.add("t", "--to", "coder")

    tasuki.dispatch_until_idle()
    asked = tasuki.show(task)["question"]
    wait_until(lambda: tasuki.outcomes(task) == ["blocked"])
    assert (tasuki.show(task)["status"], tasuki.show(task)["question"]) == ("blocked", asked)
    tasuki("answer", task, "always")
    tasuki("wait", task)

    assert "Answer: always" in model.asked["coder"][1].text
    assert model.asked["coder"][2].results[-1]["content"] == "42"
    model.script("coder", making, board("complete", summary="Again."), Move(), making)
    tasuki("wait", tasuki.add("unasked", "--to", "coder"))
    assert [grant["wish"] for grant in tasuki.json("profiles", "show", "coder")["grants"]] == [
        "run: python3 -c 'print(6 * 7)'"
    ]
    tasuki("profiles", "revoke", "coder")
    assert (
        tasuki.json("wait", tasuki.add("asks", "--to", "coder"), status=1)["question"]["kind"]
        == "permission"
    )


def test_once_is_once_and_a_run_that_waits_can_be_cancelled(tasuki, model):
    forbid_sandboxes(tasuki)
    tasuki.profile("coder")
    model.script("coder", shell("python3 -c 1"), shell("python3 -c 1"))
    task = tasuki.add("t", "--to", "coder")
    tasuki("wait", task, status=1)
    tasuki("answer", task, "once", "--note", "Be quick.")
    assert tasuki.json("wait", task, status=1)["question"]["kind"] == "permission"
    assert tasuki.json("cancel", task)["runs"][0]["outcome"] == "cancelled"


def test_an_agent_does_not_outlive_its_worker_even_without_a_dispatcher(tasuki, model):
    model.script("explorer", Move(hangs=True))
    task = tasuki.add("t", "--to", "explorer")
    tasuki("dispatch", "--once")
    wait_until(lambda: model.asked)
    os.kill(tasuki.worker_pid(task), signal.SIGKILL)
    wait_until(lambda: not tasuki.processes())


def test_opencode_asks_once_about_a_command_in_another_folder(tasuki, model):
    forbid_sandboxes(tasuki)
    model.serve("opencode")
    tasuki.profile("coder", runner="opencode", sandbox="false")
    write(tasuki.folder, {"outside/private.txt": "for those who ask"})
    looking = use(
        "bash",
        command="cat private.txt",
        description="Look",
        workdir=str(tasuki.folder / "outside"),
    )
    model.script("coder", looking, board("complete", summary="Done."))
    task = tasuki.add("t", "--to", "coder")
    assert (
        f"cat private.txt  # in {tasuki.folder}/outside"
        in tasuki.json("wait", task, status=1)["question"]["text"]
    )
    tasuki("answer", task, "once")
    tasuki("wait", task)
    assert "for those who ask" in model.asked["coder"][1].text


def test_a_reader_cannot_have_a_script_write_for_it(tasuki, model):
    tasuki.role("deploy", "touch written")
    model.script("explorer", board("delegate", summary="s", tasks=[{"title": "t", "to": "deploy"}]))
    assert tasuki.json("wait", tasuki.add("t", "--to", "explorer"))["subtasks"] == []
    assert "changes files" in str(model.asked["explorer"][1].results)


def test_a_portable_files_limits_hold_with_the_real_agent(tasuki, model):
    front = "name: Doc Writer\ndescription: Use when: docs\ntools: Read, Edit, Bash(git log:*)\nmodel: haiku"
    write(tasuki.folder, {"home/.claude/agents/docs.md": f"---\n{front}\n---\nWrite docs.\n"})
    tasuki.repo()
    model.script(
        "doc-writer", shell("git log"), shell("ls"), use("Bash", command="git log; touch x")
    )
    model.script("doc-writer", board("block", question="Enough?"))

    [run] = tasuki.json("wait", tasuki.add("@doc-writer Explain", "--repo", "."), status=1)["runs"]

    asked = model.asked["doc-writer"]
    assert "haiku" in asked[0].model
    assert not {"WebFetch", "WebSearch"} & asked[0].tools
    assert "feat: begin" in asked[1].text.rpartition("git log")[2]
    assert run["denied"] == ["run: ls", "run: git log; touch x"]
