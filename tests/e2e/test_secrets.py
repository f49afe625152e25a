"""Which values count as secrets, and that none of them gets into a commit."""

import pytest
from support.files import write
from support.worktree_tasks import NO_CHECKS, files_in, finished, folder_of

pytestmark = [pytest.mark.sqlite, pytest.mark.usefixtures("no_planning")]
ENV = "API_KEY=not-a-real-value-1234\n"


def test_every_env_file_of_the_checkout_is_read_but_no_template(tasuki):
    repo = tasuki.repo(
        {
            ".gitignore": ".env.local\n",
            "services/api/app.py": "",
            ".env.example": "KEY=put-yours-here\n",
        }
    )
    write(
        repo,
        {".env.local": "KEY=first-value-1\n", "services/api/.env.local": "KEY=second-value-2\n"},
    )
    write(repo, {".claude/settings.local.json": '{"env":{"MY_TOKEN":"third-value-3"}}'})
    task = finished(
        tasuki, f"cd {repo}; cat .env.local services/api/.env.local .env.example .claude/*"
    )
    printed = tasuki.show(task)["runs"][0]["summary"].split()
    assert printed == [
        "KEY=[secret]",
        "KEY=[secret]",
        "KEY=put-yours-here",
        '{"env":{"MY_TOKEN":"[secret]"}}',
    ]


def test_a_secret_stops_a_landing(tasuki):
    repo = tasuki.repo(
        {".tasuki/config.toml": '[checks]\ntest = "true"\n[worktree]\ncopy = [".env"]\n'}
    )
    write(repo, {".env": ENV})
    task = finished(tasuki, r"cp .env .env.bak; (printf '\0'; cat .env) > binary; touch work")

    assert "a secret in .env.bak, binary" in tasuki.refused("land", task)
    tasuki("answer", task, "retry")
    assert "a secret in .env.bak, binary" in tasuki.refused("land", task)

    (folder_of(tasuki, task) / ".env.bak").unlink()
    (folder_of(tasuki, task) / "binary").unlink()
    tasuki("land", task)
    assert files_in(tasuki, "main") == {".tasuki/config.toml", "work"}


def test_a_secret_stops_a_commit_until_the_person_allows_it_once(tasuki, project, github):
    github.host(project)
    write(project, {".env": ENV})
    tasuki.role("implementer", f"cat {project}/.env > app.txt")
    tasuki("orchestrate", "Change the app")
    assert "a secret in app.txt" in tasuki.refused("pr")
    assert tasuki.git("rev-list", "--count", "tasuki/1-change-the-app") == "1"
    tasuki("answer", 1, "allow")
    assert tasuki.json("wait", 1)["status"] == "done"


def test_allowing_one_value_allows_no_other_in_that_file(tasuki, project):
    write(project, {".env": ENV})
    tasuki.role("implementer", f"echo ghp_{'x' * 36} > app.txt")
    tasuki("orchestrate", "Change the app")
    tasuki("commit", status=1)
    tasuki("answer", 1, "allow")
    tasuki("wait", 1)
    write(folder_of(tasuki, 1), {"app.txt": ENV})
    assert "a secret in app.txt" in tasuki.refused("commit")


def test_a_secret_in_the_message_of_the_works_own_commit_does_not_land(tasuki):
    repo = tasuki.repo(NO_CHECKS)
    write(repo, {".env": ENV})
    tasuki("land", finished(tasuki, f"touch a; git add a; git commit -qF {repo}/.env"))
    assert tasuki.git("log", "-1", "--format=%s") == "API_KEY=[secret]"


def test_a_secret_in_an_earlier_commit_stops_the_push(tasuki, project, github):
    github.host(project)
    write(project, {".env": ENV})
    tasuki.role(
        "implementer", f"cat {project}/.env > app.txt; git commit -qam oops; echo new > app.txt"
    )
    assert "a secret in app.txt" in tasuki.refused("orchestrate", "Change the app", "--auto")
    assert tasuki.git("branch", cwd=github.bare) == "* main"


def test_a_value_that_the_repository_already_has_stops_nothing(tasuki):
    repo = tasuki.repo(NO_CHECKS | {".env.example": ENV})
    write(repo, {".env": ENV})
    tasuki("land", finished(tasuki, "cp .env.example settings"))
    assert "settings" in files_in(tasuki, "main")
