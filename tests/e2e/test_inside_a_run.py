"""What a run may and may not do to the board."""

import json

import pytest


def run(tasuki, script, *options):
    task = tasuki.add("mine", "--run", script, *options)
    tasuki.dispatch_until_idle()
    return tasuki.show(task)


@pytest.mark.parametrize(
    "attempt",
    [
        "complete 1 --summary stolen",
        "block 1 stolen",
        "answer 1 retry",
        "start 1 commit",
        "cancel 1",
        "edit 1 --run 'rm -r ~'",
        "add more --run 'rm -r ~'",
        "add more --check 'rm -r ~'",
        "add more --workspace dir:/",
        "--board other add more --run 'rm -r ~'",
        "attach 2 /etc/passwd",
        "request-changes 'of whom?'",
        "dispatch --once",
        "trust",
    ],
)
def test_a_run_is_refused(tasuki, attempt):
    other = tasuki.add("not mine")
    task = run(tasuki, f"tasuki {attempt}")
    assert "status 1" in task["runs"][0]["error"]
    assert "Error: " in task["runs"][0]["error"]
    assert (tasuki.show(other)["status"], len(tasuki.json("list"))) == ("ready", 2)


def test_every_write_names_its_run_and_there_is_one_verdict(tasuki):
    script = """echo data > out.csv; tasuki attach $TASUKI_TASK out.csv; tasuki comment $TASUKI_TASK hello
        tasuki add follow-up --after $TASUKI_TASK; tasuki complete --summary first; tasuki complete --summary second"""
    task = run(tasuki, script, "--tenant", "acme")

    assert (
        task["runs"][0]["summary"],
        task["comments"][0]["run"],
        task["attachments"][0]["run"],
    ) == ("first", 1, 1)
    assert tasuki("show", 1, "--attachment", "out.csv").stdout == "data\n"
    follow_up = tasuki.show(2)
    assert (follow_up["part_of"], follow_up["tenant"], follow_up["status"]) == (1, "acme", "ready")
    assert "out.csv" in tasuki("context", 2).stdout


def test_a_run_that_has_ended_cannot_write(tasuki):
    saved = run(tasuki, "env | grep ^TASUKI_")["runs"][0]["report"]
    env = dict(line.split("=", 1) for line in saved.splitlines())
    assert "Run 1 has ended" in tasuki.refused("comment", 1, "late", env=env)


def test_a_run_sees_only_its_own_tenant(tasuki):
    tasuki.add("theirs", "--tenant", "other")
    report = run(tasuki, "tasuki list; tasuki show 1; true", "--tenant", "acme")["runs"][0][
        "report"
    ]
    assert "mine" in report
    assert "theirs" not in report


def test_a_tools_reply_has_a_budget(tasuki):
    tasuki("add", "huge", "--body-file", "-", stdin="語" * 300_000)
    report = run(tasuki, "tasuki show 1 --json")["runs"][0]["report"]
    assert len(report.encode()) < 32_000
    assert "cut" in json.loads(report)["body"]


def test_a_project_may_test_with_a_home_of_its_own(tasuki):
    assert run(tasuki, "TASUKI_HOME=$PWD/own tasuki add inner --run true")["status"] == "done"
    assert len(tasuki.json("list")) == 1


def test_delegating_holds_no_slot_and_resumes_with_the_handoffs_and_the_code(tasuki):
    tasuki.repo()
    tasuki.role("helper", "cat draft > part-$TASUKI_TASK; echo helper $TASUKI_TASK is done")
    script = """if [ -e draft ]; then cat - part-*
        else echo unsaved > draft; tasuki delegate --summary split --task helper a --task helper b; fi"""
    task = tasuki.add("Lead", "--run", script, "--repo", ".")

    tasuki.dispatch_until_idle("--jobs", 1)

    delegated, completed = tasuki.show(task)["runs"]
    assert (delegated["outcome"], completed["outcome"]) == ("delegated", "completed")
    assert "helper 2 is done" in completed["report"]
    assert "helper 3 is done" in completed["report"]
    assert completed["report"].endswith("unsaved\nunsaved")
    assert "3 files changed" in tasuki("diff", task, "--stat").stdout
