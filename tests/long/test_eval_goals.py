"""Each goal of `make eval` can be solved, and the eval reports or stops what goes wrong."""

import json
import signal
import subprocess
import sys
import tomllib

import pytest
from support.files import write
from support.machine import Machine
from support.paths import ROOT
from support.requirements import require_program
from support.waiting import wait_until

GOALS = sorted((ROOT / "evals/goals").glob("*.toml"))
FIX = "sed -i 's|/ len(scores)|/ max(len(scores), 1)|' scores.py; echo Fixed."


@pytest.fixture(params=GOALS, ids=lambda path: path.stem)
def goal(request):
    return tomllib.loads(request.param.read_text("utf-8"))


def run_tests(folder, files, *args):
    write(folder, files)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "LANG": "C.UTF-8"}
    argv = [sys.executable, "-m", "pytest", "-q", *args]
    return subprocess.run(argv, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def test_the_visible_tests_start_as_the_goal_says(goal, tmp_path):
    done = run_tests(tmp_path, goal["files"])

    if goal.get("starts_red"):
        assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout
    else:
        assert done.returncode == pytest.ExitCode.OK, done.stdout


def test_the_hidden_tests_fail_at_the_start(goal, tmp_path):
    files = goal["files"] | {"test_hidden.py": goal["hidden_tests"]}

    done = run_tests(tmp_path, files, "--continue-on-collection-errors", "test_hidden.py")

    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout


def test_the_reference_solution_passes_all_tests(goal, tmp_path):
    files = goal["files"] | goal["solution"] | {"test_hidden.py": goal["hidden_tests"]}

    done = run_tests(tmp_path, files)

    assert done.returncode == pytest.ExitCode.OK, done.stdout


# The eval itself


@pytest.fixture
def evaluated(tasuki):
    """Yield a machine whose home is the one that the eval makes, to see and end its processes."""
    require_program("bwrap")
    machine = Machine(tasuki.folder / "evaluated")
    machine.home = tasuki.folder / "results/home"
    yield machine
    machine.shut_down()


def start_eval(tasuki, *args):
    folders = ["--results", tasuki.folder / "results", "--roles", tasuki.home / "agents"]
    argv = [sys.executable, ROOT / "evals/run.py", *folders, *args]
    return subprocess.Popen(argv, env=tasuki.env, stdout=subprocess.PIPE, encoding="utf-8")


def run_eval(tasuki, *args, status=0):
    with start_eval(tasuki, *args) as process:
        output, _ = process.communicate()
    assert process.returncode == status, output
    return output


def results(tasuki, *keys):
    lines = (tasuki.folder / "results/results.jsonl").read_text().splitlines()
    return [tuple(json.loads(line)[key] for key in keys) for line in lines]


def test_a_commit_whose_own_checks_fail_is_an_error(tasuki, project, evaluated):
    only_in_worktree = "import os\ndef test_place(): assert os.path.exists('.git')"
    tasuki.role("implementer", f'echo "{only_in_worktree}" > test_place.py; {FIX}')

    output = run_eval(tasuki, "average", "--mode", "orchestrate", status=1)

    assert "average.orchestrate WAS COMMITTED, BUT ITS OWN CHECKS FAIL" in output


def test_the_time_limit_stops_a_goal(tasuki, evaluated):
    tasuki.role("bare", "sleep 600")

    run_eval(tasuki, "average", "--mode", "bare", "--minutes", "0.02")

    assert results(tasuki, "verdict", "reason") == [("stopped", "time_limit")]
    assert not evaluated.processes()


def test_ctrl_c_leaves_no_process_and_no_result(tasuki, evaluated):
    tasuki.role("bare", "sleep 600")

    with start_eval(tasuki, "average", "--mode", "bare") as process:
        wait_until(lambda: evaluated.processes_named("sleep"))
        process.send_signal(signal.SIGINT)
        process.communicate()

    assert process.returncode == 130
    assert not evaluated.processes()
    assert not (tasuki.folder / "results/results.jsonl").exists()


def test_it_does_not_start_if_an_agent_could_read_the_hidden_tests(tasuki, evaluated, capfd):
    tasuki.role("bare", FIX)
    write(tasuki.home, {"config.toml": f'[sandbox]\nread = ["{ROOT}/evals"]\n'})

    run_eval(tasuki, "average", "--mode", "bare", status=2)

    assert "An agent could read the hidden tests" in capfd.readouterr().err
