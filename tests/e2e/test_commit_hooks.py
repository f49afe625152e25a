"""The repository's commit hooks run, and what they change is checked."""

import pytest
from support.files import write
from support.workflows import orchestrate
from support.worktree_tasks import hook

pytestmark = [pytest.mark.usefixtures("no_planning"), pytest.mark.sqlite]


def test_a_failing_commit_hook_is_shown_and_loses_nothing(tasuki, project):
    hook(project, "pre-commit", "echo 'no commits on Fridays'; exit 1")
    _, worktree = orchestrate(tasuki)

    assert "no commits on Fridays" in tasuki.refused("commit")

    assert tasuki.git("status", "--porcelain", cwd=worktree) == " M app.txt"
    hook(project, "pre-commit", "true")
    tasuki("commit")
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == "1"


@pytest.mark.parametrize(
    ("rewritten", "status", "commits"), [("formatted", 0, "1"), ("broken", 1, "0")]
)
def test_what_a_hook_rewrites_is_checked_before_it_is_committed(
    tasuki, project, rewritten, status, commits
):
    hook(project, "pre-commit", f"echo {rewritten} > app.txt; git add app.txt")
    _, worktree = orchestrate(tasuki)
    tasuki("commit", status=status)
    assert tasuki.git("rev-list", "--count", "main..HEAD", cwd=worktree) == commits


def test_a_hook_in_an_ignored_folder_runs_and_what_it_generates_is_committed(tasuki, project):
    write(
        project,
        {
            ".husky/_/.gitignore": "*\n",
            ".husky/_/pre-commit": "#!/bin/sh\necho made > GEN.md; git add GEN.md\n",
        },
    )
    (project / ".husky/_/pre-commit").chmod(0o755)
    tasuki.git("config", "core.hooksPath", ".husky/_")
    _, worktree = orchestrate(tasuki)
    tasuki("commit")
    assert tasuki.git("show", "--format=", "--name-only", cwd=worktree).split() == [
        "GEN.md",
        "app.txt",
    ]


def test_a_hook_that_adds_the_users_own_changes_is_named(tasuki, project):
    write(project, {"lint.sh": "true # mine\n"})
    hook(project, "pre-commit", "git add -u")
    orchestrate(tasuki, "--here")
    assert "not part of this work (lint.sh)" in tasuki.refused("commit")
    assert tasuki.git("rev-list", "--count", "HEAD") == "1"
