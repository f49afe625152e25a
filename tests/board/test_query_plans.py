"""What the board costs does not grow with its history. Counted in SQLite's plans and instructions, never in time."""

import re
from contextlib import contextmanager

import pytest

from tasuki.board.runs import Progress, new_token
from tasuki.domain.runs import Ending, Entry, Speaker, Usage
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Draft, Orders
from tasuki.store.listings import Filter

pytestmark = pytest.mark.sqlite

# A row for each state, host, runner or address, however many tasks there are.
SMALL = {"board", "cursors", "hosts", "pauses", "tallies", "turns", "variables"}
COMMAND = Orders(command="true")


def hot(board):
    """What a command, the dispatcher, a worker and the page ask for all day long."""
    first = board.add(Draft("first", orders=COMMAND, priority=1, key=new_token()))
    second = board.add(Draft("second", orders=COMMAND, priority=1, after=(first,)))
    for task in (first, second):
        run = board.claim_next(new_token(), 4).id
        board.begin(run, 1)
        for look in (board.job, board.dossier, board.recent_work, board.budget_left, board.code_sources):
            look(task)
        board.record(run, Progress([Entry(Speaker.AGENT, "Reading.")], usage=Usage(1, 0.001)))
        board.comment(task, "Go on.")
        board.renew(run)
        board.transcript(run)
        for look in (board.check_leases, board.live_runs, board.due_schedules, board.outlook, board.subscriptions):
            look()
        board.end(run, Ending(Outcome.COMPLETED, "Done."))
        assert board.task(task).status is Status.DONE
        for look in (board.show, board.card, board.events, board.timeline, board.is_at_rest):
            look(task)
    board.events(None, board.pulse().event)
    board.inbox(20)
    board.listing(Filter(), 5)
    board.listing(Filter((Status.DONE,)), 5)
    board.lanes(Filter(steps=False), None, 5)


def age(board, rounds):
    """Adds tasks that are done, ready, and waiting."""
    for _ in range(rounds):
        board.add(Draft("done", orders=COMMAND, priority=1))
        board.end(board.claim_next(new_token(), 4).id, Ending(Outcome.COMPLETED, "Done."))
        board.add(Draft("waiting", orders=COMMAND, after=(board.add(Draft("ready", orders=COMMAND)),)))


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
                alias for table, alias in re.findall(r"(?:FROM|JOIN) (\w+) (?:AS )?(\w+)", sql) if table in large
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
