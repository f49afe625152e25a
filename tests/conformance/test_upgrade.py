"""Tasuki's files are replaced while a real agent is at work."""

import pytest
from support.installation import Installation
from support.scripted_model import board, writing
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


def test_a_real_agent_goes_on_through_an_upgrade_from_the_release(tasuki, model):
    installation = Installation(tasuki)
    installation.install_the_release()
    tasuki.repo()
    upgraded = tasuki.folder / "upgraded"
    task = tasuki.add("Write it", "--to", "implementer", "--repo", ".")
    worktree = tasuki.show(task)["workspace"]["path"]

    def write_after_the_upgrade(_):
        wait_until(upgraded.exists, 240)
        return writing(f"{worktree}/new.txt", "new\n")

    model.script("implementer", write_after_the_upgrade, board("complete", summary="Done."))
    tasuki("dispatch", "--once")
    wait_until(lambda: "implementer" in model.asked)
    installation.install_this_version()
    assert tasuki.show(task)["status"] == "running"
    upgraded.touch()

    [run] = tasuki.json("wait", task)["runs"]
    assert (run["outcome"], run["summary"]) == ("completed", "Done.")
    assert "+new" in tasuki("diff", task).stdout
