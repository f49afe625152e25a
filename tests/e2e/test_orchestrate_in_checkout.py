"""With `--here` or with no workflow, Tasuki works in the user's checkout and spares their changes."""

import pytest
from support.files import write
from support.workflows import orchestrate

pytestmark = pytest.mark.sqlite


@pytest.mark.postgres
def test_here_commits_only_what_changed_since_and_proposes_it_from_a_new_branch(
    tasuki, project, github
):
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
    assert tasuki.git("rev-parse", github.pulls[0]["headRefName"], cwd=github.bare) == tasuki.git(
        "rev-parse", "HEAD"
    )


def test_here_refuses_to_commit_work_that_is_mixed_with_the_users(tasuki, project, no_planning):
    write(project, {"app.txt": "mine\n"})
    orchestrate(tasuki, "--here")
    assert "earlier uncommitted changes in app.txt" in tasuki.refused("commit")
    assert (
        tasuki.git(
            "show", f"{tasuki.git('for-each-ref', '--format=%(refname)', 'refs/tasuki')}~:app.txt"
        )
        == "mine"
    )


@pytest.mark.smoke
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


@pytest.mark.parametrize(
    ("choice", "committed"), [("leave-out", ["app.txt"]), ("include", ["app.txt", "notes.txt"])]
)
def test_here_asks_about_files_that_the_user_changed_meanwhile(
    tasuki, project, no_planning, github, choice, committed
):
    github.host(project)
    root, _ = orchestrate(tasuki, "--here")
    assert "already working in this checkout" in tasuki.refused("orchestrate", "Another", "--here")
    write(project, {"notes.txt": "private\n"})

    assert "this task did not change them: notes.txt" in tasuki.refused("pr")
    tasuki("answer", root, choice)
    tasuki("wait", root)

    assert (
        tasuki.git(
            "show", "--format=", "--name-only", github.pulls[0]["headRefName"], cwd=github.bare
        ).split()
        == committed
    )
    assert (project / "notes.txt").read_text() == "private\n"


def test_committing_the_checkout_holds_only_the_files_that_were_listed(tasuki, project):
    tasuki.role("committer", "touch unlisted; echo A message", access="read-only")
    write(project, {"app.txt": "mine\n"})
    assert "this task did not change them: unlisted" in tasuki.refused("commit", "--yes")
    assert tasuki.git("rev-list", "--count", "HEAD") == "1"


def test_more_commits_in_the_checkout_go_to_its_open_pull_request(tasuki, project, github):
    github.host(project)
    tasuki.git("checkout", "-qb", "feature")
    for text in ("one", "two"):
        write(project, {"app.txt": text})
        tasuki("pr", "--yes")
    [pull] = github.pulls
    assert (
        pull["baseRefName"],
        tasuki.git("show", f"{pull['headRefName']}:app.txt", cwd=github.bare),
    ) == (
        "main",
        "two",
    )


def test_here_does_not_commit_onto_another_branch(tasuki, project, no_planning):
    tasuki.git("checkout", "-q", "--detach")
    orchestrate(tasuki, "--here")
    tasuki.git("checkout", "-qb", "other")
    assert "detached HEAD" in tasuki.refused("commit")
