"""The checks of `orchestrate` decide whether work may be committed."""

import pytest
from support.files import write
from support.workflows import FIXER, orchestrate, states

pytestmark = [pytest.mark.usefixtures("no_planning"), pytest.mark.sqlite]


def test_verify_runs_both_checks_at_the_same_time(tasuki, project):
    meet = (
        "touch {0}/{1}; for i in $(seq 600); do [ -e {0}/{2} ] && exit 0; sleep 0.05; done; exit 1"
    )
    test, lint = meet.format(tasuki.folder, "a", "b"), meet.format(tasuki.folder, "b", "a")
    tasuki.role("implementer", f"echo '{test}' > test.sh; echo '{lint}' > lint.sh")
    orchestrate(tasuki)
    assert tasuki.json("verify")["waiting"] == "for you: commit or pr"


@pytest.mark.postgres
def test_red_checks_ask_one_question_and_stop_the_commit_until_they_are_fixed(tasuki, project):
    tasuki.role("implementer", FIXER.format("broken untidy"))
    root, worktree = orchestrate(tasuki)

    question = tasuki.json("commit", status=1)["question"]

    assert (question["kind"], question["choices"]) == (
        "check_failed",
        ["fix", "manual", "skip", "cancel"],
    )
    assert "test_app FAILED" in question["text"]
    assert "E501 untidy" in question["text"]
    assert len(tasuki.json("inbox")) == 1
    tasuki("answer", root, "fix")
    after = tasuki.json("wait", root)
    assert after["waiting"] == "for you: commit or pr", (
        "the checks ran again, but the commit needs asking anew"
    )
    assert [run["outcome"] for run in tasuki.step(root, "test")["runs"]] == [
        "check_failed",
        "completed",
    ]
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "0"


def test_after_a_fix_by_hand_the_checks_run_again(tasuki, project):
    tasuki.role("implementer", FIXER.format("broken"))
    root, worktree = orchestrate(tasuki)
    tasuki("verify", status=1)
    assert str(worktree) in tasuki.json("answer", root, "manual")["question"]["text"]

    (worktree / "app.txt").write_text("untidy\n")
    tasuki("answer", root, "continue")

    assert "E501 untidy" in tasuki.json("wait", root, status=1)["question"]["text"]
    assert [run["profile"] for run in tasuki.step(root, "implement")["runs"]] == [
        "implementer",
        "person",
    ]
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


def test_green_checks_expire_when_the_files_change(tasuki, project):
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


def test_a_check_that_edits_is_void(tasuki, project):
    tasuki.role("implementer", "echo new > app.txt; echo 'echo tidy > app.txt' > lint.sh")
    orchestrate(tasuki)
    assert (
        "does not count, because app.txt changed"
        in tasuki.json("lint", status=1)["question"]["text"]
    )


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
    tasuki.role(
        "implementer",
        "echo broken > app.txt; printf '[checks]\\ntest = \"true\"\\n' > .tasuki/config.toml",
    )
    orchestrate(tasuki)
    write(project, {".tasuki/config.toml": '[checks]\ntest = "true"\n'})
    assert "test_app FAILED" in tasuki.refused("test")


def test_a_file_that_a_check_made_is_work_once_somebody_writes_it(tasuki, project):
    write(project, {"test.sh": "[ -e expected ] || touch expected; grep -q good expected\n"})
    tasuki.git("commit", "-qam", "test")
    tasuki.role("implementer", "echo new > app.txt; [ ! -e expected ] || echo good > expected")
    root, worktree = orchestrate(tasuki)
    assert "not part of the work: expected" in tasuki.refused("test")
    tasuki("answer", root, "fix")
    tasuki("commit", root)
    assert tasuki.git("show", "HEAD:expected", cwd=worktree) == "good"
