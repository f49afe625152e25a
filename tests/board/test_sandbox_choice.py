"""Whether work runs in the sandbox is passed on, and no run can get its subtasks out."""

import pytest
from support.boards import own_hosts

from tasuki.board.questions import answer_question
from tasuki.board.read.agents_work import holds_agents_work, sandbox_choice
from tasuki.board.read.serializers import show_task
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.landings import queue_landing
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.board.tasks.subtasks import create_subtasks
from tasuki.board.tasks.triage import sharpen_idea
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.sandbox import SandboxKind
from tasuki.domain.states import Outcome
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Landing, TaskConfig
from tasuki.workflows.definition import parse_workflow

AGENT = Profile("agent", runner="claude")
OUTSIDER = Profile("outsider", runner="claude", sandbox=False)
SCRIPT = Profile("script", runner="command", command="x", sandbox=False)


def claim(board):
    return claim_next(board, new_token(), 100, own_hosts(board))


def add_workflow(board, steps, sandbox):
    root = NewTask("t", config=TaskConfig(sandbox=sandbox))
    return add_task(board, as_workflow(root, parse_workflow("w", {"steps": steps}), {"a": AGENT}))


def test_a_workflows_choice_reaches_the_steps_that_have_none(board):
    root = add_workflow(board, {"a": {"run": "x"}, "b": {"run": "x", "sandbox": True}}, False)
    steps = show_task(board, root)["steps"]
    assert [sandbox_choice(board, step["id"]) for step in steps] == [False, True]


def test_a_tasks_choice_reaches_its_landing_and_the_resolver(board):
    task = add_task(board, NewTask("t", config=TaskConfig(sandbox=False)))
    landing = queue_landing(board, task, Landing("main", "files", "message"))
    finish_run(board, claim(board).id, Ending(Outcome.CONFLICT, error="Both changed it."))
    answer_question(board, landing, "resolve", resolver=AGENT)
    [resolver] = show_task(board, landing)["subtasks"]
    assert (sandbox_choice(board, landing), sandbox_choice(board, resolver)) == (False, False)


@pytest.mark.parametrize("kind", [TaskKind.WORK, TaskKind.FAN_OUT])
@pytest.mark.parametrize("profile", [AGENT, OUTSIDER])
@pytest.mark.parametrize("persons_choice", [None, True, False])
def test_only_the_person_lets_subtasks_out(board, kind, profile, persons_choice):
    config = TaskConfig(sandbox=persons_choice)
    add_task(board, NewTask("t", kind=kind, profile=profile, config=config))
    [subtask] = create_subtasks(board, claim(board).id, [NewTask("s", profile=SCRIPT)], join="j")
    assert sandbox_choice(board, subtask) is persons_choice
    assert holds_agents_work(board, subtask)


def test_a_step_outside_the_sandbox_does_not_pass_that_on(board):
    add_workflow(board, {"a": {"profile": "a", "sandbox": False}}, None)
    [subtask] = create_subtasks(board, claim(board).id, [NewTask("s", profile=OUTSIDER)])
    assert sandbox_choice(board, subtask) is None


@pytest.mark.parametrize(("kind", "choice"), [(SandboxKind.TASUKI, True), (SandboxKind.NONE, None)])
def test_the_decomposer_cannot_route_an_idea_out_of_the_sandbox(board, kind, choice):
    task = add_task(board, NewTask("t", profile=AGENT))
    run = claim(board)
    record_progress(board, run.id, Progress(sandbox=kind))
    sharpen_idea(board, run.id, "Clearer", "", OUTSIDER)
    assert sandbox_choice(board, task) is choice
