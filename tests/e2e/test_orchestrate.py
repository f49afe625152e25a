"""The main job, with scripted roles and everything else real."""

import os
import signal
from pathlib import Path

import pytest
from support.files import write
from support.machine import AGENTS
from support.requirements import require_program
from support.waiting import wait_for_pid, wait_until
from support.workflows import FIXER, orchestrate, states

from tasuki.board.read.records import get_timeline

REPORTS = {
    "plan.md",
    "exploration.md",
    "implementation-log.md",
    "test-results.md",
    "lint-results.md",
}


def test_it_stops_after_implementing_and_leaves_the_checkout_alone(tasuki, project):
    done = tasuki("orchestrate", "Change the app")

    assert (
        done.stdout.index("1. Change app.txt")
        < done.stdout.index("Changed the app.")
        < done.stdout.index("app.txt | 2")
    )
    root = tasuki.show(1)
    assert (root["status"], root["waiting"]) == ("review", "for you: verify, commit or pr")
    assert root["workspace"]["branch"] == "tasuki/1-change-the-app"
    assert states(root) == dict.fromkeys(["plan", "explore", "implement"], "done") | dict.fromkeys(
        ["test", "lint", "commit", "pr"], "todo"
    )
    assert (project / "app.txt").read_text() == "old\n"
    assert (tasuki.git("status", "--porcelain"), tasuki.git("stash", "list")) == ("", "")
    assert tasuki.git("rev-parse", "tasuki/1-change-the-app") == tasuki.git("rev-parse", "main")
    assert "+new" in tasuki("diff", 1).stdout


def test_the_five_reports_are_in_the_workspace_and_on_the_board_but_not_in_git(tasuki, project):
    root, worktree = orchestrate(tasuki)
    tasuki("commit")

    assert {path.name for path in (worktree / ".orchestrator").glob("*.md")} == REPORTS
    assert tasuki.git("status", "--porcelain", cwd=worktree) == ""
    assert (
        tasuki.git("show", "--format=%s", "--name-only", cwd=worktree)
        == "feat: change the app\n\napp.txt"
    )
    [run] = tasuki.step(root, "test")["runs"]
    assert run["profile"] == "test-runner"
    assert run["report"] + "\n" == (worktree / ".orchestrator/test-results.md").read_text()
    for fact in (
        "sh test.sh",
        "exit status 0",
        tasuki.git("rev-parse", "HEAD^{tree}", cwd=worktree),
    ):
        assert fact in run["report"]


def test_an_implementer_that_changed_nothing_goes_to_a_person(tasuki, project, no_planning):
    tasuki.role("implementer", "echo All done!")
    root, _ = orchestrate(tasuki)
    assert "changed no file" in tasuki.show(root)["question"]["text"]
    assert "needs your answer first" in tasuki.refused("commit", root)


def test_approve_plan_stops_after_the_plan_and_changes_go_to_the_planner(tasuki, project):
    tasuki.role("planner", "grep smaller || echo big plan", access="read-only")
    root, worktree = orchestrate(tasuki, "--approve-plan")
    assert states(tasuki.show(root))["implement"] == "todo"

    assert "Add a note" in tasuki.refused("answer", root, "changes")
    tasuki("answer", root, "changes", "--note", "Make it smaller.")

    assert states(tasuki.json("wait", root))["implement"] == "todo"
    assert (worktree / ".orchestrator/plan.md").read_text() == "Make it smaller.\n"
    assert tasuki.json("start", root, "implement")["waiting"] == "for you: verify, commit or pr"


def test_auto_fixes_and_goes_on_to_the_pull_request(tasuki, project, github):
    github.host(project)
    tasuki.role("implementer", FIXER.format("broken"))
    root, _ = orchestrate(tasuki, "--auto")
    assert (
        tasuki.git("show", f"{github.pulls[0]['headRefName']}:app.txt", cwd=github.bare) == "fixed"
    )
    assert tasuki.show(root)["status"] == "done"


def test_auto_fixing_is_bounded(tasuki, project, no_planning, github):
    github.host(project)
    tasuki.role("implementer", "echo broken $TASUKI_RUN > app.txt")
    root, _ = orchestrate(tasuki, "--auto", status=1)
    assert len(tasuki.step(root, "implement")["runs"]) == 1 + 3
    assert "limits.rework_rounds" in tasuki.show(root)["question"]["text"]
    assert github.pulls == []


def test_uncommitted_changes_are_named_and_left_behind(tasuki, project, no_planning):
    write(project, {"notes.txt": "mine\n", ".tasuki/config.toml": 'checks.test = "true"\n'})
    assert (
        "starts without your uncommitted changes (notes.txt)"
        in tasuki("orchestrate", "Change the app").stderr
    )
    assert not Path(tasuki.show(1)["workspace"]["path"], "notes.txt").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_the_work_goes_on_without_the_terminal(tasuki, project, how):
    gate = tasuki.folder / "gate"
    tasuki.role(
        "planner",
        f"echo $$ > {gate}; while [ -e {gate} ]; do sleep 0.05; done; echo the plan",
        access="read-only",
    )
    terminal = tasuki.start("orchestrate", "Change the app", start_new_session=True)
    wait_for_pid(gate)

    os.killpg(terminal.pid, how)
    terminal.wait()
    gate.unlink()

    wait_until(lambda: tasuki.show(1)["status"] == "review")
    assert "the plan" in tasuki("wait").stdout


def test_a_slow_step_asks_and_goes_on(tasuki, project):
    gate = tasuki.folder / "gate"
    tasuki.role(
        "planner", f"while [ ! -e {gate} ]; do sleep 0.05; done; echo plan", access="read-only"
    )
    tasuki.role("explorer", "true", access="read-only")
    root, _ = orchestrate(tasuki, "--detach", "--ask-after", "2s")

    question = wait_until(lambda: (asked := tasuki.step(root, "plan")["question"]) and asked)
    assert (question["kind"], question["choices"]) == ("slow", ["wait", "abort"])
    tasuki("wait", root, "--timeout", "0.3s", status=124)
    gate.touch()

    assert tasuki.json("wait", root)["question"]["kind"] == "paused"


def test_steps_ask_after_five_minutes_by_default(tasuki, project, board):
    root, _ = orchestrate(tasuki, "--detach")
    assert {step.config.ask_after for step, _ in get_timeline(board, root)} == {300}


def test_a_failed_role_can_be_retried_or_replaced_by_hand(tasuki, project, no_planning):
    tasuki.role("implementer", "echo no network >&2; exit 3")
    root, worktree = orchestrate(tasuki, status=1)
    assert "no network" in tasuki.show(root)["question"]["text"]
    tasuki("answer", root, "retry")
    tasuki("wait", root, status=1)

    tasuki("answer", root, "manual")
    (worktree / "app.txt").write_text("by hand\n")
    tasuki("answer", root, "continue")
    tasuki("commit", root)

    assert tasuki.git("show", "HEAD:app.txt", cwd=worktree) == "by hand"


def test_a_workflow_can_be_finished_or_cancelled_and_reopened(tasuki, project, no_planning):
    root, _ = orchestrate(tasuki)
    for choice, status in (("finish", "done"), ("cancel", "cancelled")):
        assert tasuki.json("answer", root, choice)["status"] == status
        assert f"tasuki retry {root}" in tasuki.refused("commit", root)
        assert tasuki.json("retry", root)["waiting"] == "for you: verify, commit or pr"


def test_without_an_id_several_workflows_are_listed_and_a_worktree_names_its_own(
    tasuki, project, no_planning
):
    first, _ = orchestrate(tasuki)
    assert f"#{first}: Change the app" in tasuki("test").stderr
    second, worktree = orchestrate(tasuki)

    said = tasuki.refused("commit")

    assert f"#{first} " in said
    assert f"#{second} " in said
    tasuki.cwd = worktree
    assert tasuki.json("lint")["id"] == second


def test_bad_surroundings_are_refused_before_anything_is_created(tasuki, project):
    write(project, {".tasuki/config.toml": "[checks\n"})
    assert "config.toml: The file is not valid TOML" in tasuki.refused("orchestrate", "x")
    tasuki.cwd = tasuki.folder / "home"
    assert "not a git repository" in tasuki.refused("orchestrate", "x")
    assert "nowhere does not exist" in tasuki.refused("orchestrate", "x", "--repo", "nowhere")
    tasuki.git("init", "-q")
    assert "no commits yet" in tasuki.refused("orchestrate", "x")
    assert tasuki.json("list") == []


def test_with_no_agent_it_says_at_once_what_to_install(tasuki):
    tasuki.repo()
    for agent in AGENTS:
        (tasuki.bin / agent).unlink()
    tasuki.add_to_path(require_program("git"))
    refusal = tasuki.refused("orchestrate", "x", env={"PATH": str(tasuki.bin)})
    assert "npm install -g @anthropic-ai/claude-code" in refusal
    assert 'model = "PROVIDER:NAME"' in refusal
    assert tasuki.json("list") == []


def test_the_demo_answers_its_own_stops_without_a_terminal(tasuki):
    (tasuki.folder / "home/.gitconfig").unlink()
    done = tasuki("demo")

    assert "scripted" in done.stderr
    assert "AssertionError: 4 != 3" in done.stderr
    root = tasuki.json("--board", "demo", "show", 1)
    assert root["status"] == "done"
    assert (
        tasuki.git("log", "-1", "--format=%s", cwd=root["workspace"]["path"])
        == "feat: retry failed requests"
    )


def test_work_inside_a_submodule_is_not_dropped_in_silence(tasuki, project):
    library = tasuki.repo({"lib.txt": "old\n"}, name="library")
    tasuki.cwd = project
    tasuki.git("config", "--global", "protocol.file.allow", "always")
    tasuki.git("submodule", "add", library, "lib")
    tasuki.git("commit", "-qm", "add the library")
    tasuki.role("explorer", "cat lib/lib.txt", access="read-only")
    tasuki.role("implementer", "echo new > app.txt; echo new > lib/lib.txt")
    orchestrate(tasuki)
    assert "lib is a submodule" in tasuki.refused("commit")


def test_fixing_a_failed_set_up_by_hand_does_not_stand_in_for_the_work(tasuki, project):
    write(project, {".tasuki/config.toml": '[worktree]\nsetup = "test -e mended"\n'})
    tasuki("trust")
    root, worktree = orchestrate(tasuki, status=1)
    assert "runs again" in tasuki.json("answer", root, "manual")["question"]["text"]
    (worktree / "mended").touch()
    tasuki("answer", root, "continue")
    tasuki("wait", root)
    assert (worktree / "app.txt").read_text() == "new\n"
