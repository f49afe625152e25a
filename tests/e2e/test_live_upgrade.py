"""Tasuki's files are replaced while runs are live, as `git pull` or `pipx upgrade` would do."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.installation import Installation
from support.waiting import wait_until

from tasuki.board import Board
from tasuki.host.folders import BoardFolder
from tasuki.store import schedules
from tasuki.store.database import Mode

pytestmark = [pytest.mark.sqlite, pytest.mark.trial]


@pytest.fixture
def installation(tasuki):
    return Installation(tasuki)


def pausing(tasuki, name, afterwards):
    """Return a script that counts its starts, writes a file, and waits for the upgrade."""
    return f"""
        echo started >> {tasuki.folder}/{name}.starts
        echo before > {name}.txt
        while [ ! -e {tasuki.folder}/upgraded ]; do sleep 0.05; done
        {afterwards}
    """


def starts(tasuki, name):
    path = tasuki.folder / f"{name}.starts"
    return path.read_text().count("started") if path.exists() else 0


def make_due(tasuki, name):
    with Board(BoardFolder(tasuki.home, "default")) as board, board.transaction(Mode.WRITE) as tx:
        schedules.update(tx.db, schedules.named(tx.db, name).id, next_at=tx.now - 1000)


def test_live_runs_a_paused_workflow_and_a_schedule_survive_an_upgrade_from_the_release(
    tasuki, project, installation
):
    installation.install_the_release()
    tasuki.role("helper", "echo Helped.")
    workflow = tasuki.json("orchestrate", "Change the app")["id"]
    tasuki("schedule", "add", "brief", "@yearly", "Brief for {date}", "--run", "echo Briefed.")

    script = pausing(tasuki, "plain", "echo after >> plain.txt; echo Ended by itself.")
    plain = tasuki.add("plain", "--repo", ".", "--run", script, "--check", "grep after plain.txt")
    script = pausing(tasuki, "tools", """tasuki complete --summary Done. --metadata '{"n": 3}'""")
    uses_tools = tasuki.add("uses the tools", "--run", script)
    script = pausing(tasuki, "parent", "tasuki delegate --summary Split. --task helper Help")
    script = f"grep Helped $TASUKI_BRIEFING && exit\n{script}"
    parent = tasuki.add("delegates", "--run", script)
    dependant = tasuki.add("dependant", "--repo", ".", "--after", plain, "--run", "cat plain.txt")

    old_dispatcher = tasuki.start("dispatch")
    wait_until(lambda: all(starts(tasuki, name) for name in ("plain", "tools", "parent")))
    installation.install_this_version()
    assert tasuki.show(plain)["status"] == "running"
    make_due(tasuki, "brief")
    added_later = tasuki.add("added later", "--after", uses_tools, "--run", "true")
    assert old_dispatcher.wait(60) != 0, "a dispatcher of format 1 must not go on"

    (tasuki.folder / "upgraded").touch()
    tasuki.dispatch_until_idle()

    assert [starts(tasuki, name) for name in ("plain", "tools", "parent")] == [1, 1, 1]
    assert tasuki.outcomes(plain) == tasuki.outcomes(added_later) == ["completed"]
    assert tasuki.show(dependant)["runs"][0]["summary"] == "before\nafter"
    [run] = tasuki.show(uses_tools)["runs"]
    assert (run["outcome"], run["summary"], run["metadata"]) == ("completed", "Done.", {"n": 3})
    assert tasuki.outcomes(parent) == ["delegated", "completed"]
    [brief] = tasuki.json("list", "--search", "Brief for")
    assert tasuki.outcomes(brief["id"]) == ["completed"]

    assert tasuki.show(workflow)["question"]["kind"] == "paused"
    tasuki("commit", workflow)
    branch = tasuki.show(workflow)["workspace"]["branch"]
    assert tasuki.git("show", f"{branch}:app.txt") == "new"
    (tasuki.home / "boards/default/errors.log").unlink()  # The old processes complain there.


def test_a_worker_needs_none_of_its_files_once_it_has_run_for_a_moment(tasuki, installation):
    installation.install_this_version()
    tasuki.repo()
    this_clone = Path(shutil.which("tasuki", path=tasuki.env["PATH"]))
    script = pausing(tasuki, "run", f"{this_clone} complete --summary Done.")
    task = tasuki.add("t", "--repo", ".", "--run", script, "--check", "true")
    tasuki("dispatch", "--once")
    log = tasuki.home / "boards/default/tasuki.log"
    wait_until(lambda: "All modules are loaded" in log.read_text())

    shutil.rmtree(installation.source)
    tasuki.program = [this_clone]
    (tasuki.folder / "upgraded").touch()

    wait_until(lambda: tasuki.show(task)["status"] != "running")
    [run] = tasuki.show(task)["runs"]
    assert (run["outcome"], run["summary"]) == ("completed", "Done.")


def test_a_dispatcher_stops_when_a_newer_version_has_upgraded_its_board(tasuki, board):
    dispatcher = tasuki.start("dispatch", stderr=subprocess.PIPE, text=True)
    assert "Dispatching" in dispatcher.stderr.readline()
    with board.transaction(Mode.WRITE) as tx:
        tx.db.rows("UPDATE board SET format = format + 1")
        tx.channels.add("dispatcher")
    assert dispatcher.wait(60) == 1
    assert "Start it again" in dispatcher.stderr.read()
