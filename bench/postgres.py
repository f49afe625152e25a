"""Transactions a second on one board on PostgreSQL, and what a working agent asks of it."""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tasuki.board import Board
from tasuki.board.budgets import budget_left
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.progress import Progress, append_transcript, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.runs import Ending, Entry, Speaker, Usage
from tasuki.domain.states import Outcome
from tasuki.host.folders import BoardFolder

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.postgres import Postgres

SECONDS, WRITERS = 5, 4


def whole_task(board, _):
    finish_run(
        board, claim_task(board, "p", add_task(board, NewTask("t"))).id, Ending(Outcome.COMPLETED)
    )
    return 3


KINDS = {
    "add, claim and complete (one at a time)": whole_task,
    "spending (one at a time)": lambda board, run: len(
        record_progress(board, run, Progress([LINE], usage=Usage(1, time.time() % 1)))
    ),
    "transcripts (side by side)": lambda board, run: len(
        append_transcript(board, run, Progress([LINE]))
    ),
    "a worker's look at its run and budget": lambda board, run: bool(
        budget_left(board, board.run(run).task)
    ),
}
LINE = Entry(Speaker.AGENT, "x" * 200)


def rate(folder, kind):
    with Board(folder) as board:
        run, done = claim_task(board, "p", add_task(board, NewTask("t"))).id, 0
        began = time.monotonic()
        while time.monotonic() < began + SECONDS:
            done += KINDS[kind](board, run)
        return done / (time.monotonic() - began)


if __name__ == "__main__":
    with (
        Postgres() as server,
        tempfile.TemporaryDirectory() as home,
        ProcessPoolExecutor(WRITERS) as pool,
    ):
        folder = BoardFolder(Path(home), "default", server.new_database())
        for kind in KINDS:
            print(
                f"{kind}: {sum(pool.map(rate, [folder] * WRITERS, [kind] * WRITERS)):,.0f} a second"
            )
