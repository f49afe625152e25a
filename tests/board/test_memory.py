"""A run changes only the notes that belong to it."""

import pytest

from tasuki.board.memory import add_note, add_note_from_run, find_notes, notes_for
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord


def run_in(board, repo, **config):
    workspace = WorkspaceRecord(WorkspaceKind.DIR, path=repo)
    task = add_task(
        board,
        NewTask(
            "t", "", TaskConfig(**config), Profile("clerk", runner="claude"), workspace=workspace
        ),
    )
    return claim_task(board, "clerk", task)


def test_a_run_can_change_neither_a_shared_note_nor_one_of_another_repository(board):
    theirs = add_note_from_run(board, run_in(board, "/first").id, "Private.")
    shared = add_note(board, "clerk", None, "For all.")
    run = run_in(board, "/second")

    with pytest.raises(NotFound):
        add_note_from_run(board, run.id, "Taken.", theirs.id)
    with pytest.raises(Refused, match="only a person"):
        add_note_from_run(board, run.id, "A fact of the second.", shared.id)
    own = add_note_from_run(board, run.id, "Private.")

    assert notes_for(board, run.task) == [own, shared]
    assert find_notes(board, "clerk", None) == [own, shared, theirs]


def test_a_schedule_with_a_new_folder_each_day_keeps_its_notes(board):
    monday = run_in(board, "/reports/monday", series="1/")
    note = add_note_from_run(board, monday.id, "Be brief.")
    finish_run(board, monday.id, Ending(Outcome.COMPLETED, "Done."))
    assert notes_for(board, run_in(board, "/reports/tuesday", series="1/").task) == [note]
    assert notes_for(board, run_in(board, "/reports/other", series="2/").task) == []
