"""What the board costs does not grow with its history. Counted in SQLite's plans and instructions, never in time."""

import re
from contextlib import contextmanager

import pytest

from tasuki.board.budgets import budget_left
from tasuki.board.comments import add_comment
from tasuki.board.memory import recent_work
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.cards import get_board_summary, get_card, list_lanes
from tasuki.board.read.due_schedules import due_schedules
from tasuki.board.read.records import get_timeline, get_transcript, list_live_runs
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.serializers import list_events, list_inbox, list_tasks, show_task
from tasuki.board.read.waiting import is_at_rest
from tasuki.board.read.workspaces import code_sources
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import begin_run, new_token, renew_lease
from tasuki.board.runs.outlook import get_outlook
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.runs import Ending, Entry, Speaker, Usage
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import TaskConfig
from tasuki.notifications.subscriptions import list_subscriptions
from tasuki.store.listings import Filter

pytestmark = pytest.mark.sqlite

# A row for each state, host, runner or address, however many tasks there are.
SMALL = {"board", "cursors", "hosts", "pauses", "tallies", "turns", "variables"}
COMMAND = TaskConfig(command="true")


def hot(board):
    """What a command, the dispatcher, a worker and the page ask for all day long."""
    first = add_task(board, NewTask("first", config=COMMAND, priority=1, key=new_token()))
    second = add_task(board, NewTask("second", config=COMMAND, priority=1, after=(first,)))
    for task in (first, second):
        run = claim_next(board, new_token(), 4).id
        begin_run(board, run, 1)
        for look in (resolve_task, get_briefing_data, recent_work, budget_left, code_sources):
            look(board, task)
        record_progress(
            board, run, Progress([Entry(Speaker.AGENT, "Reading.")], usage=Usage(1, 0.001))
        )
        add_comment(board, task, "Go on.")
        renew_lease(board, run)
        get_transcript(board, run)
        for look in (check_leases, list_live_runs, due_schedules, get_outlook, list_subscriptions):
            look(board)
        finish_run(board, run, Ending(Outcome.COMPLETED, "Done."))
        assert board.task(task).status is Status.DONE
        for look in (show_task, get_card, list_events, get_timeline, is_at_rest):
            look(board, task)
    list_events(board, None, get_board_summary(board).event)
    list_inbox(board, 20)
    list_tasks(board, Filter(), 5)
    list_tasks(board, Filter((Status.DONE,)), 5)
    list_lanes(board, Filter(steps=False), None, 5)


def age(board, rounds):
    """Adds tasks that are done, ready, and waiting."""
    for _ in range(rounds):
        add_task(board, NewTask("done", config=COMMAND, priority=1))
        finish_run(board, claim_next(board, new_token(), 4).id, Ending(Outcome.COMPLETED, "Done."))
        add_task(
            board,
            NewTask(
                "waiting",
                config=COMMAND,
                after=(add_task(board, NewTask("ready", config=COMMAND)),),
            ),
        )


@contextmanager
def tracing(board):
    statements, connection = {}, board._db._connection
    connection.exec_trace = lambda _, sql, values: not statements.update({sql: values})
    yield statements
    connection.exec_trace = None


def test_every_hot_query_is_on_an_index(board):
    age(board, 3)
    with tracing(board) as statements:
        hot(board)
    schema = board._db.rows("SELECT name, type, sql FROM sqlite_schema")
    large = {name for name, kind, _ in schema if kind == "table"} - SMALL
    assert len(statements) > 50
    for sql, values in statements.items():
        # The plan of an INSERT also lists checks of foreign keys that are never run.
        if re.match(r"\s*(SELECT|WITH|UPDATE|DELETE)", sql):
            aliases = {
                alias
                for table, alias in re.findall(r"(?:FROM|JOIN) (\w+) (?:AS )?(\w+)", sql)
                if table in large
            }
            for *_, step in board._db.rows(f"EXPLAIN QUERY PLAN {sql}", *values or ()):
                scanned = re.fullmatch(r"SCAN (\w+)", step) or (
                    " = ?" in sql and re.fullmatch(r"SEARCH (\w+) .* \(rowid[<>]\?\)", step)
                )
                assert "AUTOMATIC" not in step, sql
                assert not (scanned and scanned[1] in large | aliases), sql


def test_the_hot_queries_do_no_more_work_on_a_board_twenty_times_as_large(board):
    def instructions():
        counted = []
        board._db._connection.set_progress_handler(lambda: bool(counted.append(1)), 1)
        hot(board)
        board._db._connection.set_progress_handler(None)
        return len(counted)

    age(board, 20)
    hot(board)
    young = instructions()
    age(board, 380)
    assert instructions() - young < 380  # less than one for each task in any state
