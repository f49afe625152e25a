"""Worktrees, saved files, and how code follows dependencies."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.files import write
from support.waiting import wait_for_pid

pytestmark = pytest.mark.sqlite


def in_worktree(tasuki, script, *options):
    return tasuki.add("Work", "--repo", ".", "--run", script, *options)


def folder(tasuki, task):
    return Path(tasuki.show(task)["workspace"]["path"])


def test_files_are_saved_without_touching_branch_index_or_stash(tasuki):
    tasuki.repo({"kept": "1\n", "gone": "1\n", ".gitignore": "*.log\n"})
    task = in_worktree(
        tasuki,
        "echo 2 > kept; rm gone; echo 3 > '新 規'; touch debug.log; mkdir __pycache__; touch __pycache__/a",
    )
    tasuki.dispatch_until_idle()

    ref = tasuki.git("for-each-ref", "--format=%(refname)", "refs/tasuki/")
    assert tasuki.git("ls-tree", "-rz", "--name-only", ref).split("\0") == [
        ".gitignore",
        "kept",
        "新 規",
        "",
    ]
    assert (
        tasuki.git("diff", "--cached", cwd=folder(tasuki, task))
        == tasuki.git("stash", "list")
        == ""
    )
    assert tasuki.git("rev-parse", "tasuki/1-work") == tasuki.git("rev-parse", "main")


def test_the_diff_applies_byte_for_byte(tasuki):
    repo = tasuki.repo()
    task = in_worktree(tasuki, r"printf 'a\r\n\033[1m\n' > text; printf '\0\377' > binary")
    tasuki.dispatch_until_idle()
    patch = tasuki.start("diff", task, stdout=subprocess.PIPE)
    subprocess.run(
        ["git", "apply"], cwd=repo, input=patch.stdout.read(), check=True, capture_output=True
    )
    assert ((repo / "text").read_bytes(), (repo / "binary").read_bytes()) == (
        b"a\r\n\033[1m\n",
        b"\0\377",
    )


def test_a_dependant_starts_from_all_its_dependencies_code(tasuki):
    tasuki.repo({"shared": "1\n2\n3\n4\n5\n"})
    top = in_worktree(tasuki, "printf 'top\\n2\\n3\\n4\\n5\\n' > shared")
    bottom = in_worktree(
        tasuki, "printf '1\\n2\\n3\\n4\\nbottom\\n' > shared; git commit -qam own; touch new"
    )
    between = tasuki.add("Not in the repository", "--run", "true", "--after", bottom)
    both = in_worktree(tasuki, "cat shared; ls; touch mine", "--after", top, "--after", between)

    summary = tasuki.json("wait", both)["runs"][0]["summary"]

    assert summary.split() == ["top", "2", "3", "4", "bottom", "new", "shared"]
    assert "1 file changed" in tasuki("diff", both, "--stat").stdout
    assert tasuki.git("log", "--format=%s", cwd=folder(tasuki, both)) == "feat: begin"


def test_a_conflict_between_dependencies_names_its_files_and_waits_for_a_person(tasuki):
    tasuki.repo({"設定.txt": "old\n"})
    sides = [in_worktree(tasuki, f"echo {side} > 設定.txt") for side in ("left", "right")]
    both = in_worktree(tasuki, "cat 設定.txt", *(f"--after={side}" for side in sides))

    question = tasuki.json("wait", both, status=1)["question"]
    assert question["kind"] == "conflict"
    assert "設定.txt" in question["text"]
    tasuki("complete", both, "--summary", "fine")
    assert "still a conflict marker" in tasuki.refused("wait", both)

    tasuki("answer", both, "manual")
    write(folder(tasuki, both), {"設定.txt": "both\n"})
    tasuki("answer", both, "continue")
    assert tasuki.json("wait", both)["runs"][-1]["summary"] == "both"


def test_a_deleted_worktree_is_rebuilt_from_what_was_saved_after_a_crash(tasuki):
    tasuki.repo({"gone": "1\n", "kept": "1\n"})
    pid = tasuki.folder / "pid"
    lock = 'touch "$(git rev-parse --git-path index.lock)"'
    script = f"if [ -e {pid} ]; then ls; git add -A; else rm gone; touch half; {lock}; echo $$ > {pid}; sleep 600; fi"
    task = in_worktree(tasuki, script, "--attempts", 1)
    tasuki("dispatch", "--once")
    wait_for_pid(pid)
    os.kill(tasuki.worker_pid(task), signal.SIGKILL)
    tasuki("wait", task, status=1)
    tasuki.git("reset", cwd=folder(tasuki, task))  # fails if the dead git's lock is still there

    shutil.rmtree(folder(tasuki, task))
    tasuki.git("worktree", "prune")
    tasuki.git("branch", "-D", "tasuki/1-work")
    assert "half" in tasuki("diff", task, "--stat").stdout
    tasuki("retry", task)

    assert tasuki.json("wait", task)["runs"][-1]["summary"].split() == ["half", "kept"]


def test_a_rebuilt_worktree_has_its_reports_again(tasuki, project):
    tasuki("orchestrate", "Change the app")
    shutil.rmtree(folder(tasuki, 1))
    tasuki("commit")
    assert (folder(tasuki, 1) / ".orchestrator/plan.md").read_text() == "1. Change app.txt\n"
    assert tasuki.git("show", "tasuki/1-change-the-app:app.txt") == "new"


def test_a_worktree_that_lost_its_link_to_git_is_never_overwritten(tasuki):
    tasuki.repo()
    task = in_worktree(tasuki, "touch precious; rm -f .git; false")
    tasuki("wait", task, status=1)
    tasuki("retry", task)
    assert "The .git file of" in tasuki.refused("wait", task)
    assert (folder(tasuki, task) / "precious").exists()


def test_many_worktrees_and_two_boards_share_a_repository(tasuki):
    tasuki.repo()
    for board in ("default", "other"):
        tasuki.env["TASUKI_BOARD"] = board
        tasks = [in_worktree(tasuki, "touch made") for _ in range(4)]
        tasuki("wait", *tasks)
    assert tasuki.show(1)["workspace"]["branch"] == "tasuki/1-work-2"
    assert len(tasuki.git("for-each-ref", "refs/tasuki/").splitlines()) == 8


def test_copied_files_and_the_set_up_stay_out_of_the_work(tasuki):
    repo = tasuki.repo(
        {".tasuki/config.toml": '[worktree]\ncopy = [".env"]\nsetup = "echo x >> installed"\n'}
    )
    write(repo, {".env": "API_KEY='from-the-env-file'\n", "private.txt": "not listed\n"})
    tasuki("trust")
    task = in_worktree(tasuki, "cat .env installed; ls; touch work")

    summary = tasuki.json("wait", task)["runs"][0]["summary"]

    assert summary.split() == ["API_KEY='[secret]'", "x", "installed"]
    assert "1 file changed" in tasuki("diff", task, "--stat").stdout


def test_copy_and_writes_stay_inside_the_tree(tasuki, project):
    outside = tasuki.folder / "outside"
    write(outside, {"key": "private\n"})
    (project / ".orchestrator").symlink_to(outside)
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "link")
    assert "leads outside" in tasuki.refused("orchestrate", "x")
    assert [path.name for path in outside.iterdir()] == ["key"]

    (project / "linked").symlink_to(outside / "key")
    write(project, {".tasuki/config.toml": '[worktree]\ncopy = ["linked"]\n'})
    assert "leads outside" in tasuki.refused("wait", in_worktree(tasuki, "true"))
    write(project, {".tasuki/config.toml": '[worktree]\ncopy = ["../outside/key"]\n'})
    assert "inside the repository" in tasuki.refused("orchestrate", "x")


@pytest.mark.postgres
def test_gc_removes_only_what_exists_elsewhere(tasuki):
    tasuki.repo({".gitignore": "*.log\n"})
    write(tasuki.folder, {"mine/file": "mine\n"})
    tasks = {
        "committed": in_worktree(tasuki, "touch a; git add a; git commit -qm a"),
        "uncommitted": in_worktree(tasuki, "echo saved > a"),
        "ignored": in_worktree(tasuki, "touch results.log"),
        "nested": in_worktree(tasuki, "git init -q inner; touch inner/a"),
        "occupied": in_worktree(tasuki, "true"),
        "blocked": in_worktree(tasuki, "false"),
        "empty scratch": tasuki.add("t", "--run", "true"),
        "scratch": tasuki.add("t", "--run", "touch result"),
        "dir": tasuki.add("t", "--run", "true", "--workspace", "dir:../mine"),
    }
    tasuki.dispatch_until_idle()
    folders = {name: folder(tasuki, task) for name, task in tasks.items()}

    def gone():
        return {name for name, path in folders.items() if not path.exists()}

    with subprocess.Popen(["cat"], cwd=folders["occupied"], stdin=subprocess.PIPE):
        assert (len(tasuki.json("gc", "--dry-run")["removed"]), gone()) == (2, set())
        assert "results.log" in tasuki("gc").stdout
        assert gone() == {"committed", "empty scratch"}
        tasuki("gc", "--uncommitted")
    assert gone() == {"committed", "empty scratch", "uncommitted"}
    tasuki.git("gc", "-q", "--prune=now")
    assert "+saved" in tasuki("diff", tasks["uncommitted"]).stdout
    assert tasuki.git("log", "-1", "--format=%s", "tasuki/1-work") == "a"


def test_a_worktree_that_is_lost_during_its_run_is_no_success(tasuki):
    tasuki.repo()
    once = tasuki.folder / "once"
    task = in_worktree(
        tasuki, f"echo work > file; [ -e {once} ] || {{ touch {once}; rm -rf $PWD; }}"
    )
    dependant = in_worktree(tasuki, "cat file", "--after", task)
    assert tasuki.json("wait", dependant)["runs"][0]["summary"] == "work"
    assert tasuki.outcomes(task) == ["crashed", "completed"]


@pytest.mark.postgres
def test_an_expired_claims_files_are_saved(tasuki):
    tasuki.repo()
    task = tasuki.add("t", "--repo", ".")
    claimed = tasuki.json("claim", task, "--as", "laptop", "--lease", "0.2s")
    write(folder(tasuki, task), {"half": "done\n"})
    tasuki.dispatch_until_idle()
    shutil.rmtree(folder(tasuki, task))
    assert "+done" in tasuki("diff", task).stdout
    assert "has ended" in tasuki.refused("heartbeat", "--token", claimed["token"])


@pytest.mark.postgres
def test_a_check_does_not_run_beside_a_step_that_edits(tasuki, project):
    steps = 'workspace = "worktree"\n[steps]\ntest.check = "test"\nguide.run = "sleep 0.5; touch GUIDE.md"\n'
    write(tasuki.home, {"workflows/both.toml": steps})
    write(project, {".tasuki/config.toml": '[checks]\ntest = "sleep 1.5"\n'})
    tasuki("run", "both", "goal")
    assert "GUIDE.md" in tasuki("diff", 1, "--stat").stdout
