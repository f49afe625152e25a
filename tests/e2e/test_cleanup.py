"""Clean-up removes nothing that is unsaved, and keeps nothing private for ever."""

import pytest
from support.files import write
from support.worktree_tasks import (
    NO_CHECKS,
    files_in,
    files_under_any_ref,
    finished,
    folder_of,
    hook,
)

pytestmark = pytest.mark.sqlite
FIXTURE = "tests/fixtures/node_modules/p/index.js"


def test_a_file_that_only_looks_like_a_cache_is_work(tasuki):
    tracked = {"old/node_modules/.package-lock.json": ""}
    tasuki.repo(NO_CHECKS | tracked)
    work = [
        FIXTURE,
        "src/node_modules/.bin/p",
        "tests/data/p.egg-info/PKG-INFO",
        "old/node_modules/p/index.js",
    ]
    work += ["tests/fixtures/.next/BUILD_ID", "tests/fixtures/.coverage"]
    caches = "node_modules/p/index.js web/node_modules/p/index.js web/node_modules/.package-lock.json .next/BUILD_ID"
    script = (
        f"for name in {' '.join(work)} {caches}; do mkdir -p $(dirname $name); touch $name; done"
    )
    tasuki("land", finished(tasuki, script))
    assert files_in(tasuki, "main") == {*NO_CHECKS, *tracked, *work}


def test_an_ignored_file_that_was_left_out_is_kept_and_named_until_it_is_discarded(tasuki):
    tasuki.repo(NO_CHECKS | {".gitignore": "node_modules/\n"})
    task = finished(tasuki, f"mkdir -p $(dirname {FIXTURE}); touch {FIXTURE} other")
    assert FIXTURE in tasuki.refused("land", task)
    tasuki("answer", task, "leave-out")
    assert f"not saved in git: {FIXTURE}" in tasuki("land", task).stderr
    assert FIXTURE in tasuki("gc", "--uncommitted").stdout
    assert (folder_of(tasuki, task) / FIXTURE).exists()

    tasuki("gc", "--discard", task)

    assert not tasuki.workspace(task).exists()
    assert "other" in tasuki("diff", task, "--stat").stdout


def test_what_checks_and_hooks_have_built_does_not_keep_a_worktree(
    tasuki, project, no_planning, github
):
    write(project, {".gitignore": "dist/\n", "test.sh": "mkdir -p dist; date +%N > dist/app.js\n"})
    tasuki.git("add", "-A")
    tasuki.git("commit", "-qm", "build")
    github.host(project)
    for name in ("post-checkout", "pre-commit", "pre-push"):
        hook(project, name, f"mkdir -p dist; touch dist/{name}")
    tasuki("orchestrate", "Change the app", "--auto")
    assert [item["id"] for item in tasuki.json("gc")["removed"]] == [1]


@pytest.mark.parametrize("command", [["orchestrate", "Change the app", "--here"], ["test"]])
def test_the_users_untracked_files_never_enter_the_repository(tasuki, project, command):
    write(project, {"id_rsa": "a private key\n"})
    tasuki(*command)
    blob = tasuki.git("hash-object", "id_rsa")
    assert blob not in tasuki.git("cat-file", "--batch-all-objects", "--batch-check")
    assert list(tasuki.home.rglob("id_rsa")) == []


@pytest.mark.parametrize("command", ["git add -A", "git stash -qu; git stash pop -q"])
def test_an_agents_git_does_not_make_the_users_untracked_files_its_work(
    tasuki, project, no_planning, command
):
    write(project, {"id_rsa": "a private key\n"})
    tasuki.role(
        "implementer", f"echo new > app.txt; touch \"$(printf 'not-utf8-\\377')\"; {command}"
    )
    tasuki.start("orchestrate", "Work", "--here").wait()
    assert tasuki.start("commit").wait() == 0
    assert "app.txt" in tasuki.git("show", "--format=", "--name-only")
    assert tasuki.git("log", "--all", "--format=%h", "--", "id_rsa") == ""


def test_an_untracked_file_that_the_work_overwrites_can_be_had_back_and_is_not_committed(
    tasuki, project, no_planning
):
    write(project, {"notes": "my only copy\n", "deleted": "also mine\n"})
    tasuki.role("implementer", "echo overwritten > notes; rm deleted")
    tasuki("orchestrate", "Work", "--here")
    diff = tasuki("diff", 1).stdout
    assert "-my only copy\n+overwritten" in diff and "-also mine" in diff
    assert "earlier uncommitted changes in notes" in tasuki.refused("commit")


def test_gc_keeps_the_work_done_in_the_checkout_and_none_of_the_users_changes(
    tasuki, project, no_planning
):
    write(project, {"lint.sh": "true # private\n", "staged": "private\n"})
    tasuki.git("add", "staged")
    tasuki("orchestrate", "Change the app", "--here")
    tasuki("cancel", 1)
    tasuki("gc")

    assert "private" not in tasuki.git("log", "--all", "--patch", "-m")
    assert tasuki("diff", 1, "--stat").stdout.split()[:3] == ["app.txt", "|", "2"]
    tasuki("retry", 1)
    assert "this task did not change them: lint.sh, staged" in tasuki.refused("commit", 1)


def with_a_temporary_file(tasuki, name, *options):
    """The first run leaves a large file behind, and the second deletes it."""
    task = finished(
        tasuki, f"rm {name}.tmp || echo {name} > {name}.tmp; echo {name} >> shared", *options
    )
    tasuki("retry", task)
    tasuki("wait", task)
    assert f"{name}.tmp" in files_under_any_ref(tasuki)
    return task


def test_gc_drops_earlier_saves_but_not_those_that_other_work_is_built_on(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    first = with_a_temporary_file(tasuki, "first")
    second = with_a_temporary_file(tasuki, "second", "--after", first)
    tasuki("land", first)

    tasuki("gc", "--uncommitted")
    tasuki.git("gc", "-q", "--prune=now")
    assert "second.tmp" not in files_under_any_ref(tasuki)
    tasuki("land", second)
    tasuki("gc")
    tasuki.git("gc", "-q", "--prune=now")

    assert (repo / "shared").read_text().split() == ["first", "first", "second", "second"]
    assert "first.tmp" not in files_under_any_ref(tasuki)
    assert "+second\n+second\n" in tasuki("diff", second).stdout
    assert len(tasuki.git("for-each-ref", "refs/tasuki").splitlines()) == 2
    tasuki("land", finished(tasuki, "cp shared copy", "--after", first, "--after", second))
    assert (repo / "copy").read_text() == (repo / "shared").read_text()


def test_gc_changes_nothing_about_how_committed_work_merges(tasuki):
    tasuki.repo(NO_CHECKS)
    first = finished(tasuki, "touch debug a")
    second = finished(
        tasuki, "rm -f debug; touch b; git add -A; git commit -qm b || true", "--after", first
    )
    tasuki("gc")
    assert "built on work that has not landed" in tasuki.refused("land", second)
    tasuki("land", first, second)
    assert files_in(tasuki, "main") == {*NO_CHECKS, "a", "b"}

    tasuki("gc")
    third = tasuki.json("claim", tasuki.json("retry", second)["id"], "--as", "me")
    assert sorted(path.name for path in folder_of(tasuki, third["id"]).glob("[!.]*")) == ["a", "b"]


@pytest.mark.smoke
def test_only_discarding_drops_what_a_cancelled_task_left(tasuki):
    tasuki.repo()
    task = tasuki.add("Work", "--repo", ".", "--run", "ls; touch dump; false")
    tasuki("wait", task, status=1)
    assert "Nothing was removed" in tasuki.refused("gc", "--discard", task)
    tasuki("cancel", task)
    tasuki("gc", "--uncommitted")
    assert "dump" in tasuki("diff", task, "--stat").stdout

    tasuki("gc", "--discard", task)

    assert tasuki.git("rev-list", "--all") == tasuki.git("rev-parse", "main")
    tasuki("retry", task)
    assert "dump" not in tasuki.json("wait", task, status=1)["runs"][-1]["report"]
