"""On macOS a run's processes end although their environment cannot be read, and no other does."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support.files import write
from support.macos import simulate_macos
from support.requirements import require_program
from support.waiting import is_alive, wait_for_pid, wait_until

from tasuki.host import process_marks
from tasuki.host.process_tracking import Search

pytestmark = pytest.mark.sqlite

MARK = "0123456789abcd"

# Like an agent, it closes its open files for each program, and gives that a session of its own.
AGENT = """
    import json, os, socket, subprocess, sys, time

    def note(name, pid):
        with open(f"pids/{name}", "w") as file:
            print(pid, file=file)

    def wait_until_recorded(pid):
        board, run = os.environ["TASUKI_INSIDE"], os.environ["TASUKI_RUN"]
        record = f"{board}/runs/{run}/processes/seen.json"
        while os.path.exists(record) and pid not in dict(json.load(open(record))[1]):
            time.sleep(0.01)

    for shell in ("bash", "zsh"):
        script = f"(setsid sleep 600 & echo $! > pids/left-by-{shell})"
        subprocess.run([shell, "-c", script], stdin=socket.socketpair()[0], start_new_session=True)

    # These have no mark at all.
    note("in-the-same-session", subprocess.Popen(["sleep", "600"], env={}).pid)
    alone = subprocess.Popen(["sleep", "600"], env={}, start_new_session=True)
    note("in-its-own-session", alone.pid)
    script = "read line; sleep 600 & echo $! > pids/left-at-the-last-moment"
    shell = subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, start_new_session=True)
    wait_until_recorded(alone.pid)
    wait_until_recorded(shell.pid)
    shell.communicate()
"""
SCRIPT = f"""
    mkdir pids
    sleep 600 & echo $! > pids/in-the-background
    (env -i setsid sh -c 'trap "" TERM; echo $$ > pids/stubborn; exec sleep 600' &)
    {sys.executable} -S agent.py
    until [ -s pids/stubborn ]; do sleep 0.01; done
    echo $$ > pids/the-command
    while [ -e hold ]; do sleep 0.05; done
"""


@pytest.fixture
def work(tasuki):
    """Make a folder with a script that leaves processes in every way, and holds while told to."""
    require_program("zsh")
    simulate_macos(tasuki)
    folder = tasuki.folder / "work"
    write(folder, {"agent.py": AGENT, "leave.sh": SCRIPT, "hold": ""})
    yield folder
    for process in psutil.process_iter(["cwd"]):
        if process.info["cwd"] == str(folder):
            process.kill()


@pytest.fixture
def start():
    """`start(script)` starts a process of the user's own, in a new session."""
    started = []

    def start_process(script, cwd=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(
            subprocess.Popen(script, shell=True, cwd=cwd, start_new_session=True, **pipes)
        )
        return started[-1]

    yield start_process
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def add(tasuki, *options):
    place = ("--workspace", "dir:work", "--attempts", "1")
    return tasuki.add("Leave processes", "--run", "sh leave.sh", *place, *options)


def survivors(work):
    pids = {path.name: path.read_text() for path in (work / "pids").iterdir()}
    assert len(pids) == 8
    return sorted(name for name, pid in pids.items() if is_alive(pid))


def test_the_end_of_a_run_stops_its_processes_and_no_other(tasuki, work, start):
    task = add(tasuki)
    dispatcher = tasuki.start("dispatch", "--until-idle")
    wait_for_pid(work / "pids/the-command")
    assert len(survivors(work)) == 8

    files = "../tasuki/boards/default/runs/*/processes/??????????????"
    bystanders = [start("exec sleep 600", work), start(f"exec tail -f {files} /dev/null", work)]
    (work / "hold").unlink()
    dispatcher.wait()

    assert survivors(work) == []
    assert [process.poll() for process in bystanders] == [None, None]
    assert tasuki.outcomes(task) == ["completed"]


@pytest.mark.trial
def test_a_cancel_stops_them(tasuki, work):
    task = add(tasuki)
    tasuki.start("dispatch", "--until-idle")
    wait_for_pid(work / "pids/the-command")
    tasuki("cancel", task)
    assert survivors(work) == []


@pytest.mark.trial
def test_a_time_limit_stops_them(tasuki, work):
    task = add(tasuki, "--max-runtime", "5s")
    tasuki.dispatch_until_idle()
    assert survivors(work) == []
    assert tasuki.outcomes(task) == ["timed_out"]


@pytest.mark.trial
@pytest.mark.parametrize("cleans_up", ["dispatcher", "cancel"])
def test_they_are_stopped_after_their_worker_has_died(tasuki, work, cleans_up):
    task = add(tasuki)
    dispatcher = tasuki.start("dispatch", "--until-idle")
    wait_for_pid(work / "pids/the-command")
    worker = tasuki.worker_pid(task)
    dispatcher.kill()
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not is_alive(worker))
    assert len(survivors(work)) == 8

    if cleans_up == "cancel":
        tasuki("cancel", task)
    else:
        tasuki.dispatch_until_idle()
    assert survivors(work) == []


@pytest.mark.trial
def test_a_command_that_exits_at_once_leaves_nothing_and_spares_another_run(tasuki, work):
    other = add(tasuki)
    tasuki.start("dispatch")
    wait_for_pid(work / "pids/the-command")

    code = "import subprocess; print(subprocess.Popen(['sleep', '600']).pid)"
    pid_file = tasuki.folder / "pid"
    tasuki("wait", tasuki.add("Quick", "--run", f'{sys.executable} -S -c "{code}" > {pid_file}'))

    assert not is_alive(pid_file.read_text())
    assert len(survivors(work)) == 8
    assert tasuki.outcomes(other) == [None]


@pytest.mark.cluster
@pytest.mark.postgres
def test_on_a_shared_board_the_watchdog_stops_them_without_a_dispatcher(tasuki, work):
    task = add(tasuki)
    dispatcher = tasuki.start("dispatch", "--until-idle")
    wait_for_pid(work / "pids/the-command")
    assert len(survivors(work)) == 8
    dispatcher.kill()
    os.kill(tasuki.worker_pid(task), signal.SIGKILL)
    wait_until(lambda: not survivors(work))


def found_with(folder, hashes, sessions):
    """Return the ids of the processes that count as the run's, given this record."""
    (folder / MARK).touch()
    (folder / "seen.json").write_text(json.dumps([hashes, sessions]))
    return {process.pid for process in Search(folder, MARK).among(psutil.pids())}


def test_a_process_that_was_given_a_recorded_id_is_spared(tmp_path, start):
    process = start("exec sleep 600")
    session = [process.pid, time.time()]
    earlier_process = hash((process.pid, 1.0))

    assert found_with(tmp_path, [earlier_process], [session]) == set()
    assert found_with(tmp_path, [hash(psutil.Process(process.pid))], [session]) == {process.pid}


def test_a_later_session_with_a_recorded_id_is_spared(tmp_path, start):
    leader = start("sleep 600 > /dev/null & echo $!")
    daemon = int(leader.stdout.readline())
    leader.wait()

    assert found_with(tmp_path, [], [[leader.pid, time.time() - 60]]) == set()
    assert found_with(tmp_path, [], [[leader.pid, time.time()]]) == {daemon}


@pytest.mark.parametrize("record", ["", "[", "[1, 2]", "null"])
def test_a_damaged_record_names_no_process(tmp_path, record):
    write(tmp_path, {MARK: "", "seen.json": record})
    assert Search(tmp_path, MARK).among(psutil.pids()) == set()


@pytest.mark.parametrize(
    ("shell", "variable", "value"),
    [("bash", "BASH_ENV", "own/.zshenv"), ("zsh", "ZDOTDIR", "own"), ("zsh", "HOME", "own")],
)
def test_a_shell_takes_the_mark_and_still_reads_the_users_file(tmp_path, shell, variable, value):
    folder = tmp_path / "Application Support $HOME `false` 'it\\s'"
    write(folder, {MARK: ""})
    write(tmp_path, {"own/.zshenv": "GREETING=hello\n"})
    env = {variable: str(tmp_path / value)}
    env |= process_marks.shell_variables(folder, MARK, env)

    argv = [require_program(shell), "-euc", "echo $GREETING; exec /bin/cat"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, env=env, text=True, **pipes) as process:
        assert process.stdout.readline() == "hello\n"
        wait_until(lambda: psutil.Process(process.pid).name() == "cat")
        assert process_marks.holds_file(psutil.Process(process.pid), MARK)
        assert process.communicate() == ("", "")
