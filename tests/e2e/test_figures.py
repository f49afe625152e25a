"""The figures of the Spend and Schedules pages."""

from support.files import write

from tasuki.board.read.serializers import get_outlines
from tasuki.board.read.stats import get_daily_stats
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.tasks.retry import retry_task
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome
from tasuki.schedules import service
from tasuki.schedules.transactions import list_schedules

DAY = 86400
DONE = Ending(Outcome.COMPLETED, "Done.")


def test_money_counts_on_the_day_that_it_was_spent(board, clock):
    run = claim_task(board, "builder", add_task(board, NewTask("t")))
    record_progress(board, run.id, Progress(usage=Usage(10, 2.0)))
    clock(DAY)
    record_progress(board, run.id, Progress(usage=Usage(20, 7.5)))

    both, today = get_daily_stats(board, 2), get_daily_stats(board, 1)
    assert [day["cost_usd"] for day in both["days"]] == [2.0, 5.5]
    assert (both["today"]["cost_usd"], both["cost_usd"], both["runs"]) == (5.5, 7.5, 1)
    assert (today["cost_usd"], today["profiles"][0]["cost_usd"], today["runs"]) == (5.5, 5.5, 0)


def test_running_a_task_again_leaves_a_past_days_count(board, clock):
    def done_by_day():
        return [day["done"] for day in get_daily_stats(board, 2)["days"]]

    task = add_task(board, NewTask("t"))
    finish_run(board, claim_task(board, "builder", task).id, DONE)
    clock(DAY)
    retry_task(board, task)
    assert done_by_day() == [1, 0]
    finish_run(board, claim_task(board, "builder", task).id, DONE)
    assert done_by_day() == [1, 1]


def test_a_schedule_shows_the_row_of_its_fleet_that_failed(tasuki, board, gateway):
    write(tasuki.folder, {"rows.csv": "name\nbad\ngood\nfine\n"})
    tasuki("schedule", "add", "s", "@yearly", "For {name}", "--each", "rows.csv", "--run", "test {name} != bad")
    for task in service.fire_now(board, "s"):
        tasuki("wait", task, status=None)

    [listed] = gateway("GET", "/api/schedules").json
    assert (listed["latest"], listed["latest_counts"]) == (1, {"blocked": 1, "done": 2})
    assert "#1 blocked (1 blocked, 2 done)" in tasuki("schedule", "list").stdout
    assert b'href="/tasks/1"><i class="dot blocked"' in gateway("GET", "/schedules").data


def test_a_schedule_shows_a_row_that_could_not_start_for_as_long_as_that_lasts(tasuki, board, clock):
    def fire():
        clock(60)
        for task in get_outlines(board, service.fire_now(board, "s")):
            if task["status"] == "ready":
                finish_run(board, claim_task(board, "me", task["id"]).id, DONE)
        [(_, latest)] = list_schedules(board)
        return latest.counts

    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n"})
    tasuki("schedule", "add", "s", "@yearly", "For {name}", "--each", "rows.csv")
    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n,x\n"})
    assert fire() == fire() == {"blocked": 1, "done": 1}
    write(tasuki.folder, {"rows.csv": "name,note\ngood,x\n"})
    assert fire() == {"done": 1}
