"""What the migration makes of the data on a board of format 1, in both databases."""

from contextlib import closing
from pathlib import Path

import pytest

from tasuki.board import Board
from tasuki.host.folders import BoardFolder
from tasuki.store import schema, tables
from tasuki.store.database import Mode
from tasuki.store.sqlite import Sqlite

FIRST_FORMAT = (Path(__file__).parent / "formats/1.sql").read_text("utf-8")


@pytest.fixture
def upgraded(tasuki, database, monkeypatch):
    """`upgraded(sql)` changes the board of format 1 with that SQL, and opens it with this Tasuki."""
    folder, boards = BoardFolder(tasuki.home, "default", database), []

    def upgraded(sql):
        with closing(Sqlite(tasuki.folder / "old.db", create=True)) as old, monkeypatch.context() as patch:
            old.rows(f"PRAGMA foreign_keys=OFF; {FIRST_FORMAT} {sql}")
            patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
            patch.setattr(tables, "TABLES", {name: by for name, by in tables.TABLES.items() if old.has_table(name)})
            with Board(folder) as board, board.transaction(Mode.WRITE) as tx, old.transaction(Mode.READ):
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
    assert [(note.text, note.repo, note.shared) for note in board.recall("p", None)] == [
        ("in a repository", "/client", False),
        ("in a folder", "/vault", False),
        ("in scratch", "", False),
        ("corrected", "/client", False),
        ("by a person", "", True),
    ]
