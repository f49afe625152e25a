"""A run's processes end with it, and nothing is lost when its worker dies or freezes."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support.files import write
from support.shell_scripts import held_at, leaves_a_child
from support.waiting import is_alive, wait_for_pid, wait_until

from tasuki.board.runs.finish import finish_run
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome


def test_after_a_killed_worker_the_tree_ends_before_a_successor_finds_the_files(tasuki):
    child = tasuki.folder / "child"
    script = f"""if [ -e half ]; then ps -o stat= -p $(cat {child}) | grep -v Z && exit 1; cat half "$TASUKI_BRIEFING"
        else echo half done > half; {leaves_a_child(child)}; sleep 600; fi"""
    task = tasuki.add("t", "--run", script)
    tasuki.start("dispatch")
    wait_for_pid(child)

    os.kill(tasuki.worker_pid(task), signal.SIGKILL)

    crashed, completed = tasuki.json("wait", task)["runs"]
    assert (crashed["outcome"], completed["outcome"]) == ("crashed", "completed")
    assert "half done" in completed["report"]
    assert "ended as crashed" in completed["report"]


@pytest.mark.parametrize("end", ["completed", "cancelled", "timed_out"])
def test_the_whole_tree_ends_with_its_run(tasuki, end):
    child = tasuki.folder / "child"
    script = f"touch kept; {leaves_a_child(child)}" + ("" if end == "completed" else "; sleep 600")
    task = tasuki.add("t", "--run", script, "--max-runtime", "2s" if end == "timed_out" else "1h")
    tasuki("dispatch", "--once")
    pid = wait_for_pid(child)

    shown = (
        tasuki.json("cancel", task)
        if end == "cancelled"
        else tasuki.json("wait", task, status=None)
    )

    assert not is_alive(pid)
    assert [run["outcome"] for run in shown["runs"]] == [end]
    assert Path(shown["workspace"]["path"], "kept").exists()


def test_cancel_ends_an_agent_whose_worker_is_dead(tasuki, gate):
    task = tasuki.add("t", "--run", held_at(gate))
    tasuki("dispatch", "--once")
    agent, worker = wait_for_pid(gate), tasuki.worker_pid(task)
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not is_alive(worker))
    tasuki("cancel", task)
    assert not is_alive(agent)


def test_a_verdict_outlives_its_worker_and_the_agent_is_not_run_twice(tasuki, gate):
    script = f"echo ran >> count; tasuki complete --summary kept; {held_at(gate)}"
    task = tasuki.add("t", "--run", script, "--check", "[ $(wc -l < count) = 1 ] && touch checked")
    dependant = tasuki.add("t", "--run", "true", "--after", task)
    tasuki.start("dispatch")
    agent = wait_for_pid(gate)
    assert tasuki.show(dependant)["status"] == "todo", "a verdict waits for the end of the tree"

    os.kill(tasuki.worker_pid(task), signal.SIGKILL)

    shown = tasuki.json("wait", task)
    assert [(run["outcome"], run["summary"]) for run in shown["runs"]] == [("completed", "kept")]
    assert Path(shown["workspace"]["path"], "checked").exists()
    assert not is_alive(agent)


def test_a_frozen_worker_loses_its_lease(tasuki, gate):
    tasuki.limits(lease="2s")
    task = tasuki.add("t", "--run", f"[ -e again ] && exit; touch again; {held_at(gate)}")
    tasuki.start("dispatch")
    agent, worker = wait_for_pid(gate), tasuki.worker_pid(task)
    os.kill(worker, signal.SIGSTOP)
    tasuki("wait", task)
    assert (tasuki.outcomes(task), is_alive(agent), is_alive(worker)) == (
        ["crashed", "completed"],
        False,
        False,
    )


@pytest.mark.sqlite  # on a shared board, a host that sleeps is a lost host
def test_a_machine_that_wakes_from_sleep_keeps_its_healthy_runs(tasuki, board, gate):
    tasuki.limits(lease="6s")
    task = tasuki.add("t", "--run", held_at(gate), "--max-runtime", "7s")
    tasuki.start("dispatch")
    wait_for_pid(gate)
    everything = tasuki.processes()
    for process in everything:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    wait_until(lambda: board.now() > board.run(1).lease_until + 2000)

    for process in everything:
        with suppress(psutil.NoSuchProcess):
            process.resume()
    wait_until(lambda: board.run(1).lease_until > board.now() and not board.run(1).doubted)
    gate.unlink()

    tasuki("wait", task)
    assert tasuki.outcomes(task) == ["completed"]


def test_a_worker_whose_run_was_taken_away_kills_its_agent(tasuki, board, gate):
    tasuki.add("t", "--run", held_at(gate))
    tasuki("dispatch", "--once")
    agent = wait_for_pid(gate)
    finish_run(board, 1, Ending(Outcome.FAILED))
    wait_until(lambda: not is_alive(agent))


def test_a_typo_in_the_settings_costs_no_verdict_and_does_not_stop_cancel(tasuki, gate):
    task = tasuki.add("t", "--run", f"tasuki complete --summary kept; {held_at(gate)}")
    other = tasuki.add("t")
    dispatcher = tasuki.start("dispatch", "--until-idle")
    wait_for_pid(gate)
    worker = tasuki.worker_pid(task)
    write(tasuki.home, {"config.toml": "[limits"})

    os.kill(worker, signal.SIGKILL)

    assert dispatcher.wait() == 0
    assert "not valid TOML" in tasuki.refused("list")
    assert tasuki.json("cancel", other)["status"] == "cancelled"
    (tasuki.home / "config.toml").unlink()
    assert [(run["outcome"], run["summary"]) for run in tasuki.show(task)["runs"]] == [
        ("completed", "kept")
    ]


@pytest.mark.trial
@pytest.mark.sqlite
def test_workers_that_keep_dying_end_in_a_question_and_keep_the_handoff(tasuki):
    task = tasuki.add("t", "--run", "echo the result", "--check", "kill -9 $PPID")
    assert "worker died 25 times" in tasuki.refused("wait", task)
    assert [run["summary"] for run in tasuki.show(task)["runs"]] == ["the result"]
