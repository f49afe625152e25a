"""A full database refuses a write and keeps its data."""

import pytest

from tasuki.board.read.stats import get_stats
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import StorageError

pytestmark = pytest.mark.sqlite


def test_a_full_database_refuses_the_write_and_keeps_the_rest(board):
    add_task(board, NewTask("kept"))
    board._db.rows(f"PRAGMA max_page_count = {board._db.value('PRAGMA page_count')}")
    with pytest.raises(StorageError, match="disk is full"):
        add_task(board, NewTask("lost", body="x" * 500_000))
    assert get_stats(board)["tasks"] == {"ready": 1}
