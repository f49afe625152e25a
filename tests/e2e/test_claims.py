"""A person or a script claims a task, and only the holder of the token can finish it."""

from pathlib import Path

import pytest


@pytest.mark.smoke
def test_a_claim_is_fenced_by_its_token(tasuki):
    task = tasuki.add("t")
    stalled = tasuki.json("claim", "--as", "slow", "--lease", "0.2s")["token"]
    assert "No task is ready" in tasuki.refused("claim", "--as", "other")
    assert "the worker that has its token" in tasuki.refused(
        "complete", task, "--summary", "no token"
    )
    tasuki.dispatch_until_idle()
    token = tasuki.json("claim", task, "--as", "quick")["token"]

    assert "has ended" in tasuki.refused("complete", task, "--summary", "late", "--token", stalled)
    assert "has ended" in tasuki.refused("heartbeat", "--token", stalled)
    assert "has that token" in tasuki.refused(
        "heartbeat", "--token", f"2.{stalled.partition('.')[2]}"
    )
    tasuki("heartbeat", env={"TASUKI_TOKEN": token})
    done = tasuki.json(
        "complete", "--summary", "mine", "--metadata", '{"n": 1}', env={"TASUKI_TOKEN": token}
    )

    assert [(run["profile"], run["outcome"], run["metadata"]) for run in done["runs"]] == [
        ("slow", "crashed", {}),
        ("quick", "completed", {"n": 1}),
    ]
    assert (
        token.partition(".")[2]
        not in tasuki("show", task, "--json").stdout + tasuki("events", "--json").stdout
    )


@pytest.mark.smoke
def test_a_claimants_work_is_checked_by_tasuki_too(tasuki):
    task = tasuki.add("t", "--check", "test -e result")
    for works in (False, True):
        claimed = tasuki.json("claim", "--as", "laptop")
        if works:
            Path(claimed["workspace"]["path"], "result").touch()
        tasuki("complete", "--summary", "Done.", "--token", claimed["token"])
        tasuki.dispatch_until_idle()
    assert tasuki.outcomes(task) == ["check_failed", "completed"]


def test_only_one_of_many_claimants_gets_a_task(tasuki):
    tasuki.add("t")
    claimants = [tasuki.start("claim", "--as", f"w{number}") for number in range(6)]
    assert sorted(claimant.wait() for claimant in claimants) == [0, 1, 1, 1, 1, 1]
