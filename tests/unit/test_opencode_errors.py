"""The errors that OpenCode stores only after a minute of retries, and the rarer ones."""

import json

import pytest

from tasuki.domain.states import Cause, Outcome
from tasuki.runners.opencode.errors import ending_for


def api_error(status, message, body=None, **details):
    details |= {"message": message, "statusCode": status, "responseBody": json.dumps(body or {})}
    return {"name": "APIError", "data": details}


def sort(error, *, has_history=True, was_retried=False):
    return ending_for(error, "openai/gpt-4o", has_history=has_history, was_retried=was_retried)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        # This follows zen/util/handler.ts in the source of OpenCode's own gateway.
        (api_error(401, "No balance.", {"error": {"type": "CreditsError"}}), Cause.CREDIT),
        # These follow the pages about errors in Anthropic's, Google's and OpenAI's documentation.
        (api_error(400, "Your credit balance is too low to access the API."), Cause.CREDIT),
        (api_error(400, "API key not valid.", {"reason": "API_KEY_INVALID"}), Cause.LOGIN),
        (api_error(429, "Rate limit reached for gpt-4o in organization o."), Cause.MODEL_LIMIT),
        (api_error(429, "Rate limit reached for gpt-4o-mini in organization o."), None),
        # This follows googleauth.ts in Google's library for Node.
        ({"data": {"message": "Could not load the default credentials."}}, Cause.LOGIN),
    ],
)
def test_the_body_decides_where_the_status_misleads(error, cause):
    assert sort(error).cause is cause


def test_a_bad_request_blames_the_history_only_if_there_is_one():
    assert sort(api_error(400, "Invalid.")).cause is Cause.CONVERSATION
    assert sort(api_error(400, "Invalid."), has_history=False).cause is None


def test_an_error_is_temporary_if_opencode_retries_it():
    # These follow `fromError` in OpenCode's session/message-v2.ts.
    reset = api_error(None, "Connection reset by server", isRetryable=True)
    unknown = {"name": "UnknownError", "data": {"message": "terminated"}}
    assert sort(reset).outcome is sort(unknown, was_retried=True).outcome is Outcome.TRANSIENT
    assert sort(unknown).outcome is Outcome.FAILED
    assert sort(api_error(409, "Conflict.", isRetryable=True)).outcome is Outcome.TRANSIENT
    assert sort(api_error(404, "No such model.", isRetryable=True)).outcome is Outcome.FAILED


def test_the_reset_of_a_chatgpt_plan_is_read_from_the_body():
    # This follows `UsageErrorBody` in Codex's api_bridge.rs.
    body = {"error": {"type": "usage_limit_reached", "resets_at": 2_000_000_000}}
    assert sort(api_error(429, "The usage limit has been reached", body)).reset_at == 2 * 10**12
