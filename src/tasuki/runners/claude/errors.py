"""Sorts Claude Code's errors by the fields with which it reports them."""

import re
from http import HTTPStatus

from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.runners.claude import providers
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import table

VENDOR = Vendor("Claude Code", Message("agent_errors.log_in_to_claude"))

# Claude Code has already tried to compact or repair a conversation that ends for these reasons.
_OVERFLOWS = ("prompt_too_long", "blocking_limit", "rapid_refill_breaker", "image_error")
_LOGIN_ERRORS = (
    *("authentication_failed", "cloud_credential_error", "oauth_org_not_allowed"),
    *("account_on_hold", "verification_required"),
)
_MODEL_LIMITS = ("seven_day_opus", "seven_day_sonnet", "seven_day_overage_included")
# The provider gives every bad request the same code, so only its own sentence tells them apart.
_SPENDING_CAP = re.compile(r"reached your specified (workspace )?API usage limits")
_ABOUT_HISTORY = re.compile(
    r"\bmessages[.:]|tool[_ ](use|result)|`(redacted_)?thinking`|too long|context (limit|window)"
    r"|content filtering|request body is not valid JSON",
    re.IGNORECASE,
)


def sort(turn: Turn, result: JsonObject, message: JsonObject, limit: JsonObject) -> Ending:
    """Describe a `result` event that is an error.

    `message` is the last `assistant` event, and `limit` the last news of a subscription's limits.
    """
    error = result.get("result") or "\n".join(result.get("errors", [])) or turn.complaint()
    code = message.get("error")
    detail = str(result.get("api_error") or "")
    status = result.get("api_error_status")

    if result.get("terminal_reason") in _OVERFLOWS or result.get("stop_reason") == "refusal":
        return VENDOR.conversation_refused(error)
    if code in _LOGIN_ERRORS or detail == "org_disabled_credential":
        return _with_login_advice(turn).no_login(error)
    if code == "billing_error" or detail.endswith("credits_required"):
        return VENDOR.no_credit(error)
    if code == "rate_limit":
        return _sort_limit(table(message, "api_error_params"), limit, error)
    if code in ("server_error", "overloaded", "max_output_tokens"):
        return VENDOR.temporary(error)
    if code == "model_not_found":
        return VENDOR.failure(HTTPStatus.NOT_FOUND, error)

    if status == HTTPStatus.BAD_REQUEST and _SPENDING_CAP.search(error):
        return VENDOR.no_credit(error)
    if status == HTTPStatus.BAD_REQUEST and _ABOUT_HISTORY.search(error):
        return VENDOR.conversation_refused(error)
    return VENDOR.failure(status, error)


def _with_login_advice(turn: Turn) -> Vendor:
    variables = providers.variables_in_force(turn.env, turn.checkout)
    for switch in providers.active_switches(variables):
        return Vendor(VENDOR.name, Message("claude.log_in_to_cloud", switch=switch))
    return VENDOR


def _sort_limit(details: JsonObject, limit: JsonObject, error: str) -> Ending:
    limit = table(details, "rate_limit_info") or limit
    if limit.get("status") != "rejected":
        return VENDOR.rate_limited(error)

    reset_at = None
    if isinstance(limit.get("resetsAt"), int):
        reset_at = limit["resetsAt"] * 1000
    # A plan's limit ends by itself, also if the credit that would go beyond it is used up.
    if not reset_at and (limit.get("errorCode") or limit.get("overageDisabledReason")):
        return VENDOR.no_credit(error)

    is_for_model = (
        details.get("limit_kind") == "model" or limit.get("rateLimitType") in _MODEL_LIMITS
    )
    return VENDOR.rate_limited(error, reset_at, only_this_model=is_for_model)
