"""The figures of the Spend page count each thing on its own day."""

from tasuki.board.read.stats import get_daily_stats
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.tasks.retry import retry_task
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome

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
