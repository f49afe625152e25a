"""How the texts of Gemini CLI's errors are sorted. They follow its utils/googleQuotaErrors.ts."""

import time

import pytest

from tasuki.domain.states import Cause, Outcome
from tasuki.runners.gemini.errors import ending_of


@pytest.mark.parametrize(
    ("status", "text", "outcome", "cause"),
    [
        (400, "API key not valid. Please pass a valid API key.", Outcome.FAILED, Cause.LOGIN),
        (500, "Could not load the default credentials.", Outcome.FAILED, Cause.LOGIN),
        (400, "Your project has exceeded its spend cap.", Outcome.FAILED, Cause.CREDIT),
        (429, "Quota exceeded for metric: requests, limit: 0", Outcome.FAILED, Cause.CREDIT),
        (429, "Quota exceeded for metric: requests, limit: 0.5", Outcome.RATE_LIMITED, None),
        (429, "Quota exceeded, limit: 2, model: a", Outcome.RATE_LIMITED, Cause.MODEL_LIMIT),
        (503, "MODEL_CAPACITY_EXHAUSTED", Outcome.RATE_LIMITED, Cause.MODEL_LIMIT),
        (499, "The operation was cancelled.", Outcome.TRANSIENT, None),
        (400, "Function call is missing a thought_signature.", Outcome.FAILED, Cause.CONVERSATION),
        (500, "Requested entity was not found.", Outcome.FAILED, None),
    ],
)
def test_an_error_is_sorted_by_its_text(status, text, outcome, cause):
    ending = ending_of(status, text)
    assert (ending.outcome, ending.cause) == (outcome, cause)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("Please retry in 900ms.", 0.9), ("Slow down.\nSuggested retry after 259200s.", 3 * 86400)],
)
def test_a_quota_resets_when_its_error_says(text, seconds):
    assert ending_of(429, text).reset_at / 1000 == pytest.approx(time.time() + seconds, abs=5)
