"""Codex's errors are sorted by the codes and fixed words of its `protocol/src/error.rs`."""

import json
from datetime import datetime

import pytest

from tasuki.domain.states import Cause, Outcome
from tasuki.runners.codex.errors import ending_for

TEMPORARY = (Outcome.TRANSIENT, None)
NO_CREDIT = (Outcome.FAILED, Cause.CREDIT)
NO_LOGIN = (Outcome.FAILED, Cause.LOGIN)
REFUSED = (Outcome.FAILED, Cause.CONVERSATION)
FAILED = (Outcome.FAILED, None)
LIMITED = (Outcome.RATE_LIMITED, None)
ONE_MODEL = (Outcome.RATE_LIMITED, Cause.MODEL_LIMIT)


def connection(status):
    return {"httpConnectionFailed": {"httpStatusCode": status}}


def rejection(**error):
    return json.dumps({"error": {"message": "No.", "type": "invalid_request_error"} | error})


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("other", "stream disconnected before completion: idle timeout", TEMPORARY),
        ("other", "request timed out", TEMPORARY),
        ("other", "Error running remote compact task: request timed out", TEMPORARY),
        ("other", "timeout waiting for child process to exit", TEMPORARY),
        ("other", "unexpected status 502 Bad Gateway: Unknown error", TEMPORARY),
        ("internalServerError", "internal error; agent loop died unexpectedly", TEMPORARY),
        ("serverOverloaded", "Selected model is at capacity.", TEMPORARY),
        (connection(None), "Connection failed: error sending request", TEMPORARY),
        ("usageLimitExceeded", "Quota exceeded. Check your plan and billing details.", NO_CREDIT),
        ("usageLimitExceeded", "To use Codex with your ChatGPT plan, upgrade", NO_CREDIT),
        ("usageLimitExceeded", "Your workspace is out of credits.", NO_CREDIT),
        ("usageLimitExceeded", "You hit your spend cap set in your workspace.", NO_CREDIT),
        ("projectSpendLimitExceeded", "No.", NO_CREDIT),
        ("other", rejection(code="billing_hard_limit_reached"), NO_CREDIT),
        ("usageLimitExceeded", "You've hit your usage limit. Try again later.", LIMITED),
        (connection(429), "exceeded retry limit, last status: 429", LIMITED),
        ("usageLimitExceeded", "Your usage limit for X. Switch to another model now", ONE_MODEL),
        ("unauthorized", "No.", NO_LOGIN),
        ("other", "unexpected status 401 Unauthorized: No.", NO_LOGIN),
        ("other", "Missing environment variable: `GATEWAY_KEY`.", NO_LOGIN),
        ("contextWindowExceeded", "Codex ran out of room", REFUSED),
        ("cyberPolicy", "No.", REFUSED),
        ("other", "Image poisoning", REFUSED),
        ("other", "Incomplete response returned, reason: content_filter", REFUSED),
        (connection(413), "unexpected status 413 Payload Too Large", REFUSED),
        ("other", rejection(param="input[3].call_id"), REFUSED),
        ("other", rejection(param="reasoning.effort"), FAILED),
        ("other", "Fatal error: request timed out", FAILED),
        (None, "[]", FAILED),
    ],
)
def test_an_error_is_sorted(code, text, expected):
    ending = ending_for({"codexErrorInfo": code, "message": text}, None)
    assert (ending.outcome, ending.cause) == expected


def test_a_reset_on_another_day_is_read_from_the_text():
    text = "You've hit your usage limit. Try again at Mar 3rd, 2031 2:05 PM."

    ending = ending_for({"codexErrorInfo": "usageLimitExceeded", "message": text}, None)

    assert ending.reset_at == datetime(2031, 3, 3, 14, 6).astimezone().timestamp() * 1000
