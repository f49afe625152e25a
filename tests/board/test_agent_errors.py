"""What the board does when a provider refuses a conversation, a login, an account or a model."""

import pytest
from support.boards import HOUR, own_hosts

from tasuki.board.questions import answer_question
from tasuki.board.read.briefing_data import get_briefing_data
from tasuki.board.read.cards import get_card
from tasuki.board.read.serializers import list_inbox, show_task
from tasuki.board.read.stats import get_stats
from tasuki.board.read.waiting import blocking_questions
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.outlook import get_outlook, tasks_without_host
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.bulk import retry_matching, retry_tasks
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.board.tasks.retry_changes import RetryChanges
from tasuki.domain.errors import Refused
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.runs import Ending, Entry, Speaker, Usage, conversation_to_resume
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import TaskConfig
from tasuki.runners.failures import Vendor
from tasuki.store.listings import Filter
from tasuki.workflows.definition import parse_workflow

DAY = 24 * HOUR
VENDOR = Vendor("The agent", Message("agent_errors.log_in"))
DONE = Ending(Outcome.COMPLETED, "Done.")
FAILED = VENDOR.failure(None, "broken")
REFUSED = VENDOR.conversation_refused("too long")
NO_CREDIT = VENDOR.no_credit("the balance is too low")
NO_LOGIN = VENDOR.no_login("invalid key")
LIMITED = VENDOR.rate_limited("slow down")


def add(board, *fallback, **config):
    profile = Profile("coder", runner="claude", fallback=fallback)
    return add_task(board, NewTask("t", profile=profile, config=TaskConfig(**config)))


def claim(board):
    return claim_next(board, new_token(), 100, own_hosts(board))


def end(board, run, ending):
    """Let a run say something in a conversation of its own, and end it."""
    said = Entry(Speaker.AGENT, f"said in run {run.id}")
    record_progress(board, run.id, Progress([said], conversation=f"talk {run.id}"))
    finish_run(board, run.id, ending)
    return run


def work(board, ending):
    return end(board, claim(board), ending)


def given_to(board, run):
    """Return the conversation that a live run resumes, and the earlier words in its briefing."""
    data = get_briefing_data(board, run.task)
    conversation, _ = conversation_to_resume(run, data.runs)
    return conversation, [entry.text for entry in data.last_actions]


def limited_for(board, seconds, **options):
    return VENDOR.rate_limited("limit", board.now() + seconds * 1000, **options)


def waiting(board, task):
    return show_task(board, task)["waiting"]


class TestRefusedConversation:
    def test_a_new_one_starts_at_once_with_what_was_done_and_costs_no_attempt(self, board):
        task = add(board, attempts=1)
        work(board, FAILED)
        answer_question(board, task, "retry")
        resumed = claim(board)
        assert given_to(board, resumed) == ("talk 1", [])

        finish_run(board, resumed.id, REFUSED)  # It is refused before it names its conversation.

        assert given_to(board, claim(board)) == (None, ["said in run 1"])

    def test_the_new_one_is_resumed_later(self, board):
        task = add(board)
        work(board, REFUSED)
        work(board, DONE)
        retry_tasks(board, [task])
        assert given_to(board, claim(board)) == ("talk 2", [])

    def test_a_second_refusal_asks_also_with_another_error_between_them(self, board, clock):
        task = add(board)
        work(board, REFUSED)
        work(board, LIMITED)
        clock(60)
        work(board, REFUSED)

        question = show_task(board, task)["question"]
        assert question["code"] == "retries.refused_again"
        assert question["choices"] == ["retry", "fresh", "manual", "cancel"]
        assert "too long" in question["text"]
        assert claim(board) is None

    def test_each_answer_pays_for_one_conversation_and_fresh_passes_on_no_words(self, board):
        task = add(board)
        work(board, REFUSED)
        work(board, REFUSED)

        answer_question(board, task, "retry")
        run = claim(board)
        assert given_to(board, run) == (None, ["said in run 1", "said in run 2"])
        end(board, run, REFUSED)
        assert claim(board) is None

        answer_question(board, task, "fresh")
        assert given_to(board, claim(board)) == (None, [])

    def test_a_refusal_after_a_result_counts_as_the_first(self, board):
        add(board)
        work(board, REFUSED)
        work(board, Ending(Outcome.CHECK_FAILED, error="red"))
        work(board, REFUSED)
        assert claim(board)


class TestNoCredit:
    def test_one_task_asks_at_once_and_the_others_wait_for_its_answer(self, board, clock):
        asks, beside, queued = add(board), add(board), add(board)
        for run in [claim(board), claim(board)]:
            end(board, run, NO_CREDIT)
        clock(2 * DAY)

        assert claim(board) is None
        [asking] = list_inbox(board)
        assert (asking["id"], asking["question"]["kind"]) == (asks, "failed")
        assert "Add credit" in asking["question"]["text"]
        for task in (beside, queued):
            assert waiting(board, task).endswith(f"question on #{asks}: claude has no credit")
            assert [question.task for question in blocking_questions(board, task)] == [asks]
        outlook = get_outlook(board, own_hosts(board))
        assert (outlook.busy, outlook.due, tasks_without_host(board)) == (False, None, [])

        answer_question(board, asks, "retry")
        assert [claim(board).task for _ in range(3)] == [asks, beside, queued]

    def test_retrying_a_task_that_waits_answers_the_question(self, board):
        asks, waits = add(board), add(board)
        work(board, NO_CREDIT)
        retry_tasks(board, [waits])
        assert [claim(board).task for _ in range(2)] == [asks, waits]

    def test_the_next_task_asks_when_the_first_is_cancelled(self, board):
        first, second = add(board), add(board)
        work(board, NO_CREDIT)
        cancel_task(board, first)
        work(board, NO_CREDIT)
        assert [task["id"] for task in list_inbox(board)] == [second]

    def test_tasks_with_another_model_or_a_fallback_go_on(self, board):
        add(board)
        work(board, NO_CREDIT)
        add(board, model="free")
        add(board, "codex")
        assert [claim(board).runner for _ in range(2)] == ["claude", "codex"]

    def test_a_fallback_takes_over_for_an_hour_without_a_question(self, board, clock):
        for _ in range(3):
            add(board, "codex")
        work(board, NO_CREDIT)
        assert [work(board, DONE).runner for _ in range(2)] == ["codex", "codex"]
        assert list_inbox(board) == []
        clock(HOUR)
        assert claim(board).runner == "claude"

    def test_it_asks_without_a_pause_when_the_fallback_fails_too(self, board):
        task = add(board, "codex")
        runs = [work(board, ending) for ending in (NO_CREDIT, NO_LOGIN, NO_CREDIT)]
        assert [run.runner for run in runs] == ["claude", "codex", "claude"]
        assert show_task(board, task)["question"]["code"] == "pauses.credit_question"


class TestQuota:
    def test_a_limit_on_one_model_holds_back_only_tasks_with_that_model(self, board):
        first, second = add(board, model="opus"), add(board, model="opus")
        other, default = add(board, model="haiku"), add(board)
        work(board, limited_for(board, HOUR, only_this_model=True))

        assert [claim(board).task for _ in range(2)] == [other, default]
        assert claim(board) is None
        assert waiting(board, second).startswith("for the quota of claude with the model opus,")

        edit_task(board, second, model="haiku")
        assert claim(board).task == second
        retry_tasks(board, [first])
        assert claim(board).task == first

    def test_the_paused_model_is_the_one_that_the_run_had(self, board):
        task = add(board)
        run = claim(board)
        edit_task(board, task, model="haiku")
        end(board, run, limited_for(board, HOUR, only_this_model=True))

        assert claim(board).model == "haiku"
        assert "for the quota of claude," in waiting(board, add(board))

    def test_a_reset_three_days_away_is_awaited_without_a_question(self, board, clock):
        task = add(board)
        add(board)
        first, second = claim(board), claim(board)
        end(board, first, limited_for(board, 3 * DAY))
        end(board, second, LIMITED)  # This must not shorten the pause.

        clock(3 * DAY - 1)
        assert claim(board) is None
        clock(1)
        work(board, LIMITED)  # The provider's clock is a little behind.
        clock(60)
        assert (claim(board).task, list_inbox(board)) == (task, [])

    def test_a_reset_that_is_years_away_is_not_believed(self, board, clock):
        add(board)
        work(board, limited_for(board, 10**12))
        clock(60)
        assert claim(board)


class TestFallbacks:
    def test_one_without_a_login_gives_way_to_the_next(self, board):
        task = add(board, "codex", "gemini", attempts=1)
        add(board, "codex", "gemini")
        work(board, LIMITED)
        assert work(board, NO_LOGIN).runner == "codex"

        run = claim(board)
        assert (run.task, run.runner, claim(board).runner) == (task, "gemini", "gemini")
        assert given_to(board, run) == (None, ["said in run 1", "said in run 2"])
        assert "invalid key" in show_task(board, task)["runs"][1]["error"]

    def test_with_none_left_the_task_waits_for_its_quota_and_says_why(self, board):
        task = add(board, "codex", "gemini")
        for ending in (limited_for(board, DAY), NO_LOGIN, NO_CREDIT):
            work(board, ending)

        assert claim(board) is None
        assert waiting(board, task).startswith("for the quota of claude")
        assert waiting(board, task).endswith("(codex has no valid login; gemini has no credit)")

        retry_tasks(board, [task])
        work(board, LIMITED)
        assert claim(board).runner == "codex"

    def test_its_failures_do_not_put_off_the_question_after_a_day(self, board, clock):
        task = add(board, "codex")
        for _ in range(2):
            work(board, LIMITED)
            work(board, NO_LOGIN)
            clock(12 * HOUR)
        work(board, LIMITED)
        assert show_task(board, task)["question"]["code"] == "runs.out_of_quota"

    def test_a_tasks_own_runner_is_always_tried_and_its_bad_login_asks(self, board):
        add(board, "codex")
        work(board, LIMITED)
        work(board, NO_LOGIN)
        profile = Profile("other", runner="codex", fallback=("gemini",))
        task = add_task(board, NewTask("t", profile=profile))

        assert work(board, NO_LOGIN).runner == "codex"
        assert "Log in" in show_task(board, task)["question"]["text"]


class TestRetry:
    def test_fresh_drops_the_conversation_for_good(self, board):
        task = add(board)
        work(board, FAILED)
        retry_tasks(board, [task], RetryChanges(fresh=True))
        run = claim(board)
        assert given_to(board, run) == (None, [])

        finish_run(board, run.id, FAILED)
        retry_tasks(board, [task])
        assert given_to(board, claim(board)) == (None, [])

    def test_another_agent_gets_what_was_done_but_not_the_pinned_model(self, board):
        task = add(board, model="opus")
        work(board, FAILED)

        [notice] = retry_tasks(board, [task], RetryChanges(agent="codex"))

        run = claim(board)
        assert (run.runner, run.profile, run.model) == ("codex", "coder", None)
        assert given_to(board, run) == (None, ["said in run 1"])
        assert "no longer has the model opus" in str(notice)

    def test_the_same_agent_keeps_its_model(self, board):
        task = add(board, model="opus")
        work(board, FAILED)
        assert retry_tasks(board, [task], RetryChanges(agent="claude")) == []
        assert claim(board).model == "opus"

    def test_moving_to_another_agent_leaves_the_first_ones_pause(self, board):
        stays, moves = add(board), add(board)
        work(board, limited_for(board, DAY))
        retry_tasks(board, [moves], RetryChanges(agent="codex"))
        assert (claim(board).task, claim(board)) == (moves, None)
        assert "quota of claude" in waiting(board, stays)

    def test_a_goal_changes_its_agent_for_the_later_steps_too(self, board):
        steps = {
            "plan": {"profile": "coder"},
            "build": {"run": "true", "after": "plan"},
            "review": {"profile": "coder", "after": "build"},
        }
        root = NewTask("goal", config=TaskConfig(model="opus"))
        profiles = {"coder": Profile("coder", runner="claude")}
        goal = add_task(board, as_workflow(root, parse_workflow("f", {"steps": steps}), profiles))
        work(board, NO_CREDIT)

        retry_tasks(board, [goal], RetryChanges(agent="codex"))

        runs = [work(board, DONE) for _ in steps]
        assert [run.runner for run in runs] == ["codex", "command", "codex"]
        assert (runs[0].model, runs[2].model, show_task(board, goal)["model"]) == (None, None, None)

    def test_a_command_gets_no_agent_and_a_filter_only_retries_it(self, board):
        task = add(board)
        command = add_task(board, NewTask("t", config=TaskConfig(command="true")))
        work(board, FAILED)
        work(board, FAILED)
        changes = RetryChanges(agent="codex")

        with pytest.raises(Refused, match=f"No agent does #{command}"):
            retry_tasks(board, [task, command], changes)
        assert board.task(task).runner == "claude"

        retry_matching(board, Filter((Status.BLOCKED,)), changes)
        assert [claim(board).runner for _ in range(2)] == ["codex", "command"]


class TestCosts:
    def test_a_reported_zero_replaces_the_estimate(self, board, clock):
        task = add(board)
        run = claim(board)
        for usage in (Usage(1, 0.1, True), Usage(2, 0.7, True), Usage(3, 0.9, True), Usage(3, 0)):
            record_progress(board, run.id, Progress(usage=usage))
            clock(1)

        card, stats = get_card(board, task), get_stats(board)
        assert (card["cost_usd"], card["cost_estimated"]) == (0, False)
        assert (stats["cost_usd"], stats["cost_known"]) == (0, True)
        assert str(stats["today"]["cost_usd"]) == "0.0"

    def test_an_unknown_cost_is_not_zero(self, board):
        task = add(board)
        work(board, DONE)
        assert get_card(board, task)["cost_usd"] is None
        assert not get_stats(board)["cost_known"]
