"""What the migration makes of the data on a board of format 1, in both databases."""

from contextlib import closing
from pathlib import Path

import pytest

from tasuki.board import Board
from tasuki.board.memory import find_notes
from tasuki.board.read.stats import get_daily_stats
from tasuki.board.tasks.retry import retry_task
from tasuki.domain.tasks import Hold
from tasuki.host.folders import BoardFolder
from tasuki.store import schema, tables
from tasuki.store.database import Mode
from tasuki.store.sqlite import Sqlite

FIRST_FORMAT = (Path(__file__).parents[1] / "formats/1.sql").read_text("utf-8")


@pytest.fixture
def upgraded(tasuki, database, monkeypatch):
    """`upgraded(sql)` changes the board of format 1 with that SQL, and opens it with this Tasuki."""
    folder, boards = BoardFolder(tasuki.home, "default", database), []

    def upgraded(sql):
        with (
            closing(Sqlite(tasuki.folder / "old.db", create=True)) as old,
            monkeypatch.context() as patch,
        ):
            old.rows(f"PRAGMA foreign_keys=OFF; {FIRST_FORMAT} {sql}")
            patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
            patch.setattr(
                tables,
                "TABLES",
                {name: by for name, by in tables.TABLES.items() if old.has_table(name)},
            )
            with (
                Board(folder) as board,
                board.transaction(Mode.WRITE) as tx,
                old.transaction(Mode.READ),
            ):
                tables.copy(old, tx.db)
        boards.append(Board(folder))
        return boards[-1]

    yield upgraded
    for board in boards:
        board.close()


def test_a_note_gets_the_repository_of_the_task_that_wrote_it(upgraded):
    board = upgraded("""
        UPDATE workspaces SET kind = 'worktree', repo = '/client' WHERE id = 1;
        UPDATE workspaces SET kind = 'dir', path = '/vault' WHERE id = 2;
        INSERT INTO notes (id, profile, tenant, task, written_at, text) VALUES
            (1, 'p', '', 1, 5, 'in a repository'), (2, 'p', '', 2, 4, 'in a folder'),
            (3, 'p', '', 3, 3, 'in scratch'), (4, 'p', '', NULL, 2, 'corrected'),
            (5, 'p', '', NULL, 1, 'by a person');
        INSERT INTO events (task, kind, at, data) VALUES (1, 'remembered', 1, '{"note":4}');
    """)
    assert [(note.text, note.repo, note.shared) for note in find_notes(board, "p", None)] == [
        ("in a repository", "/client", False),
        ("in a folder", "/vault", False),
        ("in scratch", "", False),
        ("corrected", "/client", False),
        ("by a person", "", True),
    ]


def test_tenants_that_differ_only_by_spaces_become_one_and_keep_their_tasks(upgraded):
    board = upgraded("""
        UPDATE tasks SET tenant = 'acme ', key = 'survey' WHERE id = 1;
        UPDATE runs SET tenant = 'acme ' WHERE task = 1;
        UPDATE tasks SET tenant = 'acme', key = 'survey' WHERE id = 2;
        UPDATE tasks SET tenant = '\u3000acme', key = 'other' WHERE id = 3;
        INSERT INTO notes (profile, tenant, written_at, text) VALUES ('p', ' acme', 1, 'A fact.');
    """)
    assert [(board.task(task).tenant, board.task(task).key) for task in (1, 2, 3)] == [
        ("acme", "survey #1"),
        ("acme", "survey"),
        ("acme", "other"),
    ]
    assert [note.text for note in find_notes(board, "p", "acme")] == ["A fact."]


def test_past_days_keep_their_spend_and_their_count_of_done_tasks(upgraded, monkeypatch):
    board = upgraded("""
        UPDATE runs SET cost_usd = 1.5 WHERE task = 1;
        UPDATE tasks SET status = 'ready', ended_at = NULL WHERE id = 1;
    """)
    then = board.task(1).created_at
    monkeypatch.setattr(board._db, "now", lambda: then)
    [day] = get_daily_stats(board, 1)["days"]
    assert (day["cost_usd"], day["done"]) == (1.5, 1)


def test_a_workflow_that_was_on_hold_starts_when_it_is_retried(upgraded):
    board = upgraded(
        """UPDATE tasks SET status = 'todo', held = 1, ended_at = NULL WHERE id IN (4, 5);
           UPDATE links SET state = 'open' WHERE dependency = 5;
           DELETE FROM questions WHERE task = 4;"""
    )

    retry_task(board, 4)

    assert [board.task(step).status for step in (5, 6)] == ["ready", "todo"]
    assert board.task(6).hold is Hold.MANUAL_STEP
