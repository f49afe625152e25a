"""The board's rules, on a real database and a clock that the tests move."""

import pytest
from support.boards import own_hosts

from tasuki.board.attachments import add_attachment
from tasuki.board.comments import add_comment
from tasuki.board.questions import answer_question
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.resolved_task import resolve_task
from tasuki.board.read.serializers import list_events, list_inbox, list_tasks, show_task
from tasuki.board.read.waiting import blocking_questions
from tasuki.board.runs.by_hand import finish_by_hand
from tasuki.board.runs.claims import claim_next, claim_task
from tasuki.board.runs.finish import WorkspaceFindings, finish_run
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import new_token, renew_lease
from tasuki.board.runs.outlook import get_outlook
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.runs.verdicts import record_verdict, settle_verdict
from tasuki.board.tasks.archive import archive_task
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.dependencies import add_dependencies
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.board.tasks.retry import retry_task
from tasuki.board.tasks.subtasks import create_subtasks
from tasuki.domain import times
from tasuki.domain.errors import Cycle, Invalid, NotFound, OverLimit, Refused, RunEnded
from tasuki.domain.limits import Limits
from tasuki.domain.profiles import Access, Profile
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Cap, Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store.listings import Filter
from tasuki.workflows.definition import parse_workflow

AGENT = Profile("agent", runner="claude")


def command(board, title="t", **fields):
    return add_task(
        board, NewTask(title, config=fields.pop("config", TaskConfig(command="true")), **fields)
    )


def agent(board, profile=AGENT, **config):
    return add_task(board, NewTask("t", profile=profile, config=TaskConfig(**config)))


def claim(board):
    return claim_next(board, new_token(), 100, own_hosts(board))


def work(board, outcome=Outcome.COMPLETED, cost=None, **ending):
    run = claim(board)
    if cost:
        record_progress(board, run.id, Progress(usage=Usage(100, cost)))
    finish_run(board, run.id, Ending(outcome, **{"summary": "said", "error": "why"} | ending))
    return run.task


def state(board, task):
    shown = show_task(board, task)
    return (shown["status"], shown["question"]["kind"]) if shown["question"] else shown["status"]


def test_higher_priority_runs_first_and_then_the_older(board):
    old, urgent, new, low = (
        command(board),
        agent(board),
        command(board),
        command(board, priority=-1),
    )
    edit_task(board, urgent, priority=5)
    assert [claim(board).task for _ in range(4)] == [urgent, old, new, low]


def test_a_dependant_is_released_only_by_its_last_dependency(board):
    first, second = command(board), command(board)
    both = command(board, after=(first, second))
    work(board)
    assert show_task(board, both)["waiting"] == f"for #{second}"
    work(board)
    assert state(board, both) == "ready"


def test_a_failed_or_cancelled_dependency_does_not_release_its_dependant(board):
    gate = command(board)
    dependant = command(board, after=(gate,))
    work(board, Outcome.FAILED)
    with pytest.raises(Refused, match="Cancel it first"):
        archive_task(board, gate)
    assert state(board, dependant) == "todo"
    cancel_task(board, gate)
    archive_task(board, gate)
    assert state(board, dependant) == ("blocked", "dependency_cancelled")
    assert claim(board) is None


def test_reopening_a_task_holds_back_dependants_and_tells_those_that_started(board):
    first = command(board)
    started, waiting = command(board, after=(first,)), command(board, after=(first,))
    work(board)
    claim(board)
    retry_task(board, first)
    assert (state(board, started), state(board, waiting)) == ("running", "todo")
    assert f"#{first}" in show_task(board, started)["comments"][0]["body"]


def test_a_cycle_is_refused_with_its_path(board):
    first = command(board)
    third = command(board, after=(command(board, after=(first,)),))
    with pytest.raises(Cycle, match="#1 → #3 → #2 → #1"):
        add_dependencies(board, first, third)
    with pytest.raises(Cycle, match="#1 → #1"):
        add_dependencies(board, first, first)
    assert show_task(board, first)["after"] == []


def test_a_refused_verb_leaves_nothing_behind(board):
    with pytest.raises(NotFound):
        command(board, after=(99,))
    assert list_tasks(board, Filter(), None) == ([], 0)
    assert list_events(board, None) == []


def test_a_key_names_one_task_for_each_tenant(board):
    assert (
        command(board, key="k")
        == command(board, "other", key="k")
        != command(board, key="k", tenant="acme")
    )


def test_a_task_waits_for_its_start_time_without_keeping_a_dispatcher(board, clock):
    task = command(board, start_at=board.now() + 60_000)
    assert (claim(board), get_outlook(board).busy, get_outlook(board).due) == (
        None,
        False,
        board.now() + 60_000,
    )
    clock(60)
    assert claim(board).task == task


@pytest.mark.parametrize("outcome", [Outcome.CRASHED, Outcome.TRANSIENT])
def test_back_off_doubles_to_a_minute_and_attempts_run_out(board, clock, outcome):
    task = command(board, config=TaskConfig(command="true", attempts=9))
    for seconds in (1, 2, 4, 8, 16, 32, 60, 60):
        work(board, outcome)
        clock(seconds - 0.01)
        assert claim(board) is None
        assert get_outlook(board).busy
        clock(0.02)
    work(board, outcome)
    assert state(board, task) == ("blocked", "failed")


@pytest.mark.parametrize(
    ("outcome", "then"),
    [
        (Outcome.COMPLETED, "done"),
        (Outcome.CHECK_FAILED, "ready"),
        (Outcome.BLOCKED, ("blocked", "input")),
        (Outcome.FAILED, ("blocked", "failed")),
        (Outcome.TIMED_OUT, ("blocked", "failed")),
        (Outcome.UNREPORTED, ("review", "approval")),
        (Outcome.CONFLICT, ("blocked", "conflict")),
    ],
)
def test_what_follows_each_outcome(board, outcome, then):
    task = agent(board)
    work(board, outcome)
    assert state(board, task) == then
    assert bool(claim(board)) == (then == "ready"), "a task that waits for a person never runs"


def test_quota_pauses_the_runner_until_its_reset_and_asks_after_a_day(board, clock):
    task, other = agent(board, attempts=1), agent(board)
    work(board, Outcome.RATE_LIMITED, reset_at=board.now() + 3_600_000)
    shell = command(board)
    assert (work(board), claim(board)) == (shell, None)
    assert "quota of claude" in show_task(board, other)["waiting"]
    clock(3600)
    refusals = 0
    while state(board, task) == "ready":
        refusals += 1
        work(board, Outcome.RATE_LIMITED)
        clock(1800)
    assert (refusals, state(board, task)) == (47, ("blocked", "failed"))


def test_the_daily_cap_asks_once_and_clears_at_midnight(board, clock):
    board.limits = Limits(daily_budget=10)
    _, asks, waits = agent(board), agent(board), agent(board)
    work(board, cost=10)

    assert claim(board) is claim(board) is None
    assert (state(board, asks), len(list_inbox(board))) == (("blocked", "cap"), 1)
    assert (
        show_task(board, waits)["waiting"]
        == f"for you to answer the question about a limit on #{asks}"
    )
    assert [question.task for question in blocking_questions(board, waits)] == [asks]
    assert not get_outlook(board).busy
    assert command(board) == work(board)

    clock((times.next_midnight(board.now()) - board.now()) / 1000)
    assert (claim(board).task, list_inbox(board)) == (asks, [])


def test_a_profile_has_its_own_daily_budget_and_concurrency(board):
    thrifty = Profile("thrifty", runner="claude", daily_budget=1, concurrency=1)
    first, second, other = agent(board, thrifty), agent(board, thrifty), agent(board)
    run = claim(board)
    assert (run.task, claim(board).task, claim(board)) == (first, other, None)
    record_progress(board, run.id, Progress(usage=Usage(1, 1.0)))
    finish_run(board, run.id, Ending(Outcome.COMPLETED))
    assert (claim(board), state(board, second)) == (None, ("blocked", "cap"))


def test_a_budget_of_zero_allows_nothing(board):
    task = agent(board, budget=0)
    assert (claim(board), state(board, task)) == (None, ("blocked", "cap"))
    answer_question(board, task, "raise")
    assert claim(board).task == task


def test_subtasks_spend_their_top_tasks_budget(board):
    agent(board, budget=5)
    run = claim(board)
    _, second = create_subtasks(board, run.id, [NewTask("s", profile=AGENT)] * 2, join="split")
    assert claim(board) is None, "they wait for the caller's run to end"
    finish_run(board, run.id, board.run(run.id).verdict)
    work(board, cost=5)
    assert (claim(board), state(board, second)) == (None, ("blocked", "cap"))


def test_agents_that_keep_creating_tasks_meet_a_cap(board):
    board.limits = Limits(subtasks=5, depth=2)
    agent(board)
    results = []
    while run := claim(board):
        results.append(create_subtasks(board, run.id, [NewTask("again", profile=AGENT)]))
        finish_run(board, run.id, settle_verdict(board, run.id, Ending(Outcome.COMPLETED)))
    assert results == [[2], [3], Cap.DEPTH]
    answer_question(board, 3, "raise")
    run = claim(board)
    assert create_subtasks(board, run.id, [NewTask("many", profile=AGENT)] * 4) == Cap.TASKS


def test_a_subtask_has_at_most_its_callers_rights(board):
    agent(board, Profile("reader", runner="claude", access=Access.READ_ONLY))
    mighty = Profile("mighty", runner="claude", allow=("curl",))
    [subtask] = create_subtasks(board, claim(board).id, [NewTask("s", profile=mighty)])
    assert (
        resolve_task(board, subtask).profile.access,
        resolve_task(board, subtask).profile.allow,
    ) == (
        "read-only",
        (),
    )


def test_a_change_resets_the_count_of_idle_runs(board):
    task = agent(board, attempts=100)
    for changed in (False, False, True, False, False, False):
        finish_run(
            board,
            claim(board).id,
            Ending(Outcome.CHECK_FAILED, error="red"),
            WorkspaceFindings(changed=changed),
        )
    assert (claim(board), state(board, task)) == (None, ("blocked", "cap"))


def test_one_writer_at_a_time_in_a_folder_of_the_users(board):
    def inside(path, **fields):
        return add_task(
            board,
            NewTask(
                "t",
                **{"profile": AGENT} | fields,
                workspace=WorkspaceRecord(WorkspaceKind.DIR, path=path),
            ),
        )

    writer, second, nested, elsewhere = map(inside, ["/a", "/a", "/a/b", "/ab"])
    reader = inside("/a", profile=Profile("reader", runner="claude", access=Access.READ_ONLY))
    assert [run and run.task for run in (claim(board) for _ in range(4))] == [
        writer,
        elsewhere,
        reader,
        None,
    ]
    assert (
        show_task(board, second)["waiting"]
        == show_task(board, nested)["waiting"]
        == f"for #{writer} to finish in /a"
    )


def test_no_successor_starts_while_a_stopped_run_may_be_alive(board):
    task = command(board)
    run = claim(board)
    cancel_task(board, task)
    retry_task(board, task)
    assert claim(board) is None
    with pytest.raises(RunEnded):
        record_verdict(board, run.id, Ending(Outcome.COMPLETED, "late"))
    finish_run(board, run.id, Ending(Outcome.COMPLETED))
    assert claim(board).task == task


def test_after_a_sleep_a_lease_gets_time_to_show_life(board, clock):
    healthy, gone = (claim_task(board, "laptop", add_task(board, NewTask("t"))) for _ in range(2))
    command(board)
    ours = claim(board)
    clock(8 * 3600)

    assert check_leases(board) == []
    clock(15)
    renew_lease(board, healthy.id)
    clock(16)

    assert [run.id for run in check_leases(board)] == [ours.id]
    assert (board.run(healthy.id).outcome, board.run(gone.id).outcome) == (None, "crashed")


def test_a_reviewer_sends_work_back_with_its_reason_until_the_rounds_are_used_up(board):
    flow = parse_workflow(
        "f",
        {
            "steps": {
                "write": {"run": "x"},
                "review": {"run": "x", "after": "write", "rework": "write"},
            }
        },
    )
    root = add_task(board, as_workflow(NewTask("goal"), flow, {}))
    for _ in range(4):
        assert work(board) == root + 1
        work(board, Outcome.CHANGES_REQUESTED, summary="Too long.")
    assert "Too long." in get_briefing_data(board, root + 1).reason
    assert (claim(board), state(board, root)) == (None, ("blocked", "cap"))


def test_a_step_can_ask_a_person(board):
    flow = parse_workflow(
        "f", {"steps": {"write": {"run": "x"}, "sign": {"ask": "Ship it?", "after": "write"}}}
    )
    root = add_task(board, as_workflow(NewTask("goal"), flow, {}))
    work(board)
    assert show_task(board, root)["question"]["text"] == "Ship it?"
    answer_question(board, root, "changes", "Shorter.")
    work(board)
    answer_question(board, root, "approve")
    assert state(board, root) == "done"


def test_a_root_with_several_questions_has_each_answered_by_its_own_id(board):
    root = add_task(
        board,
        as_workflow(
            NewTask("goal"),
            parse_workflow("f", {"steps": {"a": {"run": "x"}, "b": {"run": "x"}}}),
            {},
        ),
    )
    work(board, Outcome.FAILED)
    work(board, Outcome.FAILED)
    with pytest.raises(Refused, match=r"#2 \(failed\), #3 \(failed\)"):
        answer_question(board, root, "retry")
    answer_question(board, 2, "retry")
    assert answer_question(board, root, "retry") == 3


def test_each_event_names_its_run(board):
    first = command(board)
    second = command(board, after=(first,))
    work(board)
    told = [(event["kind"], event["run"]) for event in list_events(board, first)]
    assert told == [
        ("created", None),
        ("status", None),
        ("run_started", 1),
        ("status", 1),
        ("run_ended", 1),
        ("status", 1),
    ]
    assert {event["run"] for event in list_events(board, second)} == {None}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("limit", "allowed", "attempt"),
    [
        ("title", 500, lambda board, n: command(board, "題" * n)),
        ("text", 2**20, lambda board, n: command(board, body="x" * n)),
        ("text", 2**20, lambda board, n: add_comment(board, command(board), "x" * n)),
        (
            "attachment",
            25 * 2**20,
            lambda board, n: add_attachment(board, command(board), "f", b"x" * n),
        ),
        (
            "summary",
            4000,
            lambda board, n: finish_by_hand(
                board, command(board), Ending(Outcome.COMPLETED, "x" * n)
            ),
        ),
        (
            "text",
            2**20,
            lambda board, n: finish_by_hand(
                board, command(board), Ending(Outcome.COMPLETED, "s", report="x" * n)
            ),
        ),
        (
            "metadata",
            2**16 - 9,
            lambda board, n: finish_by_hand(
                board, command(board), Ending(Outcome.COMPLETED, "s", {"a": "x" * n})
            ),
        ),
        (
            "metadata_depth",
            32,
            lambda board, n: finish_by_hand(
                board, command(board), Ending(Outcome.COMPLETED, "s", nested(n))
            ),
        ),
    ],
)
def test_a_limit_is_exact_and_refuses_by_name(board, limit, allowed, attempt):
    attempt(board, allowed)
    with pytest.raises(OverLimit, match=f"limits.{limit} "):
        attempt(board, allowed + 1)


@pytest.mark.parametrize("title", ["", "  ", "a\0b", "\udcff"])
def test_a_title_must_be_text(board, title):
    with pytest.raises(Invalid):
        command(board, title)


@pytest.mark.sqlite
def test_the_cost_of_a_verb_does_not_grow_with_the_board(board):
    def steps_of_one_round():
        steps = []
        board._db._connection.set_progress_handler(lambda: bool(steps.append(1)), 10)
        show_task(board, command(board, priority=1, after=(1,)))
        work(board)
        get_outlook(board)
        list_inbox(board)
        board._db._connection.set_progress_handler(None)
        return len(steps)

    command(board)
    work(board)
    small = steps_of_one_round()
    board._db.rows("PRAGMA synchronous=OFF")
    for number in range(1500):
        command(board, after=(number + 2,) * (number % 2))
        if number % 3 == 0:
            work(board, Outcome.COMPLETED)
    assert steps_of_one_round() < 1.3 * small


def test_a_second_task_that_meets_a_cap_waits_for_the_same_answer(board):
    board.limits = Limits(subtasks=2)
    agent(board)
    for wanted in (2, 1, 1):
        run = claim(board)
        create_subtasks(board, run.id, [NewTask("s", profile=AGENT)] * wanted, join="split")
        finish_run(board, run.id, board.run(run.id).verdict)
    assert (claim(board), get_outlook(board).busy, show_task(board, 3)["waiting"]) == (
        None,
        False,
        "for you to answer the question about a limit on #2",
    )
    answer_question(board, 2, "raise")
    assert [claim(board).task, claim(board).task] == [2, 3]


def test_what_a_finished_task_created_can_be_cancelled_as_a_tree(board):
    task = agent(board)
    run = claim(board)
    [subtask] = create_subtasks(board, run.id, [NewTask("s", profile=AGENT)])
    finish_run(board, run.id, Ending(Outcome.COMPLETED))
    cancel_task(board, task)
    edit_task(board, subtask, start_at=1)
    assert (state(board, task), state(board, subtask)) == ("done", "cancelled")


def test_a_question_can_be_answered_although_a_dependency_was_reopened(board):
    first = command(board)
    second = command(board, after=(first,))
    work(board)
    work(board, Outcome.UNREPORTED)
    retry_task(board, first)
    answer_question(board, second, "approve")
    assert state(board, second) == "done"
