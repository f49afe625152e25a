"""The manual: its commands are real, its walks work, and its links lead somewhere."""

import pytest
from support.files import shell_blocks

pytestmark = [pytest.mark.sqlite, pytest.mark.trial]


def test_the_quick_start(tasuki, project):
    relay, looking, goal, landing = shell_blocks("docs/quick-start.md")
    tasuki.shell(relay)
    assert "42 apples" in tasuki.show(2)["runs"][0]["summary"]
    assert "42 apples" in tasuki.shell(looking)
    assert "Changed the app." in tasuki.shell(goal)
    assert (project / "app.txt").read_text() == "old\n"
    assert "+new" in tasuki.shell(landing)
    assert tasuki.git("show", "main:app.txt") == "new"


def test_the_readmes_main_job(tasuki, project, github):
    github.host(project)
    tasuki.shell(shell_blocks("README.md")[1])
    assert tasuki.git("show", f"{github.pulls[0]['headRefName']}:app.txt", cwd=github.bare) == "new"


def test_the_readmes_graph_of_tasks(tasuki, project):
    tasuki.role("implementer", "echo 'def test_it(): pass' > test_it.py; echo Fixed.")
    tasuki.shell(shell_blocks("README.md")[2])
    assert "test_it.py" in tasuki.git("ls-files")


def test_a_board_is_exported_and_copied(tasuki):
    tasuki.add("請求書", "--run", "true")
    tasuki.shell(shell_blocks("docs/exchange.md")[-1])
    assert tasuki.json("events", "--board", "copy") == tasuki.json("events") != []
    assert "請求書" in (tasuki.cwd / "tasks.csv").read_text("utf-8")
