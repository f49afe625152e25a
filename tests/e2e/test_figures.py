"""The figures of the Spend and Schedules pages."""

from support.files import write

from tasuki.board.runs import Progress
from tasuki.desk import schedules
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Draft

DAY = 86400
DONE = Ending(Outcome.COMPLETED, "Done.")


def test_money_counts_on_the_day_that_it_was_spent(board, clock):
    run = board.claim("builder", board.add(Draft("t")))
    board.record(run.id, Progress(usage=Usage(10, 2.0)))
    clock(DAY)
    board.record(run.id, Progress(usage=Usage(20, 7.5)))

    both, today = board.stats_by_day(2), board.stats_by_day(1)
    assert [day["cost_usd"] for day in both["days"]] == [2.0, 5.5]
    assert (both["today"]["cost_usd"], both["cost_usd"], both["runs"]) == (5.5, 7.5, 1)
    assert (today["cost_usd"], today["profiles"][0]["cost_usd"], today["runs"]) == (5.5, 5.5, 0)


def test_running_a_task_again_leaves_a_past_days_count(board, clock):
    def done_by_day():
        return [day["done"] for day in board.stats_by_day(2)["days"]]

    task = board.add(Draft("t"))
    board.end(board.claim("builder", task).id, DONE)
    clock(DAY)
    board.retry(task)
    assert done_by_day() == [1, 0]
    board.end(board.claim("builder", task).id, DONE)
    assert done_by_day() == [1, 1]


def test_a_schedule_shows_the_row_of_its_fleet_that_failed(tasuki, board, gateway):
    write(tasuki.folder, {"rows.csv": "name\nbad\ngood\nfine\n"})
    tasuki("schedule", "add", "s", "@yearly", "For {name}", "--each", "rows.csv", "--run", "test {name} != bad")
    for task in schedules.fire_now(board, "s"):
        tasuki("wait", task, status=None)

    [listed] = gateway("GET", "/api/schedules").json
    assert (listed["latest"], listed["latest_counts"]) == (1, {"blocked": 1, "done": 2})
    assert "#1 blocked (1 blocked, 2 done)" in tasuki("schedule", "list").stdout
    assert b'href="/tasks/1"><i class="dot blocked"' in gateway("GET", "/schedules").data


def test_a_schedule_shows_a_row_that_could_not_start_for_as_long_as_that_lasts(tasuki, board, clock):
    def fire():
        clock(60)
        for task in board.outlines(schedules.fire_now(board, "s")):
            if task["status"] == "ready":
                board.end(board.claim("me", task["id"]).id, DONE)
        [(_, latest)] = board.all_schedules()
        return latest.counts

    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n"})
    tasuki("schedule", "add", "s", "@yearly", "For {name}", "--each", "rows.csv")
    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n,x\n"})
    assert fire() == fire() == {"blocked": 1, "done": 1}
    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n"})
    assert fire() == {"done": 1}
