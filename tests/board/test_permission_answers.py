"""Where Tasuki still asks, one answer can cover many commands and many tasks."""

import pytest
from support.boards import own_hosts

from tasuki.board.permissions import denial_note, list_grants, request_permission
from tasuki.board.questions import answer_question
from tasuki.board.read.serializers import list_inbox
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.permissions import Permission
from tasuki.domain.profiles import Profile, Tool
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.runners.command_stems import stem_of

CODER = Profile("coder", runner="claude", source="coder.md")


def start(board, profile=CODER):
    add_task(board, NewTask("t", profile=profile))
    return claim_next(board, new_token(), 100, own_hosts(board))


def request(board, run, command):
    return request_permission(board, run.id, Permission(command, Tool.SHELL), stem_of(command))


def asking(board):
    return [task["id"] for task in list_inbox(board)]


@pytest.mark.parametrize(
    ("command", "stem"),
    [
        ("npm run build -- --watch 2>&1", "npm run"),
        ("make -j4 test", "make"),
        ("cargo build --release", "cargo build"),
        ("uv run pytest -q tests", "uv run pytest"),
        (".venv/bin/python3 -m pip install x", ".venv/bin/python3 -m pip install"),
        ("npx tsc --noEmit", "npx tsc"),
        ("./scripts/check.sh all", "./scripts/check.sh"),
    ],
)
def test_a_stem_is_the_program_with_its_subcommand(command, stem):
    assert stem_of(command) == stem


@pytest.mark.parametrize(
    "command",
    [
        *("npm run x; rm -rf y", "npm run x && y", "npm run x | sh", "npm run x &", "npm run x\ny"),
        *("npm run $(y)", "npm run `y`", "npm run x > f", "npm run <(y)", "A=1 npm run x"),
        *("sh -c x", "/bin/bash x", "python3.12 -c x", "node x", "env make", "sudo make", "rm x"),
        *("uv run python -c x", "uv run --with a b", "npx", "git -C x push", "n*m run", ""),
    ],
)
def test_a_line_that_could_do_anything_has_no_stem(command):
    assert stem_of(command) is None


def test_always_any_covers_other_arguments_and_the_tasks_that_wait_for_them(board):
    first, second, third = start(board), start(board), start(board)
    for run, command in [(first, "npm run a"), (second, "npm run b"), (third, "npm publish")]:
        assert request(board, run, command) is None
    answer_question(board, first.task, "always-any")

    assert asking(board) == [third.task]
    assert request(board, second, "npm run b") is True
    assert request(board, first, "npm run a; rm -rf y") is None
    assert list_inbox(board)[0]["question"]["choices"] == ["once", "always", "deny"]
    [grant] = list_grants(board, CODER.source)
    assert str(grant.permission.message) == "run: npm run *"


def test_always_serves_the_profiles_other_tasks_also_if_they_have_stopped(board):
    first, stopped, other_command = start(board), start(board), start(board)
    other_profile = start(board, Profile("other", runner="claude", source="other.md"))
    for run in (first, stopped, other_profile):
        request(board, run, "make deploy")
    request(board, other_command, "make clean")
    finish_run(board, stopped.id, Ending(Outcome.BLOCKED, unanswered=True))

    answer_question(board, first.task, "always")
    assert asking(board) == [other_command.task, other_profile.task]
    assert board.task(stopped.task).status == "ready"


def test_a_denial_keeps_its_note_for_the_agent(board):
    run = start(board)
    request(board, run, "make deploy")
    answer_question(board, run.task, "deny", "Use the staging target.")
    assert request(board, run, "make deploy") is False
    assert denial_note(board, run.task, Permission("make deploy", Tool.SHELL)) == (
        "Use the staging target."
    )
    assert denial_note(board, run.task, Permission("make clean", Tool.SHELL)) == ""
