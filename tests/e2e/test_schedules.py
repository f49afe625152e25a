"""Cron: the times, and exactly one task for each slot."""

import shutil

import pytest
from support.boards import HOUR, fire_due_schedules
from support.files import write
from support.waiting import wait_until

from tasuki.board.read.due_schedules import due_schedules
from tasuki.domain.times import iso
from tasuki.schedules import service
from tasuki.schedules.transactions import pause_schedule
from tasuki.store.database import Mode


@pytest.mark.smoke
def test_the_zone_is_stored_and_the_preview_uses_it(tasuki):
    tasuki("schedule", "add", "朝", "０ ７ * * MON-FRI", "--run", "true", env={"TZ": "Asia/Tokyo"})
    times = tasuki.json(
        "schedule", "next", "朝", "--from", "2027-01-08 07:00", "--count", 2, env={"TZ": "UTC"}
    )
    assert times == ["2027-01-10T22:00:00.000Z", "2027-01-11T22:00:00.000Z"]
    assert [(found["name"], found["tz"]) for found in tasuki.json("schedule", "list")] == [
        ("朝", "Asia/Tokyo")
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["b", "0 25 * * *"], "bad hour"),
        (["b", "0 0 30 2 *"], "not a cron expression"),
        (["b", "@daily", "--tz", "Asia/Tokio"], "Did you mean 'asia/tokyo'"),
        (["b", "@daily", "--to", "planer"], "Did you mean 'planner'"),
        (["b", "@daily", "--workflow", "reserch"], "Did you mean 'research'"),
        (["A", "@daily"], "already a schedule"),
    ],
)
def test_a_mistake_is_refused_when_it_is_added(tasuki, arguments, said):
    tasuki("schedule", "add", "a", "@daily")
    assert said in tasuki.refused("schedule", "add", *arguments)
    assert len(tasuki.json("schedule")) == 1


def test_missed_slots_fold_into_one_and_a_slot_fires_once_whoever_saw_it(tasuki, board, clock):
    tasuki("schedule", "add", "s", "@hourly", "--run", "echo $TASUKI_DATE {date}", "--tz", "UTC")
    assert fire_due_schedules(board) == []
    clock(50 * HOUR)
    [seen] = due_schedules(board)

    assert [service.fire(board, *seen), service.fire(board, *seen), fire_due_schedules(board)] == [
        [1],
        [],
        [],
    ]

    assert iso(seen[1])[:13] == iso(board.now())[:13]
    assert tasuki.json("wait", 1)["runs"][0]["summary"].split() == [iso(board.now())[:10]] * 2


def test_a_slot_is_skipped_only_while_the_last_is_queued_or_running(tasuki, board, clock):
    tasuki("schedule", "add", "s", "@hourly", "--run", "cat; test -e ~/mended")
    clock(HOUR + 5)
    assert fire_due_schedules(board) == [1]
    clock(HOUR)
    assert fire_due_schedules(board) == []
    assert tasuki.json("schedule")[0]["skipped_at"]
    tasuki("wait", 1, status=1)
    clock(HOUR)
    assert fire_due_schedules(board) == [2], "one that waits for a person holds up nothing"

    write(tasuki.folder, {"home/mended": ""})
    tasuki("retry", 1)
    tasuki.dispatch_until_idle()
    first, second = (tasuki.show(task)["runs"][-1] for task in (1, 2))
    assert first["ended_at"] <= second["started_at"]
    clock(HOUR)
    assert "## Handoff from #2" in tasuki("context", *fire_due_schedules(board)).stdout


@pytest.mark.smoke
def test_a_pause_is_not_made_up_for(tasuki, board, clock):
    tasuki("schedule", "add", "s", "@hourly", "--run", "true")
    assert tasuki.json("schedule", "pause", "s")["paused"]
    clock(5 * HOUR)
    pause_schedule(board, "s", paused=False)
    assert fire_due_schedules(board) == []
    tasuki("schedule", "remove", "s")
    clock(5 * HOUR)
    assert fire_due_schedules(board) == []


def test_a_schedule_that_cannot_start_says_so_once_and_recovers(tasuki, board, clock):
    tasuki.role("clerk", "true")
    tasuki("schedule", "add", "s", "@hourly", "--to", "clerk")
    (tasuki.home / "agents/clerk.md").unlink()
    for _ in range(3):
        clock(HOUR + 5)
        fire_due_schedules(board)
    [asking] = tasuki.json("inbox")
    assert "Unknown profile 'clerk'" in asking["question"]["text"]
    tasuki("retry", asking["id"])
    tasuki.role("clerk", "true")
    clock(HOUR)
    assert tasuki.json("wait", *fire_due_schedules(board))["status"] == "done"
    assert tasuki.show(asking["id"])["status"] == "cancelled"


def test_each_new_trouble_is_reported_and_none_stops_the_dispatcher(tasuki, board, clock):
    write(tasuki.home, {"workflows/w.toml": '[steps.a]\nrun = "true"\n'})
    tasuki("schedule", "add", "s", "@hourly", "--workflow", "w", "--workspace", "dir:vault")
    write(tasuki.home, {"workflows/w.toml": '[steps.a]\nrun = "true"\n[steps.b]\nrun = " "\n'})
    assert "command is empty" in tasuki.refused(
        "schedule", "add", "t", "@hourly", "--workflow", "w"
    )
    for said in ("command is empty", "vault no longer exists"):
        clock(HOUR + 5)
        fire_due_schedules(board)
        [asking] = [task for task in tasuki.json("list") if task["status"] != "cancelled"]
        assert said in asking["question"]["text"]
        shutil.rmtree(tasuki.folder / "vault", ignore_errors=True)


def test_a_workflow_on_a_schedule_gets_the_date_and_the_last_ones_handoffs(tasuki, board, clock):
    write(
        tasuki.home,
        {"workflows/w.toml": '[steps.a]\nrun = "cat > ~/told; echo made by $TASUKI_TASK"\n'},
    )
    tasuki("schedule", "add", "s", "@daily", "--workflow", "w", "--tz", "UTC")
    for _ in range(2):
        clock(24 * HOUR + 5)
        tasuki("wait", *fire_due_schedules(board))
    told = (tasuki.folder / "home/told").read_text()
    assert f"scheduled for {iso(board.now())[:10]} 00:00" in told
    assert "made by 2" in told


def test_several_dispatchers_and_restarts_make_one_task_for_each_slot(tasuki, board):
    tasuki("schedule", "add", "s", "* * * * * *", "--run", "true")
    for made in (2, 4, 6):
        dispatchers = [tasuki.start("dispatch") for _ in range(3)]
        wait_until(lambda made=made: len(tasuki.json("list")) >= made)
        for dispatcher in dispatchers:
            dispatcher.kill()
    with board.transaction(Mode.READ) as tx:
        occurrences = tx.db.rows("SELECT slot, task FROM occurrences")
        assert (
            len({slot for slot, _ in occurrences})
            == len(occurrences)
            == tx.db.value("SELECT count(*) FROM tasks")
        )
