"""Sorts the errors that Codex reports, and reads when its quota returns.

Codex gives several kinds of error one code. Those are told apart by the fixed words that its
`protocol/src/error.rs` gives them.
"""

import json
import re
from datetime import datetime, timedelta
from http import HTTPStatus

from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.restrictions import table

VENDOR = Vendor("Codex", Message("agent_errors.log_in_to_codex"))

_STATUSES = {
    "unauthorized": HTTPStatus.UNAUTHORIZED,
    "apiKeySpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "projectSpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "organizationSpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "modelNotFound": HTTPStatus.NOT_FOUND,
    "internalServerError": HTTPStatus.SERVICE_UNAVAILABLE,
    "serverOverloaded": HTTPStatus.SERVICE_UNAVAILABLE,
    "flexUnavailable": HTTPStatus.SERVICE_UNAVAILABLE,
    "policyCapacityUnavailable": HTTPStatus.SERVICE_UNAVAILABLE,
}
_REFUSALS = ("contextWindowExceeded", "cyberPolicy", "bioPolicy", "misalignmentPolicyViolation")

_WHILE_COMPACTING = "Error running remote compact task: "  # Any other error can follow this.
_NO_CREDIT = re.compile(r"Quota exceeded|To use Codex with|out of credits|hit your spend cap")
_ONE_MODEL = "Switch to another model"
_REFUSED = re.compile(r"Invalid (prompt|image)|Image poisoning|.*reason: content_filter$")
_TEMPORARY = re.compile(
    r"stream disconnected|request timed out|timeout waiting|Incomplete response|Connection failed"
    r"|Error while reading the server response"
)
_UNEXPECTED_STATUS = re.compile(r"unexpected status (\d{3})")
_MISSING_VARIABLE = re.compile(r"Missing environment variable: `(\w+)`")
_TRY_AGAIN_AT = re.compile(
    r"again at (?:(?P<day>\w{3} \d+)\w\w, (?P<year>\d{4}) )?(?P<time>\d+:\d\d [AP]M)"
)


def ending_for(error: JsonObject, reset_at: int | None) -> Ending:
    """Sort the error of a turn. `reset_at` is what Codex has last said about its limits."""
    kind, text = error.get("codexErrorInfo"), error["message"]
    if isinstance(kind, dict):  # A connection failed, perhaps before it got a status.
        status = table(kind, next(iter(kind))).get("httpStatusCode")
        return VENDOR.failure(status or HTTPStatus.SERVICE_UNAVAILABLE, text, reset_at)

    if kind in _STATUSES:
        return VENDOR.failure(_STATUSES[kind], text)
    if kind in _REFUSALS:
        return VENDOR.conversation_refused(text)
    if kind == "usageLimitExceeded" and _NO_CREDIT.search(text):
        return VENDOR.no_credit(text)
    if kind in ("usageLimitExceeded", "rateLimitExceeded"):
        reset_at = reset_at or _reset_time_in(text)
        return VENDOR.rate_limited(text, reset_at, only_this_model=_ONE_MODEL in text)
    return _ending_for_text(text.removeprefix(_WHILE_COMPACTING))


def _ending_for_text(text: str) -> Ending:
    """Sort an error for which Codex has no code of its own."""
    if _REFUSED.match(text):
        return VENDOR.conversation_refused(text)
    if _TEMPORARY.match(text):
        return VENDOR.temporary(text)

    unexpected = _UNEXPECTED_STATUS.match(text)
    if unexpected:
        return VENDOR.failure(int(unexpected[1]), text)

    missing = _MISSING_VARIABLE.match(text)
    if missing:
        advice = Message("codex.set_variable", variable=missing[1])
        return Vendor(VENDOR.name, advice).no_login(text)

    rejection = _rejection_in(text)
    if not rejection:
        return VENDOR.failure(None, text)
    reason = str(rejection.get("message") or text)
    if rejection.get("code") == "billing_hard_limit_reached":
        return VENDOR.no_credit(reason)
    if str(rejection.get("param") or "input").startswith("input"):  # That is the history.
        return VENDOR.conversation_refused(reason)
    return VENDOR.failure(HTTPStatus.BAD_REQUEST, reason)


def _rejection_in(text: str) -> JsonObject:
    """Return the provider's error for a status of 400, whose body Codex passes on as it is."""
    try:
        return table(json.loads(text), "error")
    except ValueError:
        return {}


def reset_time_of_limits(limits: JsonObject) -> int | None:
    """Return when the last of the exhausted rate limits is reset, in milliseconds."""
    latest = 0
    for window in (limits.get("primary"), limits.get("secondary")):
        if window and window["usedPercent"] >= 100:
            latest = max(latest, window.get("resetsAt") or 0)
    if not latest:
        return None
    return latest * 1000


def _reset_time_in(error: str) -> int | None:
    """Return the time that an error's text names, in milliseconds.

    The reset of a subscription's quota may be given nowhere else. It is in local time, with the
    day if that is not today.
    """
    match = _TRY_AGAIN_AT.search(error)
    if not match:
        return None

    date = datetime.now().astimezone().strftime("%b %d, %Y")
    if match["day"]:
        date = f"{match['day']}, {match['year']}"
    moment = datetime.strptime(f"{date} {match['time']}", "%b %d, %Y %I:%M %p").astimezone()
    end_of_minute = moment + timedelta(minutes=1)
    return int(end_of_minute.timestamp() * 1000)
