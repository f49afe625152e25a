"""What a person enters is stored as they meant it, or refused."""

from tasuki import Board
from tasuki.board.memory import add_note, correct_note, find_notes
from tasuki.board.read.cards import get_board_summary
from tasuki.board.read.serializers import show_task
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.tasks.bulk import find_matching
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.store.listings import Filter


def test_a_profile_replaces_a_shell_command_only_after_that_is_cleared(tasuki, board):
    task = add_task(board, NewTask("t", config=TaskConfig(command="make all")))
    finish_run(board, claim_task(board, "me", task).id, Ending(Outcome.COMPLETED, "Done."))
    assert "runs a shell command" in tasuki.refused("assign", task, "planner")
    assert "runs a shell command" in tasuki.refused("edit", task, "--title", "@planner t")
    assert show_task(board, task)["run"] == "make all"

    edited = tasuki.json("edit", task, "--clear", "run", "--title", "@planner t")
    assert (edited["run"], edited["assignee"]) == (None, "planner")
    assert tasuki.json("edit", task, "--clear", "run")["assignee"] == "planner"


def test_the_person_is_told_when_a_new_profile_cannot_use_the_model(tasuki):
    tasuki.profile("first", runner="claude"), tasuki.profile("second", runner="codex")
    task = tasuki.add("t", "--to", "first", "--model", "opus")
    assert "no longer has the model opus" in tasuki("assign", task, "second").stderr


def test_an_emptied_field_is_cleared_or_refused(board, gateway):
    def patch(**body):
        return gateway("PATCH", "/api/tasks/1", body)

    add_task(board, NewTask("t", "text", TaskConfig(command="true"), priority=5, start_at=2**42))
    cancel_task(board, 1)
    task = patch(title="new", priority=None, body=None, run=None, at=None).json
    assert [task[name] for name in ("priority", "body", "run", "start_at")] == [0, "", None, None]
    for wrong in (
        {"title": None},
        {"to": None},
        {"to": ""},
        {"at": ""},
        {"to": "planner", "run": "true"},
    ):
        assert patch(priority=7, **wrong).status in (400, 404), wrong
    assert board.task(1).priority == 0


def test_an_edit_does_not_overwrite_one_that_its_author_has_not_seen(board, gateway):
    add_task(board, NewTask("t"))
    note = add_note(board, "planner", None, "First.")
    seen = get_board_summary(board).event
    [read] = gateway("GET", "/api/profiles/planner/notes").json
    edit_task(board, 1, body="Newer.")
    correct_note(board, "planner", None, note.id, "Newer.")

    assert gateway("PATCH", "/api/tasks/1", {"body": "Older.", "seen": seen}).status == 409
    assert (
        gateway("PATCH", "/api/tasks/1", {"title": "other", "seen": seen}).json["body"] == "Newer."
    )
    assert (
        gateway(
            "PUT", "/api/profiles/planner/notes/1", {"text": "Older.", "seen": read["written_at"]}
        ).status
        == 409
    )
    assert [note.text for note in find_notes(board, "planner", None)] == ["Newer."]


def test_spaces_around_a_tenants_name_make_no_second_tenant(tasuki, board, gateway, monkeypatch):
    for name, value in tasuki.env.items():
        monkeypatch.setenv(name, value)
    first = tasuki.add("cli", "--tenant", "acme ", "--key", "k")
    assert (
        gateway("POST", "/api/tasks", {"title": "same", "tenant": "\u3000acme", "key": "k"}).json[
            "id"
        ]
        == first
    )
    tasuki("import", "-", stdin='{"title": "imported", "tenant": " acme"}')
    with Board() as python:
        python.add("python", tenant="acme\u00a0")
        assert [task["tenant"] for task in python.list(tenant=" acme ")] == ["acme"] * 3
    assert len(gateway("GET", "/api/tasks?tenant=acme%20").json) == 3

    assert add_note(board, "planner", "acme ", "A fact.").tenant == "acme"
    assert len(find_notes(board, "planner", " acme")) == 1
    add_task(board, NewTask("for no tenant"))
    assert find_matching(board, Filter(tenant=" ")) == []
