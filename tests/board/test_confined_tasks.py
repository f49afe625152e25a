"""Which tasks run in the sandbox."""

import pytest
from support.files import write

from tasuki.board.read.agents_work import holds_agents_work
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.landings import queue_landing
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.board.workspaces import update_workspace
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Landing, TaskConfig
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.sandbox import bubblewrap
from tasuki.workflows.definition import Start, Step, Workflow
from tasuki.workspaces.sandbox_choice import is_confined

AGENT = Profile("coder", runner="claude")
SCRATCH = WorkspaceRecord()
WORKTREE = WorkspaceRecord(WorkspaceKind.WORKTREE, repo="/repo", head="a" * 40)
FOLDER = WorkspaceRecord(WorkspaceKind.DIR, path="/folder")


def add(board, workspace, *after, by=None, sandbox=None):
    """Add a task with saved files. Without a profile, it is a shell command."""
    config = TaskConfig(command=None if by else "true", sandbox=sandbox)
    task = add_task(board, NewTask("t", "", config, by, workspace=workspace, after=after))
    if workspace.repo:
        update_workspace(board, task, None, saved="b" * 40)
    return task


@pytest.mark.parametrize("workspace", [WORKTREE, FOLDER])
def test_an_agents_files_reach_every_later_task_in_the_same_place(board, workspace):
    first = add(board, workspace, by=AGENT)
    elsewhere = add(board, SCRATCH, first)
    second = add(board, workspace, elsewhere)
    third = add(board, workspace, second)
    unrelated = add(board, workspace, add(board, workspace))
    after_a_report = add(board, workspace, add(board, SCRATCH, by=AGENT))

    tasks = [first, elsewhere, second, third, unrelated, after_a_report]
    assert [task for task in tasks if holds_agents_work(board, task)] == [first, second, third]


@pytest.mark.parametrize("profile", [AGENT, None])
def test_a_landing_is_confined_like_the_work_that_it_lands(board, profile):
    work = add(board, WORKTREE, by=profile)
    landing = queue_landing(board, work, Landing("main", "b" * 40, "Land it"))
    assert holds_agents_work(board, landing) == bool(profile)


def test_a_shell_step_beside_an_agent_is_confined_unless_it_declines(board, monkeypatch):
    monkeypatch.setattr(bubblewrap, "trial", lambda: None)
    steps = (
        Step("fetch", run="true"),
        Step("write", profile="coder", after=("fetch",)),
        Step("send", run="true", after=("write",), sandbox=False),
    )
    workflow = Workflow("brief", "", "scratch", steps)
    root = add_task(board, as_workflow(NewTask("t"), workflow, {"coder": AGENT}))

    confined = [is_confined(board, board.task(root + number)) for number in (1, 2, 3)]
    assert confined == [True, True, False]


def test_an_agents_step_that_nobody_has_asked_for_confines_nothing(board):
    steps = (
        Step("build", run="true"),
        Step("sum", profile="coder", after=("build",), start=Start.MANUAL),
    )
    workflow = Workflow("build", "", "scratch", steps)
    root = add_task(board, as_workflow(NewTask("t"), workflow, {"coder": AGENT}))
    assert not holds_agents_work(board, root)


def test_only_a_task_that_asked_for_the_sandbox_insists_on_it(board, tasuki, monkeypatch):
    monkeypatch.setattr(bubblewrap, "trial", lambda: "No permissions to create a namespace")
    usual = board.task(add(board, SCRATCH, by=AGENT))
    asking = board.task(add(board, SCRATCH, sandbox=True))
    assert (is_confined(board, usual), is_confined(board, asking)) == (False, True)

    write(tasuki.home, {"config.toml": '[sandbox]\nmode = "off"\n'})
    assert not is_confined(board, asking)
