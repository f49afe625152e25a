"""Reads what kind of error Codex reports, and when its quota returns."""

import re
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

from tasuki.runners.jsonrpc import JsonObject

_ERROR_STATUSES = {
    "unauthorized": HTTPStatus.UNAUTHORIZED,
    "apiKeySpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "projectSpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "organizationSpendLimitExceeded": HTTPStatus.PAYMENT_REQUIRED,
    "modelNotFound": HTTPStatus.NOT_FOUND,
    "usageLimitExceeded": HTTPStatus.TOO_MANY_REQUESTS,
    "rateLimitExceeded": HTTPStatus.TOO_MANY_REQUESTS,
    "internalServerError": HTTPStatus.SERVICE_UNAVAILABLE,
    "serverOverloaded": HTTPStatus.SERVICE_UNAVAILABLE,
    "flexUnavailable": HTTPStatus.SERVICE_UNAVAILABLE,
}
_TRY_AGAIN_AT = re.compile(
    r"again at (?:(?P<day>\w{3} \d+)\w\w, (?P<year>\d{4}) )?(?P<time>\d+:\d\d [AP]M)"
)


def http_status(error_info: Any) -> int | None:
    """Return the HTTP status that is nearest in meaning to a `codexErrorInfo`."""
    if isinstance(error_info, dict):  # A connection failed, perhaps before it got a status.
        details = next(iter(error_info.values()))
        return int(details.get("httpStatusCode") or HTTPStatus.SERVICE_UNAVAILABLE)
    return _ERROR_STATUSES.get(error_info)


def reset_time_of_limits(limits: JsonObject) -> int | None:
    """Return when the last of the exhausted rate limits is reset, in milliseconds."""
    latest = 0
    for window in (limits.get("primary"), limits.get("secondary")):
        if window and window["usedPercent"] >= 100:
            latest = max(latest, window.get("resetsAt") or 0)
    if not latest:
        return None
    return latest * 1000


def reset_time_in(error: str) -> int | None:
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
