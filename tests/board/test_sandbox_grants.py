"""A refusal by the sandbox leads to a question, and one answer grants the access."""

import socket

import pytest
from support.boards import own_hosts

from tasuki.agent_tools.definitions import Block, verdict_of
from tasuki.board.questions import answer_question
from tasuki.board.read.serializers import show_task
from tasuki.board.refusals.dangers import danger_of
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.runs.verdicts import record_verdict
from tasuki.board.sandbox_grants import list_sandbox_grants, revoke_sandbox_grants
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.config.sandbox_access import granted_access
from tasuki.domain.errors import Invalid, NotFound
from tasuki.domain.history import clip_question
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.workflows.definition import parse_workflow

AGENT = Profile("agent", runner="claude")
API = SandboxAccess(AccessKind.HOST, "api.example.invalid")
TELEMETRY = SandboxAccess(AccessKind.HOST, "telemetry.example.invalid")
DATABASE = SandboxAccess(AccessKind.PORT, "5432")
GRANTING = ["allow", "allow-everywhere"]


def add(board, repo=None, **config):
    workspace = WorkspaceRecord()
    if repo:
        workspace = WorkspaceRecord(WorkspaceKind.WORKTREE, repo=str(repo))
    new = NewTask("t", profile=AGENT, workspace=workspace, config=TaskConfig(**config))
    return add_task(board, new)


def add_automatic_workflow(board):
    steps = {
        "work": {"profile": "agent"},
        "test": {"check": "test", "after": "work"},
        "lint": {"check": "lint", "after": "work"},
    }
    workflow = parse_workflow("w", {"steps": steps}).with_options(approve_plan=False, auto=True)
    root = NewTask("t", workspace=WorkspaceRecord(WorkspaceKind.WORKTREE, repo="/repo"))
    return add_task(board, as_workflow(root, workflow, {"agent": AGENT}))


def start(board, *refused):
    run = claim_next(board, new_token(), 100, own_hosts(board))
    record_progress(board, run.id, Progress(refused=refused))
    return run


def end(board, outcome, *refused, output="It failed."):
    """Do the next run, and return the name of its step."""
    run = start(board, *refused)
    finish_run(board, run.id, Ending(outcome, "said", report=output, error=output))
    return board.task(run.task).step


def block(board, call, *refused):
    run = start(board, *refused)
    record_verdict(board, run.id, verdict_of(call))
    finish_run(board, run.id, board.run(run.id).verdict)


def fail_the_tests(board, *refused, output):
    """Do a round of the workflow, in which the linter passes."""
    assert end(board, Outcome.COMPLETED) == "work"
    assert end(board, Outcome.CHECK_FAILED, *refused, output=output) == "test"
    assert end(board, Outcome.COMPLETED) == "lint"


def question_of(board, task):
    return show_task(board, task)["question"]


def offered(board, task):
    return [access["target"] for access in question_of(board, task)["access"]]


def status(board, task):
    return board.task(task).status


@pytest.mark.parametrize(
    ("outcome", "usual_choices"),
    [
        (Outcome.FAILED, ["retry", "manual", "cancel"]),
        (Outcome.CRASHED, ["retry", "manual", "cancel"]),
        (Outcome.CHECK_FAILED, ["fix", "manual", "skip", "cancel"]),
        (Outcome.UNREPORTED, ["approve", "changes"]),
        (Outcome.BLOCKED, []),
    ],
)
def test_a_question_names_the_refusals_and_allow_runs_the_task_again(
    board, tmp_path, outcome, usual_choices
):
    task = add(board, tmp_path / "repo", attempts=1)
    end(board, outcome, API, DATABASE)

    question = question_of(board, task)
    assert question["choices"] == [*usual_choices, *GRANTING]
    assert "connect to api.example.invalid" in question["text"]
    assert "port 5432" in question["text"]

    answer_question(board, task, "Allow")
    assert status(board, task) == "ready"
    assert granted_access(board, tmp_path / "repo") == [API, DATABASE]
    assert granted_access(board, tmp_path / "other") == []


def test_a_scratch_task_gets_a_grant_of_its_own_which_can_be_revoked(board):
    task = add(board)
    end(board, Outcome.FAILED, API)
    answer_question(board, task, "allow")
    assert granted_access(board, None, task) == [API]
    assert granted_access(board, None, add(board)) == []

    [grant] = list_sandbox_grants(board)
    with pytest.raises(NotFound):
        revoke_sandbox_grants(board, [grant.id, 99])
    revoke_sandbox_grants(board, [grant.id])
    assert granted_access(board, None, task) == []


@pytest.mark.parametrize(
    ("choice", "status_elsewhere"), [("allow", "blocked"), ("allow-everywhere", "ready")]
)
def test_one_answer_serves_every_task_that_waits_for_no_more(board, choice, status_elsewhere):
    first, same, needs_more = (add(board, "/repo") for _ in range(3))
    elsewhere = add(board, "/other")
    for refused in ([API], [API], [API, DATABASE], [API]):
        end(board, Outcome.FAILED, *refused)

    answer_question(board, first, choice)
    assert [status(board, task) for task in (first, same, needs_more, elsewhere)] == [
        "ready",
        "ready",
        "blocked",
        status_elsewhere,
    ]


def test_a_run_that_began_before_the_grant_runs_again_once_without_a_question(board, clock):
    first, late = add(board, "/repo"), add(board, "/repo", attempts=1)
    end(board, Outcome.FAILED, API)
    late_run = start(board, API)
    clock(1)
    answer_question(board, first, "allow")
    finish_run(board, late_run.id, Ending(Outcome.FAILED, error="No route."))
    assert status(board, late) == "ready"

    end(board, Outcome.COMPLETED)
    end(board, Outcome.FAILED, API)
    assert question_of(board, late)["choices"] == ["retry", "manual", "cancel"]


def test_a_question_offers_exactly_what_the_agent_names(board, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    task = add(board)
    call = Block("May I?", ("Allow", "no"), hosts=("https://API.example.invalid/",), read=("~/d",))
    block(board, call, TELEMETRY)
    assert offered(board, task) == [API.target, str(tmp_path / "user/d")]
    assert question_of(board, task)["choices"] == ["no", *GRANTING]

    answer_question(board, task, "No, do without it.")
    assert (status(board, task), list_sandbox_grants(board)) == ("ready", [])


@pytest.mark.parametrize("word", ["allow", "ＡＬＬＯＷ-everywhere "])
def test_an_agents_own_choice_grants_nothing(board, word):
    task = add(board)
    block(board, Block("Should empty names be allowed?", (word, "forbid")), API)
    assert offered(board, task) == []

    answer_question(board, task, word)
    assert (status(board, task), list_sandbox_grants(board)) == ("ready", [])


def test_the_homes_and_what_cannot_be_shown_are_never_offered(board, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "link").symlink_to(board.folder.home)
    too_wide = ["/", "~", "~/data/..", str(board.folder.database), str(tmp_path / "link")]
    task = add(board)
    paths = [*too_wide, "relative", "/a\nb", "/a`b"]
    run = start(board, *(SandboxAccess(AccessKind.READ, path) for path in paths))

    for path in too_wide:
        with pytest.raises(Invalid, match="cannot open"):
            record_verdict(board, run.id, verdict_of(Block("May I?", write=(path,))))
    finish_run(board, run.id, Ending(Outcome.FAILED))
    assert question_of(board, task)["choices"] == ["retry", "manual", "cancel"]


def test_a_link_is_granted_only_for_where_it_led(board, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "data")
    task = add(board)
    block(board, Block("May I?", read=(str(link),)))
    assert offered(board, task) == [str(link), str(tmp_path / "data")]
    answer_question(board, task, "allow")
    assert len(granted_access(board, None, task)) == 2

    link.unlink()
    link.symlink_to(tmp_path / "keys")
    assert [access.target for access in granted_access(board, None, task)] == [
        str(tmp_path / "data")
    ]


def test_a_dangerous_grant_has_a_warning_that_is_never_cut(board, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as service:
        service.bind("service")
    task = add(board, tmp_path / "repo")
    call = Block(
        "May I? " * 500,
        hosts=("10.0.0.1:80", API.target),
        read=(str(tmp_path / "service"), "~/.ssh/key", "~/data"),
        write=(str(tmp_path / "repo/.git"), "~/.cache/bazel"),
        ports=(2375, 5432),
    )
    block(board, call)

    question = question_of(board, task)
    text = clip_question(question["text"], Message.from_json(question), 200)
    entries = [line for line in text.splitlines() if line.startswith("- ")]
    warned = ["Dangerous" in entry for entry in entries]
    assert warned == [True, False, True, True, False, True, True, True, False]
    assert "full control of this machine" in entries[2]


@pytest.mark.parametrize(
    ("host", "is_dangerous"),
    [("10.1", True), ("167772161:80", True), ("*.com", True), ("*.example.com", False)],
)
def test_a_host_that_opens_more_than_it_seems_to_gets_a_warning(host, is_dangerous):
    assert bool(danger_of(SandboxAccess(AccessKind.HOST, host), None)) == is_dangerous


def test_checks_that_need_the_users_database_cost_no_fix(board):
    root = add_automatic_workflow(board)
    fail_the_tests(board, DATABASE, output="connection to localhost:5432 refused")
    assert offered(board, root) == ["5432"]

    answer_question(board, root, "allow")
    assert end(board, Outcome.COMPLETED) == "test"
    assert status(board, root) == "done"


def test_allow_runs_all_failed_checks_again(board):
    root = add_automatic_workflow(board)
    end(board, Outcome.COMPLETED)
    end(board, Outcome.CHECK_FAILED, DATABASE, output="port 5432")
    end(board, Outcome.CHECK_FAILED, DATABASE, API, output="port 5432")
    assert offered(board, root) == ["5432", API.target]

    answer_question(board, root, "allow")
    assert [end(board, Outcome.COMPLETED) for _ in range(2)] == ["test", "lint"]


def test_a_fix_that_changes_nothing_about_a_refusal_is_not_repeated(board):
    root = add_automatic_workflow(board)
    fail_the_tests(board, API, output="ProxyError in 0.31s")
    fail_the_tests(board, API, output="ProxyError in 0.47s")
    assert offered(board, root) == [API.target]

    # The person says that the refusal is not the cause, so the automatic fixes go on.
    answer_question(board, root, "fix")
    fail_the_tests(board, API, output="ProxyError in 0.52s")
    assert question_of(board, root) is None


def test_telemetry_does_not_stop_the_fixing_of_a_red_check(board):
    root = add_automatic_workflow(board)
    for failing in ("test_a test_b test_c", "test_b test_c", "test_c"):
        fail_the_tests(board, TELEMETRY, output=f"No {TELEMETRY.target}. FAILED {failing}")
    for _ in range(3):
        end(board, Outcome.COMPLETED)
    assert status(board, root) == "done"


@pytest.mark.parametrize(("refused", "paid_runs"), [(DATABASE, 1), (API, 2)])
def test_a_tasks_own_check_does_not_use_up_the_attempts(board, refused, paid_runs):
    task = add(board, checks=("make test",), attempts=5)
    for _ in range(paid_runs):
        end(board, Outcome.CHECK_FAILED, refused, output=f"cannot reach {refused.target}")
    assert offered(board, task) == [refused.target]
