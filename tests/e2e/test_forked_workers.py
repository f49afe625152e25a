"""On Linux, a dispatcher's workers are forks of one process that has loaded their code."""

import sys

import psutil
import pytest
from support.installation import Installation
from support.waiting import wait_until

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(sys.platform != "linux", reason="only on Linux are workers forked"),
]


def start_waiting_run(tasuki):
    """Start a run that lasts until the file `gate` exists, and return its task and its worker."""
    task = tasuki.add("t", "--run", f"while [ ! -e {tasuki.folder}/gate ]; do sleep 0.05; done")
    [pid] = wait_until(lambda: [run["pid"] for run in tasuki.show(task)["runs"] if run["pid"]])
    return task, psutil.Process(pid)


def finish(tasuki, *tasks):
    (tasuki.folder / "gate").touch()
    tasuki("wait", *tasks)
    return [tasuki.outcomes(task) for task in tasks]


def test_workers_share_a_server_that_ends_with_the_last_run(tasuki):
    dispatcher = tasuki.start("dispatch")
    first, first_worker = start_waiting_run(tasuki)
    second, second_worker = start_waiting_run(tasuki)

    assert first_worker.ppid() == second_worker.ppid() != dispatcher.pid
    assert "--fork" in first_worker.parent().cmdline()
    assert finish(tasuki, first, second) == [["completed"], ["completed"]]
    wait_until(lambda: [process.pid for process in tasuki.processes()] == [dispatcher.pid])


def test_a_killed_server_ends_no_run_and_is_replaced(tasuki):
    tasuki.start("dispatch")
    first, worker = start_waiting_run(tasuki)
    worker.parent().kill()
    second, _ = start_waiting_run(tasuki)
    third, later_worker = start_waiting_run(tasuki)

    assert "--fork" in later_worker.parent().cmdline()
    assert finish(tasuki, first, second, third) == [["completed"]] * 3


def test_a_run_that_a_killed_server_has_not_forked_gets_another_worker(tasuki):
    tasuki.start("dispatch")
    first, worker = start_waiting_run(tasuki)
    server = worker.parent()
    server.suspend()
    second = tasuki.add("second", "--run", "true")
    wait_until(lambda: tasuki.show(second)["runs"])
    server.kill()

    assert finish(tasuki, first, second) == [["completed"], ["completed"]]


def test_a_forked_worker_gets_the_exit_status_of_its_commands(tasuki):
    task = tasuki.add("t", "--run", "exit 3", "--attempts", 1)
    tasuki.dispatch_until_idle()
    assert tasuki.outcomes(task) == ["failed"]


def test_after_an_upgrade_the_next_worker_has_the_new_code(tasuki):
    installation = Installation(tasuki)
    installation.install_this_version()
    tasuki.start("dispatch")
    first, old_worker = start_waiting_run(tasuki)
    old_server = old_worker.ppid()
    log = tasuki.home / "boards/default/tasuki.log"
    wait_until(lambda: log.read_text().count("All modules are loaded") == 2)

    installation.install_this_version()
    second, new_worker = start_waiting_run(tasuki)

    assert new_worker.ppid() != old_server
    assert finish(tasuki, first, second) == [["completed"], ["completed"]]
