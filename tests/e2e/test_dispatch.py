"""The dispatcher starts each task when it can run, and records how its command ends."""

import os
from threading import Thread

import pytest
from support.boards import own_hosts
from support.shell_scripts import held_at
from support.waiting import is_alive, wait_for_pid, wait_until

from tasuki.board.runs.claims import claim_next, claim_task
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.cancel import cancel_task
from tasuki.dispatcher import loop


def test_a_commands_output_is_its_handoff_and_reaches_its_dependant(tasuki):
    first = tasuki.add("Count", "--run", "seq 30")
    second = tasuki.add("Read", "--run", "cat; pwd", "--after", first)
    tasuki("comment", second, "Mind the gap.")
    tasuki.dispatch_until_idle()

    [run] = tasuki.show(first)["runs"]
    assert (run["summary"].split(), run["report"].split()) == (
        list(map(str, range(21, 31))),
        list(map(str, range(1, 31))),
    )
    told = tasuki.show(second)
    assert "1\n2\n3\n" in told["runs"][0]["report"]
    assert "Mind the gap." in told["runs"][0]["report"]
    assert told["runs"][0]["summary"].endswith(told["workspace"]["path"])


@pytest.mark.parametrize(
    ("script", "outcomes"),
    [
        ("exit 3", ["failed"]),
        ("no-such-program", ["failed"]),
        ("exit 75", ["transient"] * 2),
        ("kill -9 $$", ["crashed"] * 2),
        ("kill 0", ["crashed"] * 2),
    ],
)
def test_how_a_command_ends(tasuki, script, outcomes):
    task = tasuki.add("t", "--run", f"echo the cause; {script}", "--attempts", 2)
    assert "the cause" in tasuki.refused("wait", task)
    assert tasuki.outcomes(task) == outcomes


def test_once_starts_no_more_than_its_jobs_however_often_it_is_called(tasuki, gate):
    for _ in range(5):
        tasuki.add("t", "--run", held_at(gate))
    for _ in range(3):
        assert tasuki.json("dispatch", "--once", "--jobs", 2)["running"] == 2


def test_until_idle_does_not_wait_for_a_person_or_a_later_start(tasuki):
    later, nobodys = tasuki.add("t", "--run", "true", "--at", "1h"), tasuki.add("t")
    tasuki.dispatch_until_idle()
    assert [tasuki.show(task)["status"] for task in (later, nobodys)] == ["todo", "ready"]


def test_a_daemon_is_woken_by_new_work_and_by_a_start_time(tasuki, monkeypatch, board):
    monkeypatch.setattr(loop, "SAFETY_POLL", 3600)
    monkeypatch.setattr(os, "environ", tasuki.env)
    with loop.dispatching(board, 4) as dispatcher:
        keeper = claim_task(board, "test", tasuki.add("keeps it from being idle"), lease=3600)
        daemon = Thread(target=dispatcher.work, args=[lambda outlook: outlook.busy], daemon=True)
        daemon.start()
        task = tasuki.add(
            "t", "--run", "[ -e again ] || { touch again; kill -9 $PPID; }", "--at", "1s"
        )
        wait_until(lambda: board.task(task).status == "done")
        cancel_task(board, keeper.task)
        daemon.join()
    wait_until(lambda: (loop.processes.reap(), not loop.processes._children)[1])
    assert tasuki.outcomes(task) == ["crashed", "completed"]


def test_queueing_says_when_no_dispatcher_runs_and_the_one_that_wait_starts_leaves(tasuki):
    assert "No dispatcher" in tasuki("add", "t", "--run", "true").stderr
    tasuki("wait", 1)
    wait_until(lambda: not tasuki.processes())
    assert tasuki("add", "for a person").stderr == ""


def test_wait_ends_when_a_dependency_needs_a_person(tasuki):
    dependant = tasuki.add("t", "--run", "true", "--after", tasuki.add("t", "--run", "false"))
    assert "tasuki answer 1 retry" in tasuki.refused("wait", dependant)


def test_a_restarted_dispatcher_adopts_a_live_run(tasuki, gate):
    task = tasuki.add("t", "--run", held_at(gate))
    first = tasuki.start("dispatch")
    wait_for_pid(gate)
    first.kill()
    second = tasuki.start("dispatch", "--until-idle")
    wait_until(
        lambda: (
            {"name": "dispatcher", "status": "ok", "detail": "running", "remedy": None}
            in tasuki.json("doctor")
        )
    )

    assert second.poll() is None
    gate.unlink()
    assert second.wait() == 0
    assert tasuki.outcomes(task) == ["completed"]


def test_a_dispatcher_that_died_between_claim_and_launch_costs_no_attempt(tasuki, board):
    task = tasuki.add("t", "--run", "true", "--attempts", 1)
    claim_next(board, new_token(), 1, own_hosts(board))
    assert "has no worker" in tasuki("doctor").stdout
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(task) == ["completed"]


def test_a_slow_run_can_be_given_more_time_or_aborted(tasuki, gate):
    patient = tasuki.add("t", "--run", "sleep 7", "--ask-after", "0.2s", "--max-runtime", "6s")
    hasty = tasuki.add("t", "--run", held_at(gate), "--ask-after", "0.2s")
    tasuki("dispatch", "--once")
    wait_until(lambda: len(tasuki.json("inbox")) == 2)

    tasuki("answer", patient, "wait")
    tasuki("answer", hasty, "abort")

    assert not is_alive(wait_for_pid(gate))
    assert [task["status"] for task in tasuki.json("wait", patient, hasty, status=1)] == [
        "done",
        "cancelled",
    ]


def test_an_id_that_was_probably_mistaken_is_pointed_out(tasuki):
    tasuki("wait", tasuki.add("古い作業", "--run", "true"))
    assert "after #1, which is already done: 古い作業" in tasuki("add", "t", "--after", 1).stderr
    assert "There is no fleet 1" in tasuki.refused("list", "--fleet", 1)
