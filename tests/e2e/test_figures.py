"""The figures of the Spend and Schedules pages."""

from support.files import write

from tasuki.board.read.serializers import get_outlines
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.schedules import service
from tasuki.schedules.transactions import list_schedules

DONE = Ending(Outcome.COMPLETED, "Done.")


def test_a_schedule_shows_the_row_of_its_fleet_that_failed(tasuki, board, gateway):
    write(tasuki.folder, {"rows.csv": "name\nbad\ngood\nfine\n"})
    tasuki(
        "schedule",
        "add",
        "s",
        "@yearly",
        "For {name}",
        "--each",
        "rows.csv",
        "--run",
        "test {name} != bad",
    )
    for task in service.fire_now(board, "s"):
        tasuki("wait", task, status=None)

    [listed] = gateway("GET", "/api/schedules").json
    assert (listed["latest"], listed["latest_counts"]) == (1, {"blocked": 1, "done": 2})
    assert "#1 blocked (1 blocked, 2 done)" in tasuki("schedule", "list").stdout
    assert b'href="/tasks/1"><i class="dot blocked"' in gateway("GET", "/schedules").data


def test_a_schedule_shows_a_row_that_could_not_start_for_as_long_as_that_lasts(
    tasuki, board, clock
):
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
