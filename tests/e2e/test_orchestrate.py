"""The main job, with scripted roles and everything else real."""

import os
import signal
from pathlib import Path

import pytest
from support.files import write
from support.machine import AGENTS
from support.requirements import require_program
from support.waiting import wait_for_pid, wait_until
from support.worktree_tasks import hook

from tasuki.board.read.records import get_timeline

REPORTS = {"plan.md", "exploration.md", "implementation-log.md", "test-results.md", "lint-results.md"}
FIXER = """
if grep -q 'test_app FAILED' "$TASUKI_BRIEFING"; then echo fixed > app.txt; else echo {} > app.txt; fi
echo Changed the app.
"""


def orchestrate(tasuki, *args, status=0):
    root = tasuki.json("orchestrate", "Change the app", *args, status=status)
    return root["id"], Path(root["workspace"]["path"])


def states(task):
    return {step["step"]: step["status"] for step in task["steps"]}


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
    assert tasuki.git("show", "--format=%s", "--name-only", cwd=worktree) == "feat: change the app\n\napp.txt"
    [run] = tasuki.step(root, "test")["runs"]
    assert run["profile"] == "test-runner"
    assert run["report"] + "\n" == (worktree / ".orchestrator/test-results.md").read_text()
    for fact in ("sh test.sh", "exit status 0", tasuki.git("rev-parse", "HEAD^{tree}", cwd=worktree)):
        assert fact in run["report"]


def test_verify_runs_both_checks_at_the_same_time(tasuki, project):
    meet = "touch {0}/{1}; for i in $(seq 600); do [ -e {0}/{2} ] && exit 0; sleep 0.05; done; exit 1"
    test, lint = meet.format(tasuki.folder, "a", "b"), meet.format(tasuki.folder, "b", "a")
    tasuki.role("implementer", f"echo '{test}' > test.sh; echo '{lint}' > lint.sh")
    orchestrate(tasuki)
    assert tasuki.json("verify")["waiting"] == "for you: commit or pr"


def test_repeating_commit_or_pr_makes_no_second_one(tasuki, project, github):
    github.host(project)
    root, worktree = orchestrate(tasuki)

    for command in (["commit"], ["commit"], ["pr"], ["pr", root], ["pr"], ["commit", root], ["commit"]):
        last = tasuki(*command)

    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "1"
    assert [(pull["title"], pull["body"]) for pull in github.pulls] == [("Change the app", "It is new.")]
    assert github.pulls[0]["url"] in last.stdout
    assert len(tasuki.json("list", "--all")) == 8


def test_red_checks_ask_one_question_and_stop_the_commit_until_they_are_fixed(tasuki, project):
    tasuki.role("implementer", FIXER.format("broken untidy"))
    root, worktree = orchestrate(tasuki)

    question = tasuki.json("commit", status=1)["question"]

    assert (question["kind"], question["choices"]) == ("check_failed", ["fix", "manual", "skip", "cancel"])
    assert "test_app FAILED" in question["text"]
    assert "E501 untidy" in question["text"]
    assert len(tasuki.json("inbox")) == 1
    tasuki("answer", root, "fix")
    after = tasuki.json("wait", root)
    assert after["waiting"] == "for you: commit or pr", "the checks ran again, but the commit needs asking anew"
    assert [run["outcome"] for run in tasuki.step(root, "test")["runs"]] == ["check_failed", "completed"]
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "0"


def test_after_a_fix_by_hand_the_checks_run_again(tasuki, project):
    tasuki.role("implementer", FIXER.format("broken"))
    root, worktree = orchestrate(tasuki)
    tasuki("verify", status=1)
    assert str(worktree) in tasuki.json("answer", root, "manual")["question"]["text"]

    (worktree / "app.txt").write_text("untidy\n")
    tasuki("answer", root, "continue")

    assert "E501 untidy" in tasuki.json("wait", root, status=1)["question"]["text"]
    assert [run["profile"] for run in tasuki.step(root, "implement")["runs"]] == ["implementer", "person"]
    assert (worktree / ".orchestrator/implementation-log.md").read_text() == "Changed the app.\n"


def test_a_skipped_check_is_on_record_and_never_a_pass(tasuki, project):
    tasuki.role("implementer", FIXER.format("untidy"))
    root, _ = orchestrate(tasuki)
    tasuki("commit", status=1)

    tasuki("answer", root, "skip", "--note", "known")
    task = tasuki.json("wait", root)

    assert states(task)["commit"] == "done"
    assert [(run["profile"], run["outcome"]) for run in tasuki.step(root, "lint")["runs"]] == [
        ("linter", "check_failed"),
        ("person", "skipped"),
    ]
    assert " skipped " in tasuki("show", root).stdout
    assert "by person: skipped" in tasuki("context", task["steps"][-1]["id"]).stdout


def test_green_checks_lapse_when_the_files_change(tasuki, project):
    _, worktree = orchestrate(tasuki)
    tasuki("verify")
    (worktree / "app.txt").write_text("broken\n")

    assert tasuki.json("commit", status=1)["question"]["kind"] == "check_failed"
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "0"


def test_a_change_while_the_message_is_written_is_not_committed_unchecked(tasuki, project):
    tasuki.role("committer", "echo broken > app.txt; echo 'feat: sneak'")
    _, worktree = orchestrate(tasuki)
    tasuki("commit", status=1)
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "0"


def test_what_is_edited_after_the_commit_is_checked_and_committed_before_the_pr(tasuki, project, github):
    github.host(project)
    _, worktree = orchestrate(tasuki)
    tasuki("commit")
    (worktree / "app.txt").write_text("newer\n")
    branch = tasuki.json("pr")["workspace"]["branch"]
    assert tasuki.git("show", f"{branch}:app.txt", cwd=github.bare) == "newer"


def test_a_check_that_edits_is_void(tasuki, project):
    tasuki.role("implementer", "echo new > app.txt; echo 'echo tidy > app.txt' > lint.sh")
    orchestrate(tasuki)
    assert "void: app.txt changed" in tasuki.json("lint", status=1)["question"]["text"]


def test_files_that_checks_create_stay_out_of_the_commit(tasuki, project):
    tasuki.role(
        "implementer",
        "echo 'date +%N > cover.xml' > test.sh; echo 'sleep 0.3; touch lint.out' > lint.sh; touch 新規.txt",
    )
    _, worktree = orchestrate(tasuki)
    tasuki("verify")
    tasuki("test")

    said = tasuki("commit").stdout

    assert tasuki.git("show", "--format=", "--name-only", "-z", cwd=worktree).split("\0") == [
        "lint.sh",
        "test.sh",
        "新規.txt",
        "",
    ]
    assert "cover.xml" in said
    assert "新規.txt" in tasuki("diff", 1, "--stat").stdout


def test_an_agent_cannot_change_its_own_exam(tasuki, project):
    tasuki.role("implementer", "echo broken > app.txt; printf '[checks]\\ntest = \"true\"\\n' > .tasuki/config.toml")
    orchestrate(tasuki)
    write(project, {".tasuki/config.toml": '[checks]\ntest = "true"\n'})
    assert "test_app FAILED" in tasuki.refused("test")


def test_an_implementer_that_changed_nothing_goes_to_a_person(tasuki, project):
    tasuki.role("implementer", "echo All done!")
    root, _ = orchestrate(tasuki)
    assert "changed no file" in tasuki.show(root)["question"]["text"]
    assert "needs your answer first" in tasuki.refused("commit", root)


def test_approve_plan_stops_after_the_plan_and_changes_go_to_the_planner(tasuki, project):
    tasuki.role("planner", "grep smaller || echo big plan", access="read-only")
    root, worktree = orchestrate(tasuki, "--approve-plan")
    assert states(tasuki.show(root))["implement"] == "todo"

    assert "in a note" in tasuki.refused("answer", root, "changes")
    tasuki("answer", root, "changes", "--note", "Make it smaller.")

    assert states(tasuki.json("wait", root))["implement"] == "todo"
    assert (worktree / ".orchestrator/plan.md").read_text() == "Make it smaller.\n"
    assert tasuki.json("start", root, "implement")["waiting"] == "for you: verify, commit or pr"


def test_auto_fixes_and_goes_on_to_the_pull_request(tasuki, project, github):
    github.host(project)
    tasuki.role("implementer", FIXER.format("broken"))
    root, _ = orchestrate(tasuki, "--auto")
    assert tasuki.git("show", f"{github.pulls[0]['headRefName']}:app.txt", cwd=github.bare) == "fixed"
    assert tasuki.show(root)["status"] == "done"


def test_auto_fixing_is_bounded(tasuki, project, github):
    github.host(project)
    tasuki.role("implementer", "echo broken $TASUKI_RUN > app.txt")
    root, _ = orchestrate(tasuki, "--auto", status=1)
    assert len(tasuki.step(root, "implement")["runs"]) == 1 + 3
    assert "limits.rework_rounds" in tasuki.show(root)["question"]["text"]
    assert github.pulls == []


def test_uncommitted_changes_are_named_and_left_behind(tasuki, project):
    write(project, {"notes.txt": "mine\n", ".tasuki/config.toml": 'checks.test = "true"\n'})
    assert "starts without your uncommitted changes (notes.txt)" in tasuki("orchestrate", "Change the app").stderr
    assert not Path(tasuki.show(1)["workspace"]["path"], "notes.txt").exists()


def test_here_commits_only_what_changed_since_and_proposes_it_from_a_new_branch(tasuki, project, github):
    github.host(project)
    write(project, {"staged.txt": "mine\n", "loose.txt": "mine\n", "lint.sh": "true # mine\n"})
    tasuki.git("add", "staged.txt")
    before = tasuki.git("status", "--porcelain")

    _, workspace = orchestrate(tasuki, "--here")
    assert (workspace, (project / "app.txt").read_text()) == (project, "new\n")
    tasuki("commit")
    write(project, {"later.txt": "mine\n"})
    tasuki("pr")

    assert tasuki.git("show", "--format=", "--name-only") == "app.txt"
    assert tasuki.git("status", "--porcelain", "--", ":!later.txt") == before
    assert tasuki.git("branch", "--show-current") == "main"
    assert tasuki.git("rev-list", "--count", "main", cwd=github.bare) == "1"
    assert tasuki.git("rev-parse", github.pulls[0]["headRefName"], cwd=github.bare) == tasuki.git("rev-parse", "HEAD")


def test_here_refuses_to_commit_work_that_is_mixed_with_the_users(tasuki, project):
    write(project, {"app.txt": "mine\n"})
    orchestrate(tasuki, "--here")
    assert "app.txt this work cannot be told apart" in tasuki.refused("commit")
    assert tasuki.git("show", f"{tasuki.git('for-each-ref', '--format=%(refname)', 'refs/tasuki')}~:app.txt") == "mine"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_the_work_goes_on_without_the_terminal(tasuki, project, how):
    gate = tasuki.folder / "gate"
    tasuki.role(
        "planner", f"echo $$ > {gate}; while [ -e {gate} ]; do sleep 0.05; done; echo the plan", access="read-only"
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
    tasuki.role("planner", f"while [ ! -e {gate} ]; do sleep 0.05; done; echo plan", access="read-only")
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


def test_a_failed_role_can_be_retried_or_replaced_by_hand(tasuki, project):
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


def test_a_workflow_can_be_finished_or_cancelled_and_reopened(tasuki, project):
    root, _ = orchestrate(tasuki)
    for choice, status in (("finish", "done"), ("cancel", "cancelled")):
        assert tasuki.json("answer", root, choice)["status"] == status
        assert f"tasuki retry {root}" in tasuki.refused("commit", root)
        assert tasuki.json("retry", root)["waiting"] == "for you: verify, commit or pr"


def test_without_an_id_several_workflows_are_listed_and_a_worktree_names_its_own(tasuki, project):
    first, _ = orchestrate(tasuki)
    assert f"#{first}: Change the app" in tasuki("test").stderr
    second, worktree = orchestrate(tasuki)

    said = tasuki.refused("commit")

    assert f"#{first} " in said
    assert f"#{second} " in said
    tasuki.cwd = worktree
    assert tasuki.json("lint")["id"] == second


def test_with_no_workflow_checks_run_on_the_checkout(tasuki, project):
    write(project, {"app.txt": "broken\n"})
    assert "test_app FAILED" in tasuki.refused("test")
    assert tasuki.json("lint")["status"] == "done"
    assert tasuki.json("inbox") == []
    assert tasuki.git("status", "--porcelain") == " M app.txt"


def test_with_no_workflow_commit_and_pr_list_the_files_and_ask_first(tasuki, project, github):
    github.host(project)
    assert "nothing to commit" in tasuki.refused("commit")
    write(project, {"app.txt": "mine\n", "new.txt": "mine\n"})

    for command in ("commit", "pr"):
        assert "  app.txt\n  new.txt\n" in tasuki.refused(command)
    assert tasuki.git("rev-list", "--count", "HEAD") == "1"
    tasuki("commit", "--yes")
    tasuki("pr", "--yes")
    tasuki("pr", "--yes")

    assert tasuki.git("status", "--porcelain") == ""
    assert tasuki.git("rev-list", "--count", "HEAD") == "2"
    assert len(github.pulls) == 1


def test_a_failing_commit_hook_is_shown_and_loses_nothing(tasuki, project):
    hook(project, "pre-commit", "echo 'no commits on Fridays'; exit 1")
    _, worktree = orchestrate(tasuki)

    assert "no commits on Fridays" in tasuki.refused("commit")

    assert tasuki.git("status", "--porcelain", cwd=worktree) == " M app.txt"
    hook(project, "pre-commit", "true")
    tasuki("commit")
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "1"


@pytest.mark.parametrize(("rewritten", "status", "commits"), [("formatted", 0, "1"), ("broken", 1, "0")])
def test_what_a_hook_rewrites_is_checked_before_it_is_committed(tasuki, project, rewritten, status, commits):
    hook(project, "pre-commit", f"echo {rewritten} > app.txt; git add app.txt")
    _, worktree = orchestrate(tasuki)
    tasuki("commit", status=status)
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == commits


@pytest.mark.parametrize("when", ["post-commit", "pre-push", "post-receive", "created"])
def test_a_crash_between_commit_push_and_pr_repeats_none_of_them(tasuki, project, github, when):
    github.host(project)
    paid, reached = tasuki.folder / "paid", tasuki.folder / "reached"
    for role in ("committer", "pr-creator"):
        tasuki.role(role, f"echo {role} >> {paid}; echo A message", access="read-only")
    root, worktree = orchestrate(tasuki)
    stall = f"[ -e {reached} ] || {{ echo $$ > {reached}; sleep 600; }}"
    if when == "post-receive":
        write(github.bare, {"hooks/post-receive": f"#!/bin/sh\n{stall}\n"})
        (github.bare / "hooks/post-receive").chmod(0o755)
    elif when == "created":
        github.after_creating = lambda: (reached.write_text("1"), github.closing.wait())
    else:
        hook(project, when, stall)
    tasuki.start("pr")
    wait_for_pid(reached)

    os.kill(tasuki.worker_pid(tasuki.step(root, "commit" if when == "post-commit" else "pr")["id"]), signal.SIGKILL)
    branch = tasuki.json("wait", root)["workspace"]["branch"]

    assert tasuki.git("rev-list", "--count", f"main..{branch}", cwd=github.bare) == "1"
    assert len(github.pulls) == 1
    assert paid.read_text().split() == ["committer", "pr-creator"]
    assert tasuki.git("status", "--porcelain", cwd=worktree) == ""


def test_no_remote_is_one_clear_message_and_the_commit_stays(tasuki, project):
    assert "no remote" in tasuki.refused("orchestrate", "Change the app", "--auto")
    _, worktree = orchestrate(tasuki)
    assert "git remote add origin" in tasuki.refused("pr")
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "1"


def test_gh_that_is_not_logged_in_is_found_before_anything_is_pushed(tasuki, project, github):
    github.host(project)
    orchestrate(tasuki)
    login = {name: tasuki.env.pop(name) for name in ("GH_TOKEN", "GH_HOST")}
    wait_until(lambda: not tasuki.processes())

    assert "gh auth login" in tasuki.refused("pr")

    assert tasuki.git("branch", cwd=github.bare) == "* main"
    wait_until(lambda: not tasuki.processes())
    tasuki("pr", env=login)
    assert len(github.pulls) == 1


def test_bad_surroundings_are_refused_before_anything_is_created(tasuki, project):
    write(project, {".tasuki/config.toml": "[checks\n"})
    assert "config.toml: not valid TOML" in tasuki.refused("orchestrate", "x")
    tasuki.cwd = tasuki.folder / "home"
    assert "not a git repository" in tasuki.refused("orchestrate", "x")
    assert "no folder" in tasuki.refused("orchestrate", "x", "--repo", "nowhere")
    tasuki.git("init", "-q")
    assert "no commits yet" in tasuki.refused("orchestrate", "x")
    assert tasuki.json("list") == []


def test_with_no_agent_it_says_at_once_what_to_install(tasuki):
    tasuki.repo()
    for agent in AGENTS:
        (tasuki.bin / agent).unlink()
    tasuki.add_to_path(require_program("git"))
    assert "npm install -g @anthropic-ai/claude-code" in tasuki.refused(
        "orchestrate", "x", env={"PATH": str(tasuki.bin)}
    )
    assert tasuki.json("list") == []


def test_the_demo_answers_its_own_stops_without_a_terminal(tasuki):
    (tasuki.folder / "home/.gitconfig").unlink()
    done = tasuki("demo")

    assert "scripted" in done.stderr
    assert "AssertionError: 4 != 3" in done.stderr
    root = tasuki.json("--board", "demo", "show", 1)
    assert root["status"] == "done"
    assert tasuki.git("log", "-1", "--format=%s", cwd=root["workspace"]["path"]) == "feat: retry failed requests"


def test_a_check_that_is_asked_for_again_holds_back_the_pull_request(tasuki, project, github):
    github.host(project)
    flag = tasuki.folder / "red"
    tasuki.role("implementer", f"echo 'sleep 0.5; test ! -e {flag}' > test.sh")
    orchestrate(tasuki)
    tasuki("commit")
    flag.touch()
    tasuki("test", status=1)

    tasuki("pr", status=1)

    assert (github.pulls, tasuki.git("branch", cwd=github.bare)) == ([], "* main")


def test_changes_after_the_pull_request_are_checked_and_go_to_the_same_one(tasuki, project, github):
    github.host(project)
    root, worktree = orchestrate(tasuki, "--auto")
    (worktree / "app.txt").write_text("broken\n")
    assert "test_app FAILED" in tasuki.refused("test", root)

    (worktree / "app.txt").write_text("as reviewed\n")
    done = tasuki.json("pr", root)

    [pull] = github.pulls
    assert tasuki.git("show", f"{pull['headRefName']}:app.txt", cwd=github.bare) == "as reviewed"
    assert done["status"] == "done"


def test_a_file_that_a_check_made_is_work_once_somebody_writes_it(tasuki, project):
    write(project, {"test.sh": "[ -e expected ] || touch expected; grep -q good expected\n"})
    tasuki.git("commit", "-qam", "test")
    tasuki.role("implementer", "echo new > app.txt; [ ! -e expected ] || echo good > expected")
    root, worktree = orchestrate(tasuki)
    assert "not part of the work: expected" in tasuki.refused("test")
    tasuki("answer", root, "fix")
    tasuki("commit", root)
    assert tasuki.git("show", "HEAD:expected", cwd=worktree) == "good"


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


@pytest.mark.parametrize(("choice", "committed"), [("leave-out", ["app.txt"]), ("include", ["app.txt", "notes.txt"])])
def test_here_asks_about_files_that_the_user_changed_meanwhile(tasuki, project, github, choice, committed):
    github.host(project)
    root, _ = orchestrate(tasuki, "--here")
    assert "already working in this checkout" in tasuki.refused("orchestrate", "Another", "--here")
    write(project, {"notes.txt": "private\n"})

    assert "not by this work: notes.txt" in tasuki.refused("pr")
    tasuki("answer", root, choice)
    tasuki("wait", root)

    assert (
        tasuki.git("show", "--format=", "--name-only", github.pulls[0]["headRefName"], cwd=github.bare).split()
        == committed
    )
    assert (project / "notes.txt").read_text() == "private\n"


def test_committing_the_checkout_holds_only_the_files_that_were_listed(tasuki, project):
    tasuki.role("committer", "touch unlisted; echo A message", access="read-only")
    write(project, {"app.txt": "mine\n"})
    assert "not by this work: unlisted" in tasuki.refused("commit", "--yes")
    assert tasuki.git("rev-list", "--count", "HEAD") == "1"


def test_more_commits_in_the_checkout_go_to_its_open_pull_request(tasuki, project, github):
    github.host(project)
    tasuki.git("checkout", "-qb", "feature")
    for text in ("one", "two"):
        write(project, {"app.txt": text})
        tasuki("pr", "--yes")
    [pull] = github.pulls
    assert (pull["baseRefName"], tasuki.git("show", f"{pull['headRefName']}:app.txt", cwd=github.bare)) == (
        "main",
        "two",
    )


def test_here_does_not_commit_onto_another_branch(tasuki, project):
    tasuki.git("checkout", "-q", "--detach")
    orchestrate(tasuki, "--here")
    tasuki.git("checkout", "-qb", "other")
    assert "detached HEAD" in tasuki.refused("commit")


def test_mending_a_failed_set_up_by_hand_does_not_stand_in_for_the_work(tasuki, project):
    write(project, {".tasuki/config.toml": '[worktree]\nsetup = "test -e mended"\n'})
    tasuki("trust")
    root, worktree = orchestrate(tasuki, status=1)
    assert "runs again" in tasuki.json("answer", root, "manual")["question"]["text"]
    (worktree / "mended").touch()
    tasuki("answer", root, "continue")
    tasuki("wait", root)
    assert (worktree / "app.txt").read_text() == "new\n"


def test_a_hook_in_an_ignored_folder_runs_and_what_it_generates_is_committed(tasuki, project):
    write(
        project,
        {".husky/_/.gitignore": "*\n", ".husky/_/pre-commit": "#!/bin/sh\necho made > GEN.md; git add GEN.md\n"},
    )
    (project / ".husky/_/pre-commit").chmod(0o755)
    tasuki.git("config", "core.hooksPath", ".husky/_")
    _, worktree = orchestrate(tasuki)
    tasuki("commit")
    assert tasuki.git("show", "--format=", "--name-only", cwd=worktree).split() == ["GEN.md", "app.txt"]


def test_a_hook_that_adds_the_users_own_changes_is_named(tasuki, project):
    write(project, {"lint.sh": "true # mine\n"})
    hook(project, "pre-commit", "git add -u")
    orchestrate(tasuki, "--here")
    assert "not part of this work (lint.sh)" in tasuki.refused("commit")
    assert tasuki.git("rev-list", "--count", "HEAD") == "1"


def test_a_pull_request_from_a_fork_names_its_owner(tasuki, project, github):
    github.host(project)
    tasuki.git("remote", "add", "fork", "http://github.localhost/me/project.git")
    tasuki.git("config", "remote.fork.pushurl", github.bare)
    tasuki.git("config", "remote.pushDefault", "fork")
    tasuki.git("branch", "tasuki")
    orchestrate(tasuki, "--auto")
    assert github.pulls[0]["headRefName"] == "me:tasuki-1-change-the-app"
