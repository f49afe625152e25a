"""The errors of Google's API, as the real Gemini CLI passes them on."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support.scripted_model import Move
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


def quota(text, kind, **fields):
    """These follow the cases in Gemini CLI's packages/core/src/utils/googleQuotaErrors.test.ts."""
    detail = {"@type": f"type.googleapis.com/google.rpc.{kind}"} | fields
    return Move(status=429, text=text, error={"details": [detail]})


DAILY = quota("Quota exceeded", "QuotaFailure", violations=[{"quotaId": "RequestsPerDay-limit"}])
PER_MINUTE = quota("Quota exceeded", "QuotaFailure", violations=[{"quotaId": "RequestsPerMinute"}])
ONE_MODEL = quota(
    "You have exhausted your capacity on this model. Your quota will reset after 71h14m47s.",
    "ErrorInfo",
    reason="QUOTA_EXHAUSTED",
    domain="cloudcode-pa.googleapis.com",
)
# This follows `isSpendingCapMessage` in googleQuotaErrors.ts.
NO_CREDIT = Move(status=429, text="Your project has exceeded its monthly spending cap.")
# Users quote these two in the issues 6678 and 3814 of Gemini CLI's repository.
TOO_LONG = Move(
    status=400,
    text="The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
)
BAD_HISTORY = Move(
    status=400,
    text="Please ensure that the number of function response parts is equal to the number of "
    "function call parts of the function call turn.",
)
# These follow `processStreamResponse` in its packages/core/src/core/geminiChat.ts.
BLOCKED = Move(candidate={"finishReason": "SAFETY"})
CUT = Move(candidate={"content": {"role": "model", "parts": [{"text": "I was about to"}]}})


@pytest.fixture
def settings(tasuki, model):
    model.serve("gemini")
    tasuki.profile("coder", runner="gemini")
    return tasuki.folder / "home/.gemini/settings.json"


def change(settings, **changes):
    settings.write_text(json.dumps(json.loads(settings.read_text()) | changes))


def first_run(tasuki):
    task = tasuki.add("t", "--to", "coder")
    tasuki("dispatch", "--once")
    wait_until(lambda: tasuki.outcomes(task) != [None])
    return tasuki.show(task)["runs"][0]


def seconds_to_midnight_in_california():
    now = datetime.now(ZoneInfo("America/Los_Angeles"))
    return now.replace(hour=23, minute=59, second=59).timestamp() - time.time()


@pytest.mark.parametrize(
    ("move", "seconds", "is_for_one_model"),
    [
        (DAILY, seconds_to_midnight_in_california, True),
        (ONE_MODEL, lambda: 71 * 3600 + 14 * 60 + 47, True),
        (PER_MINUTE, lambda: 60, False),
    ],
    ids=["daily", "one model", "per minute"],
)
def test_a_quota_pauses_until_its_reset(tasuki, model, settings, move, seconds, is_for_one_model):
    tasuki.profile("coder", runner="gemini", model="gemini-2.5-pro")
    model.script("coder", move)

    assert first_run(tasuki)["outcome"] == "rate_limited"

    reason = tasuki.show(1)["waiting_reason"]["params"]
    assert reason["time"] / 1000 == pytest.approx(time.time() + seconds(), abs=30)
    assert ("gemini-2.5-pro" in str(reason["runner"])) == is_for_one_model


def test_no_credit_is_a_question(tasuki, model, settings):
    model.script("coder", NO_CREDIT)
    assert "Add credit" in first_run(tasuki)["error"]


@pytest.mark.parametrize(
    "move", [TOO_LONG, BAD_HISTORY, BLOCKED], ids=["too long", "history", "blocked"]
)
def test_a_refused_conversation_is_dropped(tasuki, model, settings, move):
    change(settings, general={"maxAttempts": 2})
    model.script("coder", move, move)
    assert "cannot go on with its conversation" in first_run(tasuki)["error"]


def test_a_cut_stream_is_temporary(tasuki, model, settings):
    change(settings, general={"maxAttempts": 2})
    model.script("coder", CUT, CUT)
    assert first_run(tasuki)["outcome"] == "transient"


def test_without_a_login_it_fails_at_once(tasuki, model, settings):
    change(settings, security={"auth": {"selectedType": "oauth-personal"}})
    assert "Run `gemini` to log in" in first_run(tasuki)["error"]
