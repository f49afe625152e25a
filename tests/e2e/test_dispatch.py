"""Dispatchers, workers and commands, as real processes."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil
import pytest
from support.boards import own_hosts
from support.files import write
from support.waiting import is_alive, wait_for_pid, wait_until

from tasuki.board.runs.claims import claim_next, claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.cancel import cancel_task
from tasuki.dispatcher import loop
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome

HIDDEN = "env -i setsid" if sys.platform == "linux" else ""


@pytest.fixture
def gate(tasuki):
    """A command that writes its pid here and waits until the file is removed."""
    return tasuki.folder / "gate"


def held_at(gate):
    return f"echo $$ > {gate}; while [ -e {gate} ]; do sleep 0.05; done"


def leaves_a_child(pid_file):
    stubborn = f"sh -c 'trap \"\" TERM; echo $$ > {pid_file}; exec sleep 600'"
    return f"({HIDDEN} {stubborn} &); until [ -s {pid_file} ]; do sleep 0.01; done"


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


def test_context_prints_what_the_run_is_told(tasuki):
    task = tasuki.add("Read", "--body", "本文", "--run", "cat")
    told = tasuki("context", task).stdout
    tasuki.dispatch_until_idle()
    assert tasuki.show(task)["runs"][0]["report"] + "\n" == told


def test_the_briefing_keeps_its_budget_and_says_where_the_rest_is(tasuki):
    loud = [tasuki.add("Loud", "--run", "yes 日本語のログ | head -n 40000; echo the real error") for _ in range(3)]
    quiet = tasuki.add("Quiet", "--run", "echo short and whole")
    task = tasuki.add("Read", *(f"--after={other}" for other in [*loud, quiet]))
    tasuki.dispatch_until_idle()

    told = tasuki("context", task).stdout

    assert 40_000 < len(told.encode()) <= 48 * 1024
    assert told.count("the real error") == 3
    assert "short and whole" in told
    assert f"`tasuki show {loud[0]}`" in told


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
        task = tasuki.add("t", "--run", "[ -e again ] || { touch again; kill -9 $PPID; }", "--at", "1s")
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
        lambda: {"name": "dispatcher", "status": "ok", "detail": "running", "remedy": None} in tasuki.json("doctor")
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

    shown = tasuki.json("cancel", task) if end == "cancelled" else tasuki.json("wait", task, status=None)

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
    assert (tasuki.outcomes(task), is_alive(agent), is_alive(worker)) == (["crashed", "completed"], False, False)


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


def test_a_slow_run_can_be_given_more_time_or_aborted(tasuki, gate):
    patient = tasuki.add("t", "--run", "sleep 7", "--ask-after", "0.2s", "--max-runtime", "6s")
    hasty = tasuki.add("t", "--run", held_at(gate), "--ask-after", "0.2s")
    tasuki("dispatch", "--once")
    wait_until(lambda: len(tasuki.json("inbox")) == 2)

    tasuki("answer", patient, "wait")
    tasuki("answer", hasty, "abort")

    assert not is_alive(wait_for_pid(gate))
    assert [task["status"] for task in tasuki.json("wait", patient, hasty, status=1)] == ["done", "cancelled"]


def test_a_task_is_done_only_when_its_checks_pass_and_each_attempt_sees_the_last_output(tasuki):
    check = 'n=$(wc -l < tally); echo "only $n so far"; [ $n -ge 3 ]'
    task = tasuki.add(
        "Keep going", "--run", "echo x >> tally; cat", "--check", "true", "--check", check, "--attempts", 5
    )
    runs = tasuki.json("wait", task)["runs"]
    assert [run["outcome"] for run in runs] == ["check_failed", "check_failed", "completed"]
    assert "only 2 so far" in runs[2]["report"]


def test_a_check_that_never_passes_asks_and_can_be_skipped(tasuki):
    task = tasuki.add("t", "--run", "echo my result", "--check", "echo still red; false")
    dependant = tasuki.add("t", "--after", task)
    assert "still red" in tasuki.json("wait", task, status=1)["question"]["text"]
    tasuki("answer", task, "skip")
    assert tasuki.outcomes(task) == [*["check_failed"] * 3, "skipped"]
    assert "my result" in tasuki("context", dependant).stdout


def test_a_check_whose_program_is_missing_asks_without_another_attempt(tasuki):
    task = tasuki.add("t", "--run", "true", "--check", "no-such-program")
    assert "Runs: 1 failed. 0 runs under way. 1 question" in tasuki("dispatch", "--until-idle").stdout
    assert "not installed" in tasuki.show(task)["question"]["text"]


def test_an_id_that_was_probably_mistaken_is_pointed_out(tasuki):
    tasuki("wait", tasuki.add("古い作業", "--run", "true"))
    assert "after #1, which is already done: 古い作業" in tasuki("add", "t", "--after", 1).stderr
    assert "There is no fleet 1" in tasuki.refused("list", "--fleet", 1)


def test_a_check_cannot_write_to_the_board(tasuki):
    task = tasuki.add("t", "--run", "true", "--check", "tasuki comment 1 sneaky", "--attempts", 1)
    assert "cannot use the board" in tasuki.refused("wait", task)
    assert tasuki.show(task)["comments"] == []


def test_a_claim_is_fenced_by_its_token(tasuki):
    task = tasuki.add("t")
    stalled = tasuki.json("claim", "--as", "slow", "--lease", "0.2s")["token"]
    assert "Nothing is ready" in tasuki.refused("claim", "--as", "other")
    assert "holder of its token" in tasuki.refused("complete", task, "--summary", "no token")
    tasuki.dispatch_until_idle()
    token = tasuki.json("claim", task, "--as", "quick")["token"]

    assert "has ended" in tasuki.refused("complete", task, "--summary", "late", "--token", stalled)
    assert "has ended" in tasuki.refused("heartbeat", "--token", stalled)
    assert "names no run" in tasuki.refused("heartbeat", "--token", f"2.{stalled.partition('.')[2]}")
    tasuki("heartbeat", env={"TASUKI_TOKEN": token})
    done = tasuki.json("complete", "--summary", "mine", "--metadata", '{"n": 1}', env={"TASUKI_TOKEN": token})

    assert [(run["profile"], run["outcome"], run["metadata"]) for run in done["runs"]] == [
        ("slow", "crashed", {}),
        ("quick", "completed", {"n": 1}),
    ]
    assert token.partition(".")[2] not in tasuki("show", task, "--json").stdout + tasuki("events", "--json").stdout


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


def test_a_run_gets_only_allowed_variables_and_its_callers_path(tasuki):
    write(tasuki.folder, {"tools/mine": "#!/bin/sh\nenv\n"})
    (tasuki.folder / "tools/mine").chmod(0o755)
    tasuki.role("publisher", "mine > env.txt; cat env.txt", env="[NPM_LOGIN]")
    task = tasuki.json("add", "t", "--to", "publisher", env={"PATH": f"{tasuki.folder}/tools:{tasuki.env['PATH']}"})
    secrets = {"NPM_LOGIN": "npm-login-value", "DATABASE_URL": "postgres://u:hunter2222@db/x", "CLAUDECODE": "1"}

    shown = tasuki.json(
        "wait", task["id"], env=secrets | {"ANTHROPIC_API_KEY": "only-for-claude", "GH_TOKEN": "only-for-gh"}
    )

    seen = Path(task["workspace"]["path"], "env.txt").read_text()
    assert "NPM_LOGIN=npm-login-value" in seen
    assert not any(name in seen for name in ("DATABASE_URL", "CLAUDECODE", "ANTHROPIC_API_KEY", "GH_TOKEN"))
    assert "NPM_LOGIN=[secret]" in shown["runs"][0]["report"]


def test_secrets_are_masked_wherever_a_run_stores_text(tasuki):
    secret = "s3cr3t-v4lue-123"
    script = f"""s=$(cat {tasuki.folder}/leak); echo "out $s"; echo "$s" > file; tasuki attach 1 file
        tasuki comment 1 "$s"; tasuki add "$s"; tasuki progress "$s"
        tasuki complete --summary "$s" --report "$s" --metadata "{{\\"$s\\": [\\"$s\\"]}}" """
    write(tasuki.folder, {"leak": secret})
    tasuki.add("t", "--run", script, "--check", "cat file; false", "--attempts", 1)

    tasuki("dispatch", "--until-idle", env={"DEPLOY_TOKEN": secret})

    assert tasuki.show(1)["runs"][0]["metadata"] == {"[secret]": ["[secret]"]}
    wait_until(lambda: not tasuki.processes())
    assert not any(secret.encode() in path.read_bytes() for path in tasuki.home.glob("boards/default/board.db*"))


def test_a_transcript_keeps_its_beginning_and_its_end(tasuki):
    tasuki.limits(transcript="200KiB", text="50KiB")
    task = tasuki.add("t", "--run", r"seq 400000; printf 'bad \377 \0 bytes\n'")
    tasuki.dispatch_until_idle()

    log = tasuki("logs", task).stdout

    assert 150_000 < len(log) < 200 * 1024 + 200
    assert "\n1\n2\n" in log
    assert log.endswith("400000\nbad �  bytes\n")
    assert log.count("limits.transcript") == 1
    assert len(tasuki.show(task)["runs"][0]["report"]) <= 50 * 1024


def test_parallel_runs_get_their_own_ports(tasuki):
    tasks = [tasuki.add("t", "--run", "echo $TASUKI_PORT; sleep 1") for _ in range(3)]
    tasuki.dispatch_until_idle()
    ports = sorted(int(tasuki.show(task)["runs"][0]["summary"]) for task in tasks)
    assert min(ports[1] - ports[0], ports[2] - ports[1]) >= 10


def test_a_long_home_and_a_project_module_named_like_ours_do_no_harm(tasuki):
    tasuki.home = tasuki.folder / ("長い 名前" * 15)
    tasuki.env["TASUKI_HOME"] = str(tasuki.home)
    task = tasuki.add(
        "t", "--run", "echo 'raise SystemExit(9)' > click.py; PYTHONPATH=. tasuki complete --summary fine"
    )
    assert tasuki.json("wait", task)["runs"][0]["summary"] == "fine"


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
    assert [(run["outcome"], run["summary"]) for run in tasuki.show(task)["runs"]] == [("completed", "kept")]


def test_a_check_that_is_killed_runs_again_without_the_agent(tasuki):
    task = tasuki.add("t", "--run", "true", "--check", "[ -e once ] || { touch once; kill -9 $$; }")
    tasuki("wait", task)
    assert tasuki.outcomes(task) == ["completed"]


def test_workers_that_keep_dying_end_in_a_question_and_keep_the_handoff(tasuki):
    task = tasuki.add("t", "--run", "echo the result", "--check", "kill -9 $PPID")
    assert "worker died 25 times" in tasuki.refused("wait", task)
    assert [run["summary"] for run in tasuki.show(task)["runs"]] == ["the result"]
