"""A task with `--check` is done only when its checks pass."""


def test_a_task_is_done_only_when_its_checks_pass_and_each_attempt_sees_the_last_output(tasuki):
    check = 'n=$(wc -l < tally); echo "only $n so far"; [ $n -ge 3 ]'
    task = tasuki.add(
        "Keep going",
        "--run",
        "echo x >> tally; cat",
        "--check",
        "true",
        "--check",
        check,
        "--attempts",
        5,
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
    assert (
        "Runs: 1 failed. 0 runs under way. 1 question" in tasuki("dispatch", "--until-idle").stdout
    )
    assert "not installed" in tasuki.show(task)["question"]["text"]


def test_a_check_cannot_write_to_the_board(tasuki):
    task = tasuki.add("t", "--run", "true", "--check", "tasuki comment 1 sneaky", "--attempts", 1)
    assert "cannot use the board" in tasuki.refused("wait", task)
    assert tasuki.show(task)["comments"] == []


def test_a_check_that_is_killed_runs_again_without_the_agent(tasuki):
    task = tasuki.add("t", "--run", "true", "--check", "[ -e once ] || { touch once; kill -9 $$; }")
    tasuki("wait", task)
    assert tasuki.outcomes(task) == ["completed"]
