"""`tasuki land`, and merges that go wrong."""

import subprocess
from itertools import pairwise

import pytest
from support.boards import own_hosts
from support.files import write
from support.waiting import wait_until

from tasuki.board.runs.claims import claim_next
from tasuki.board.tasks.landings import queue_landing
from tasuki.domain.tasks import Landing

pytestmark = pytest.mark.sqlite

CHECK = """
    [checks]
    test = "sh test.sh"
"""
# Fails if a name is called that nothing defines.
TEST = 'for name in $(cat calls/* 2>/dev/null); do grep -qx "$name" defined.txt || { echo "no $name"; exit 1; }; done\n'
RESOLVER = """
    cp $TASUKI_BRIEFING ~/told-$TASUKI_TASK
    if grep -q '^<<<<<<<' shared.txt; then sed -i '/^[<=>]\\{7\\}/d' shared.txt; else sed -i s/old/new/ calls/*; fi
"""


@pytest.fixture
def repo(tasuki):
    tasuki.role("resolver", RESOLVER)
    return tasuki.repo(
        {
            ".tasuki/config.toml": CHECK,
            "test.sh": TEST,
            "defined.txt": "old\n",
            "shared.txt": "line\n",
        }
    )


def work(tasuki, title, script, *options):
    return tasuki.add(title, "--run", f"{script}; echo Did {title}.", "--repo", ".", *options)


def done(tasuki, *args):
    task = work(tasuki, *args)
    tasuki.dispatch_until_idle()
    assert tasuki.show(task)["status"] == "done"
    return task


@pytest.mark.trial
def test_ten_worktrees_land_with_the_branch_green_at_every_commit(tasuki, repo):
    scripts = {f"part{number}": f"echo {number} > part{number}.txt" for number in range(6)}
    scripts |= {"left": "echo left > shared.txt", "right": "echo right > shared.txt"}
    scripts |= {"rename": "echo new > defined.txt", "caller": "mkdir calls; echo old > calls/a"}
    tasks = {
        title: work(tasuki, title, script, "--check", "sh test.sh")
        for title, script in scripts.items()
    }
    tasuki.dispatch_until_idle("--jobs", 10)
    write(repo, {"mine.txt": "untracked", "test.sh": f"{TEST}# unsaved\n"})
    tasuki.git("add", "mine.txt")
    before = tasuki.git("status", "--porcelain")

    landings = tasuki.json("land", *tasks.values(), status=1)

    asking = {landing["title"]: landing["question"] for landing in landings if landing["question"]}
    assert {name: question["kind"] for name, question in asking.items()} == {
        "land: right": "conflict",
        "land: caller": "check_failed",
    }
    assert "shared.txt" in asking["land: right"]["text"]
    assert "no old" in asking["land: caller"]["text"]
    tasuki("answer", tasks["right"], "resolve")
    tasuki("answer", tasks["caller"], "fix")
    tasuki("land", tasks["right"], tasks["caller"])

    commits = tasuki.git("rev-list", "main").split()
    assert len(commits) == 11
    for commit in commits:
        (copy := tasuki.folder / commit).mkdir()
        subprocess.run(
            f"git -C {repo} archive {commit} | tar x && sh test.sh",
            shell=True,
            cwd=copy,
            check=True,
        )
    assert sorted((repo / "shared.txt").read_text().split()) == ["left", "right"]
    assert tasuki.git("status", "--porcelain") == before
    told = sorted(path.read_text() for path in (tasuki.folder / "home").glob("told-*"))
    assert all(text in told[0] for text in ("Did left.", "Did right."))
    assert all(text in told[1] for text in ("Did rename.", "Did caller.", "no old"))
    assert len(tasuki.git("worktree", "list").splitlines()) == 1
    assert tasuki.git("branch") == "* main"
    runs = sorted(
        (run["started_at"], run["ended_at"])
        for task in landings
        for run in tasuki.show(task["id"])["runs"]
    )
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(runs))


@pytest.mark.postgres
@pytest.mark.smoke
def test_a_branch_that_moves_during_the_checks_is_merged_and_checked_again(tasuki, repo):
    once = f"test -e ~/moved || {{ touch ~/moved; cd {repo}; echo x > theirs; git add theirs; git commit -qm theirs; }}"
    write(repo, {".tasuki/config.toml": f'[checks]\ntest = "ls >> ~/seen; {once}"\n'})
    landing = tasuki.json("land", done(tasuki, "mine", "echo x > mine"))
    assert [run["outcome"] for run in landing["runs"]] == ["stale", "completed"]
    assert tasuki.git("log", "--format=%s", "-2") == "mine\ntheirs"
    assert "theirs" in (tasuki.folder / "home/seen").read_text()


def test_uncommitted_work_in_the_way_stops_the_landing_and_is_not_touched(tasuki, repo):
    names = ["shared.txt", "new.txt", "ignored.txt"]
    tasuki.git("config", "merge.autoStash", "true")
    task = done(tasuki, "t", f"echo theirs | tee {' '.join(names)}")
    write(repo, dict.fromkeys(names, "mine\n") | {".gitignore": "ignored.txt\n"})
    head = tasuki.git("rev-parse", "HEAD")

    question = tasuki.json("land", task, status=1)["question"]

    for name in names:
        assert name in question["text"]
        assert (tasuki.git("rev-parse", "HEAD"), (repo / name).read_text()) == (head, "mine\n")
    tasuki.git("switch", "-qc", "elsewhere")
    tasuki("answer", task, "retry")
    tasuki("land", task)
    for name in names:
        assert (tasuki.git("show", f"main:{name}"), (repo / name).read_text()) == (
            "theirs",
            "mine\n",
        )


def test_a_chain_lands_in_order_without_false_conflicts_and_asks_before_it_takes_others_work(
    tasuki, repo
):
    first = done(tasuki, "first", "echo one > shared.txt")
    second = done(tasuki, "second", "echo two > shared.txt", "--after", first)
    assert f"#{first} first" in tasuki.refused("land", second)

    tasuki("land", first)
    tasuki("land", second)
    assert tasuki.git("log", "--format=%s", "-2") == "second\nfirst"
    assert "has not changed since" in tasuki.json("land", first)["runs"][0]["summary"]
    later = done(tasuki, "later", "cp shared.txt copy", "--after", first)
    tasuki("land", later)
    assert (repo / "copy").read_text() == "two\n"


def test_a_red_landing_is_fixed_by_hand_or_skipped_only_for_those_files(tasuki, repo):
    task = done(tasuki, "t", "mkdir calls; echo nothing > calls/a")
    tasuki("land", task, status=1)
    tasuki("answer", task, "manual")
    tasuki("answer", task, "continue")
    assert tasuki.json("land", task, status=1)["question"]["kind"] == "check_failed"
    tasuki("answer", task, "skip")
    write(repo, {"other": "x"})
    tasuki.git("add", "other")
    tasuki.git("commit", "-qm", "other")
    assert tasuki.json("land", task, status=1)["question"]["kind"] == "check_failed"
    tasuki("answer", task, "skip")
    assert "skipped the checks" in tasuki.json("land", task)["runs"][-1]["summary"]


@pytest.mark.parametrize("onto", ["main", "release"])
def test_only_the_tasks_own_changes_land_not_the_commits_that_it_began_on(tasuki, repo, onto):
    tasuki.git("branch", "release")
    write(repo, {"secret": "x"})
    tasuki.git("add", "secret")
    tasuki.git("commit", "-qm", "oops")
    task = done(tasuki, "fix", "touch fix")
    if onto == "main":
        tasuki.git("reset", "--hard", "HEAD~")
    tasuki("land", task, "--onto", onto)
    assert tasuki.git("show", "--format=%s", "--name-only", onto) == "fix\n\nfix"


def test_a_landing_keeps_to_what_was_asked_for_until_it_is_asked_for_again(tasuki, repo):
    task = done(tasuki, "t", "echo x > made")
    write(repo, {"made": "mine"})
    tasuki("land", task, status=1)
    waiting = tasuki.json("land", task, "--message", "feat: made", status=1)["id"]
    write(tasuki.workspace(task), {"half": "edited since"})
    (repo / "made").unlink()
    tasuki("answer", waiting, "retry")
    tasuki("wait", waiting)
    assert tasuki.git("show", "--format=%s", "--name-only") == "feat: made\n\nmade"
    assert [tasuki.show(part)["status"] for part in tasuki.show(task)["subtasks"]] == [
        "cancelled",
        "done",
    ]


@pytest.mark.postgres
def test_work_waits_for_the_landing_of_what_it_is_built_on(tasuki, repo):
    first = done(tasuki, "first", "touch a", "--check", "test ! -e veto")
    second = done(tasuki, "second", "touch b", "--after", first)
    write(repo, {"veto": "x"})
    tasuki.git("add", "veto")
    tasuki.git("commit", "-qm", "veto")
    assert [landing["status"] for landing in tasuki.json("land", second, first, status=1)] == [
        "todo",
        "blocked",
    ]
    assert tasuki.git("log", "-1", "--format=%s") == "veto"


def test_a_conflict_that_is_not_really_resolved_does_not_land(tasuki, repo):
    write(repo, {"binary": "line\n", "deleted": "line\n"})
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "more")
    tasuki.role("resolver", "sed -i '/^<<</d' shared.txt")
    tasuki.limits(attempts=1)
    theirs = "printf 'a\\0' > binary; rm deleted; echo a > shared.txt"
    mine = "printf 'b\\0' > binary; echo more >> deleted; echo b > shared.txt"
    tasks = [done(tasuki, "theirs", theirs), done(tasuki, "mine", mine)]
    tasuki("land", *tasks, status=1)
    tasuki("answer", tasks[1], "resolve")
    refusal = tasuki.refused("land", tasks[1])
    unresolved = "shared.txt, binary.conflict, deleted.conflict"
    assert f"still a conflict marker or a .conflict note in {unresolved}" in refusal
    assert tasuki.git("log", "-1", "--format=%s") == "theirs"


def test_a_file_that_the_user_has_deleted_stays_deleted(tasuki, repo):
    task = done(tasuki, "t", "echo more >> shared.txt")
    (repo / "shared.txt").unlink()
    assert "you have deleted shared.txt" in tasuki.refused("land", task)


def test_a_land_step_runs_the_earlier_steps_checks_and_is_not_done_without_landing(tasuki, repo):
    steps = """
        [steps]
        a = {run = "touch made", must_pass = "test ! -e veto"}
        b = {run = "echo feat: made", action = "land", after = "a", start = "manual"}
    """
    write(tasuki.home, {"workflows/ship.toml": steps})
    tasuki("run", "ship", "goal")
    write(repo, {"veto": "x"})
    tasuki.git("add", "veto")
    tasuki.git("commit", "-qm", "veto")
    tasuki("start", 1, "b", status=1)
    tasuki("answer", 1, "cancel")
    tasuki("answer", 1, "continue")
    assert "test ! -e veto" in tasuki.refused("wait", 1)


def test_a_project_without_checks_asks_and_unfinished_work_is_refused(tasuki):
    tasuki.repo()
    assert (
        "found no check"
        in tasuki.json("land", done(tasuki, "t", "touch a"), status=1)["question"]["text"]
    )
    assert "changed no file" in tasuki.refused("land", done(tasuki, "idle", "true"))
    assert "is ready" in tasuki.refused("land", tasuki.add("t", "--repo", "."))
    tasuki("wait", scratch := tasuki.add("t", "--run", "true"))
    assert "no worktree" in tasuki.refused("land", scratch)


def test_a_paused_workflow_lands_with_its_commits_message_and_ends(tasuki, project, no_planning):
    tasuki("orchestrate", "Change it")
    tasuki("commit")
    tasuki("land")
    assert (tasuki.git("log", "-1", "--format=%s"), tasuki.show(1)["status"]) == (
        "feat: change the app",
        "done",
    )
    assert (project / "app.txt").read_text() == "new\n"
    assert not tasuki.workspace(1).exists()


@pytest.mark.smoke
def test_a_workflows_step_can_land(tasuki, repo):
    steps = '[steps.a]\nrun = "touch made"\n[steps.b]\nrun = "echo feat: made"\naction = "land"\nafter = ["a"]\n'
    write(tasuki.home, {"workflows/ship.toml": steps})
    assert tasuki.json("run", "ship", "goal")["status"] == "done"
    assert tasuki.git("show", "--format=%s", "--name-only") == "feat: made\n\nmade"
    wait_until(lambda: len(tasuki.git("worktree", "list").splitlines()) == 1)


@pytest.mark.postgres
@pytest.mark.smoke
def test_a_resolver_gets_both_sides_and_cannot_pass_with_markers_left(tasuki, repo):
    tasuki.role("resolver", f"test -e ~/tried || {{ touch ~/tried; exit 0; }}\n{RESOLVER}")
    sides = [done(tasuki, name, f"echo {name} > shared.txt") for name in ("left", "right")]
    task = tasuki.add(
        "join", "--run", "cat shared.txt", "--repo", ".", *(f"--after={side}" for side in sides)
    )
    question = tasuki.json("wait", task, status=1)["question"]
    assert (question["choices"], "shared.txt" in question["text"]) == (
        ["resolve", "manual", "cancel"],
        True,
    )

    tasuki("answer", task, "resolve", "--note", "Keep both.")
    joined = tasuki.json("wait", task)

    assert joined["runs"][-1]["summary"] == "left\nright"
    assert tasuki.outcomes(joined["subtasks"][0]) == ["check_failed", "completed"]
    told = (tasuki.folder / "home/told-4").read_text()
    assert all(text in told for text in ("Did left.", "Did right.", "Keep both.", "shared.txt"))


@pytest.mark.postgres
def test_subtasks_of_one_task_also_land_one_at_a_time(tasuki, repo, board):
    tasuki.role("helper", "touch part-$TASUKI_TASK")
    tasuki(
        "wait",
        work(
            tasuki,
            "lead",
            "test -e part-2 || tasuki delegate --summary s --task helper a --task helper b",
        ),
    )
    wait_until(lambda: not tasuki.processes())
    first, second = (
        queue_landing(board, part, Landing("main", board.workspace(part).saved, "m"))
        for part in (2, 3)
    )

    assert claim_next(board, "a" * 40, 4, own_hosts(board)).task == first
    assert claim_next(board, "b" * 40, 4, own_hosts(board)) is None
    assert tasuki.show(second)["waiting"] == "for #2 to land first"
