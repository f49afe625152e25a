"""What was checked is what is committed, and it goes where Tasuki says."""

import json

import pytest
from support.files import write
from support.requirements import require_program
from support.worktree_tasks import NO_CHECKS, files_in, finished, folder_of, hook

pytestmark = [pytest.mark.sqlite, pytest.mark.usefixtures("no_planning")]
IGNORED_MODULE = (
    "mkdir -p src/lib; echo needed > src/lib/util.py; echo 'cat src/lib/util.py' > test.sh"
)


def commit_files(tasuki, files):
    write(tasuki.cwd, files)
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "more")


@pytest.mark.parametrize("place", [[], ["--here"]])
@pytest.mark.parametrize("choice", ["include", "leave-out"])
def test_an_ignored_file_that_the_agent_wrote_is_asked_about(tasuki, project, choice, place):
    commit_files(tasuki, {".gitignore": "lib/\n*.log\n", "lint.sh": "date > lint.log\n"})
    write(project, {"mine.log": "the user's own\n"})
    tasuki.role(
        "implementer", f"{IGNORED_MODULE}; sh lint.sh; mkdir __pycache__; touch __pycache__/a.log"
    )
    branch = tasuki.json("orchestrate", "Work", *place)["workspace"]["branch"] or "main"
    before = tasuki.git("rev-parse", branch)

    question = tasuki.json("commit", status=1)["question"]
    assert "git ignores: src/lib/util.py. " in question["text"]
    assert tasuki.git("rev-parse", branch) == before
    tasuki("answer", 1, choice)
    tasuki("wait", 1)

    committed = tasuki.git("show", "--format=", "--name-only", branch).split()
    assert committed == (["src/lib/util.py", "test.sh"] if choice == "include" else ["test.sh"])
    assert (folder_of(tasuki, 1) / "src/lib/util.py").exists()


def test_a_landing_asks_about_ignored_files_too(tasuki):
    tasuki.repo({".tasuki/config.toml": '[checks]\ntest = "sh test.sh"\n', ".gitignore": "lib/\n"})
    task = finished(tasuki, IGNORED_MODULE)
    assert "src/lib/util.py" in tasuki.refused("land", task)
    tasuki("answer", task, "include")
    tasuki("wait", tasuki.show(task)["subtasks"][0])
    assert "src/lib/util.py" in files_in(tasuki, "main")
    tasuki("gc")
    assert not tasuki.workspace(task).exists()


def test_ignored_data_that_a_check_writes_to_is_still_the_works_and_is_not_hidden_by_a_crowd(
    tasuki, project
):
    commit_files(tasuki, {".gitignore": "*.db\ncoverage/\n", "test.sh": "echo row >> seed.db\n"})
    tasuki.role("implementer", "touch other seed.db; mkdir coverage; cd coverage; touch $(seq 40)")
    tasuki("orchestrate", "Work")
    assert "git ignores: coverage/ (40 files), seed.db. " in tasuki.refused("commit")


def test_a_dependencys_ignored_file_is_asked_about(tasuki):
    tasuki.repo(NO_CHECKS | {".gitignore": "lib/\n"})
    second = finished(tasuki, "touch b", "--after", finished(tasuki, IGNORED_MODULE))
    assert "src/lib/util.py" in tasuki.refused("land", second, "--yes")
    tasuki("answer", second, "include")
    tasuki("land", second, "--yes")
    assert tasuki.git("show", "main:src/lib/util.py") == "needed"


def test_a_submodules_new_commit_reaches_a_dependant_and_lands(tasuki):
    library = tasuki.repo({"lib.txt": "old\n"}, name="library")
    tasuki.repo(NO_CHECKS)
    tasuki.git("config", "--global", "protocol.file.allow", "always")
    tasuki.git("submodule", "add", library, "lib")
    tasuki.git("commit", "-qm", "add the library")
    write(library, {"lib.txt": "new\n"})
    tasuki.git("commit", "-qam", "new", cwd=library)
    first = finished(tasuki, "git -C lib fetch -q; git -C lib checkout -q origin/main")
    second = finished(tasuki, "cp lib/lib.txt seen", "--after", first)
    tasuki("land", first, second)
    assert tasuki.git("rev-parse", "main:lib") == tasuki.git("rev-parse", "main", cwd=library)
    assert tasuki.git("show", "main:seen") == "new"


def test_a_sparse_checkout_lands_and_keeps_what_it_omits(tasuki):
    repo = tasuki.repo(NO_CHECKS | {"a/x": "old\n", "b/y": "old\n", "b/z": "old\n"})
    tasuki.git("sparse-checkout", "set", "a", ".tasuki")
    first = finished(tasuki, "git sparse-checkout add b; echo new > b/y; echo new > b/added")
    tasuki("land", finished(tasuki, "echo new > a/x", "--after", first), "--yes")
    assert tasuki.git("show", "--format=", "--name-status").split() == [
        "M",
        "a/x",
        "A",
        "b/added",
        "M",
        "b/y",
    ]
    assert (tasuki.git("status", "--porcelain"), (repo / "b").exists()) == ("", False)


def test_a_file_that_was_added_by_force_reaches_dependants_and_survives_a_rebuild(tasuki):
    tasuki.repo(NO_CHECKS | {".gitignore": "*.dat\n"})
    first = finished(tasuki, "test -e a.dat || { echo data > a.dat; git add -f a.dat; }")
    tasuki("gc", "--uncommitted")
    tasuki("retry", first)
    second = finished(tasuki, "touch b", "--after", first)
    tasuki("land", second, "--yes")
    assert {"a.dat", "b"} <= files_in(tasuki, "main")


def test_an_edit_that_is_hidden_from_git_is_committed(tasuki, project):
    commit_files(tasuki, {"skipped.txt": "old\n"})
    hide = (
        "git update-index --assume-unchanged app.txt; git update-index --skip-worktree skipped.txt"
    )
    tasuki.role("implementer", f"{hide}; echo new | tee app.txt skipped.txt; touch other")
    branch = tasuki.json("orchestrate", "Work")["workspace"]["branch"]
    tasuki("commit")
    assert tasuki.git("show", f"{branch}:app.txt") == "new"
    assert tasuki.git("show", f"{branch}:skipped.txt") == "new"


@pytest.mark.parametrize(
    "switch", ["git checkout -q release", "git checkout -qb own; git commit -qm own --allow-empty"]
)
def test_a_commit_goes_to_the_tasks_branch_wherever_the_agent_went(tasuki, project, switch):
    tasuki.git("branch", "release")
    tasuki.role("implementer", f"{switch}; echo new > app.txt")
    tasuki("orchestrate", "Goal")
    assert "tasuki/1-goal" in tasuki("commit").stdout
    assert tasuki.git("show", "tasuki/1-goal:app.txt") == "new"
    assert tasuki.git("rev-parse", "release") == tasuki.git("rev-parse", "main")


def test_another_branchs_files_are_not_taken_for_the_work(tasuki, project):
    tasuki.git("checkout", "-qb", "release")
    commit_files(tasuki, {"only-in-release": ""})
    release = tasuki.git("rev-parse", "HEAD")
    tasuki.git("checkout", "-q", "main")
    tasuki.role("implementer", "git checkout -q release; echo new > app.txt")

    assert "git switch --merge tasuki/1-goal" in tasuki.refused("orchestrate", "Goal")
    tasuki("answer", 1, "manual")
    tasuki.git("switch", "--merge", "tasuki/1-goal", cwd=folder_of(tasuki, 1))
    tasuki("answer", 1, "continue")
    tasuki("wait", 1)
    tasuki("land", 1)

    assert tasuki.git("show", "--format=", "--name-only", "main") == "app.txt"
    assert tasuki.git("rev-parse", "release") == release


def test_two_boards_that_start_one_goal_at_once_get_a_branch_each(tasuki):
    repo = tasuki.repo()
    # Each board is held after it has chosen a name and before its branch exists, until the other has come as far.
    meet = "touch ~/at-$TASUKI_BOARD; for _ in $(seq 20); do [ -e ~/at-a -a -e ~/at-b ] || sleep 0.1; done"
    hook(
        repo,
        "reference-transaction",
        f'[ "$1" = prepared ] && grep -q refs/heads/tasuki && {{ {meet}; }}; true',
    )
    for board in "ab":
        tasuki(
            "--board",
            board,
            "add",
            "Goal",
            "--repo",
            ".",
            "--run",
            f"touch {board}; git add .; git commit -qm x",
        )
    for waiting in [tasuki.start("--board", board, "wait", 1) for board in "ab"]:
        assert waiting.wait() == 0
    for board in "ab":
        branch = tasuki.json("--board", board, "show", 1)["workspace"]["branch"]
        assert files_in(tasuki, branch) == {"README.md", board}


def test_reopened_work_does_not_take_a_branch_that_has_become_another_boards(tasuki):
    tasuki.repo(NO_CHECKS)
    tasuki("land", finished(tasuki, "date +%N > mine"))
    tasuki(
        "--board",
        "other",
        "add",
        "Work",
        "--repo",
        ".",
        "--run",
        "touch theirs; git add .; git commit -qm x",
    )
    theirs = tasuki.json("--board", "other", "wait", 1)["workspace"]["branch"]
    tasuki("retry", 1)
    assert (theirs, tasuki.json("wait", 1)["workspace"]["branch"]) == (
        "tasuki/1-work",
        "tasuki/1-work-2",
    )


def test_rework_withdraws_a_landing_that_waits(tasuki, project):
    tasuki.role(
        "implementer",
        "if grep -q Again $TASUKI_BRIEFING; then echo good; else echo rejected; fi > app.txt",
    )
    tasuki("orchestrate", "Change the app")
    commit_files(tasuki, {"app.txt": "theirs\n"})
    landing = tasuki.json("land", 1, status=1)
    assert landing["question"]["kind"] == "conflict"

    tasuki("answer", 1, "changes", "--note", "Again.")
    tasuki("wait", 1)

    assert "is cancelled" in tasuki.refused("answer", landing["id"], "resolve")
    assert [task["id"] for task in tasuki.json("inbox")] == [1]


def test_rework_withdraws_the_landing_of_work_that_is_built_on_it(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    first = finished(tasuki, "touch a")
    write(repo, {"a": "in the way"})
    landing = tasuki.json("land", finished(tasuki, "touch b", "--after", first), "--yes", status=1)
    tasuki("retry", first)
    assert tasuki.show(landing["id"])["status"] == "cancelled"


def test_a_land_step_asks_for_a_new_landing_after_rework(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    steps = '[steps]\na.run = "echo $TASUKI_RUN > made"\nb = {run = "echo made", action = "land", after = "a"}\n'
    write(tasuki.home, {"workflows/ship.toml": steps})
    write(repo, {"made": "in the way"})
    tasuki("run", "ship", "goal", status=1)
    (repo / "made").unlink()
    tasuki("retry", tasuki.step(1, "a")["id"])
    assert tasuki.json("wait", 1)["status"] == "done"
    assert int((repo / "made").read_text()) == tasuki.step(1, "a")["runs"][-1]["id"]


def test_the_answer_about_many_long_paths_is_remembered(tasuki, project):
    tasuki("orchestrate", "Change the app", "--here")
    write(project, {f"{'long-' * 40}{number}": "" for number in range(30)})
    tasuki("commit", status=1)
    tasuki("answer", 1, "leave-out")
    tasuki("wait", 1)
    assert tasuki.git("show", "--format=", "--name-only") == "app.txt"


def python_package(folder):
    test = "import thing\n\n\ndef test_it():\n    assert thing.OK\n"
    files = {"pyproject.toml": "", "src/thing.py": "OK = True\n", "test_it.py": test}
    return {f"{folder}/{name}": text for name, text in files.items()}


def folders_tested(tasuki):
    report = tasuki.step(1, "test")["runs"][-1]["report"]
    return {line.split()[2] for line in report.splitlines() if line.startswith("$ cd ")}


@pytest.mark.parametrize(
    ("stood_in", "tested"),
    [
        ("services/api/src", {"services/api"}),
        ("services/web", {"services/api", "services/web"}),
        (".", {"services/api", "tools"}),
    ],
)
def test_a_monorepo_is_checked_where_the_change_is_and_where_the_user_stood(
    tasuki, project, stood_in, tested
):
    (project / ".tasuki/config.toml").unlink()
    commit_files(
        tasuki,
        python_package("tools") | python_package("services/api") | python_package("services/web"),
    )
    tasuki.role("implementer", "echo 'OK = False' > services/api/src/thing.py")
    tasuki.cwd = project / stood_in
    tasuki("orchestrate", "Break the API")

    assert "`pytest` in services/api failed" in tasuki.refused("commit")

    assert folders_tested(tasuki) == tested
    briefing = tasuki("context", tasuki.step(1, "implement")["id"]).stdout
    assert (f"in its folder `{stood_in}`" in briefing) == (stood_in != ".")


def test_a_template_of_a_manifest_is_no_package(tasuki):
    tasuki.repo(python_package(".") | {"src/starter/package.json": '{"name": <%= name %>}'})
    assert (
        "`pytest` passed"
        in tasuki.json("land", finished(tasuki, "touch src/starter/index.js"))["runs"][0]["summary"]
    )


@pytest.mark.trial
def test_a_workspace_needs_a_script_at_only_one_level(tasuki):
    tasuki.env["PATH"] += f":{require_program('npm').parent}"
    tasuki.env["npm_config_registry"] = "http://127.0.0.1:9"
    root = {"workspaces": ["packages/*"], "scripts": {"lint": "echo linted at the top"}}
    member = {"name": "a", "version": "1.0.0", "scripts": {"test": "test ! -e broken"}}
    tasuki.repo({"package.json": json.dumps(root), "packages/a/package.json": json.dumps(member)})
    assert "`npm test` in packages/a failed" in tasuki.refused(
        "land", finished(tasuki, "touch packages/a/broken")
    )
    summary = tasuki.json("land", finished(tasuki, "touch packages/a/fine"))["runs"][-1]["summary"]
    assert "`npm test` in packages/a passed. `npm run lint` passed." in summary
