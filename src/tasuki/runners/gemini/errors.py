"""Sorts Gemini CLI's errors as its own source does, in utils/googleQuotaErrors.ts and retry.ts.

Over ACP it passes on only a status and a message, and the status is 500 where it knows none.
"""

import re
import time
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.runners.failures import Vendor

VENDOR = Vendor("Gemini CLI", Message("agent_errors.log_in_to_gemini"))


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NO_LOGIN = _any_of(
    "API_KEY_INVALID",
    "API key (not valid|expired)",
    "Could not load the default credentials",
    "Could not refresh access token",
    "invalid_grant",
    "verify your account|validation required",
)
_NO_CREDIT = _any_of(
    r"\bspend(ing)?\s+cap\b",
    r"limit:\s*0(?!\d|\.\d)",  # The account's plan does not include the model.
    "credits are depleted|insufficient.*credits|credits? balance",
    "BILLING_DISABLED|enable billing|requires billing",
)
_BAD_CONVERSATION = _any_of(
    "input token count|maximum number of tokens|payload size exceeds",
    r"function (call|response) (turn|parts)|thought[_ ]signature",
    r"contents(\[\d+\]|\.parts)|multiturn requests|ends? with a (user|model)",
    "unable to process input|provided image is not valid|unsupported mime type",
    "Request contains an invalid argument",
)
_NO_SUCH_MODEL = _any_of(r"model\S* (\S+ )?(is |was )?not found", "Requested entity was not found")
_NO_CAPACITY = _any_of("exhausted your capacity|capacity exceeded|MODEL_CAPACITY_EXHAUSTED")
_DAILY_QUOTA = _any_of("daily quota|per ?day")
_ONE_MODEL = _any_of(r"(on|for) (this|the) model|\bmodel: |per[_ ]?(base_)?model|for model ")
_DELAY = re.compile(r"(?:retry after|retry in|reset after) ((?:[\d.]+(?:ms|[hms]))+)")
_CANCELLED_BY_SERVER = 499
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_RETRY_NOTICE = re.compile(r"\[Retry \d+/\d+\] (\w+)\.")
_BLOCKED = ("SAFETY_BLOCKED", "RECITATION_BLOCKED", "OTHER_BLOCKED")
_CUT = ("NO_FINISH_REASON", "NO_RESPONSE_TEXT", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")


def ending_of(status: int | None, error: str) -> Ending | None:
    """Return how an error ends the run, or None if its status alone says that."""
    if _NO_LOGIN.search(error):
        return VENDOR.no_login(error)
    if _NO_CREDIT.search(error):
        return VENDOR.no_credit(error)
    if _NO_CAPACITY.search(error):  # The status can also be 499 or 503.
        return VENDOR.rate_limited(error, _reset_at(error), only_this_model=True)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return VENDOR.rate_limited(error, _reset_at(error), bool(_ONE_MODEL.search(error)))
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return VENDOR.conversation_refused(error)
    if status == HTTPStatus.BAD_REQUEST and _BAD_CONVERSATION.search(error):
        return VENDOR.conversation_refused(error)
    if _NO_SUCH_MODEL.search(error):
        return VENDOR.failure(HTTPStatus.NOT_FOUND, error)
    if status == _CANCELLED_BY_SERVER:
        return VENDOR.temporary(error)
    return None


class Replies:
    """Notices a reply that was blocked or cut off, after which Gemini CLI just ends its turn.

    It names the fault only while it tries again, in what it shows as the model's thoughts.
    """

    def __init__(self) -> None:
        self._fault = ""
        self._has_text = False

    def follow(self, update: dict[str, object], text: str) -> None:
        kind = update.get("sessionUpdate")
        notice = _RETRY_NOTICE.match(text)
        if kind == "agent_thought_chunk" and notice:
            self._fault, self._has_text = notice[1], False
        elif kind == "agent_message_chunk":
            self._has_text = True
        elif kind == "tool_call" or (kind == "usage_update" and self._has_text):
            self._fault = ""  # A reply has arrived whole.

    def ending(self) -> Ending | None:
        if self._fault in _BLOCKED:
            return VENDOR.conversation_refused(Message("gemini.blocked", reason=self._fault))
        if self._fault in _CUT:
            return VENDOR.temporary(Message("gemini.broken_reply", reason=self._fault))
        return None


def _reset_at(error: str) -> int | None:
    delay = _DELAY.search(error)
    if _DAILY_QUOTA.search(error) and "reset after" not in error:
        return int(_next_midnight_in_california().timestamp() * 1000)
    if not delay:
        return None
    parts = re.findall(r"(\d+(?:\.\d+)?)(ms|[hms])", delay[1])
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    return int((time.time() + seconds) * 1000)


def _next_midnight_in_california() -> datetime:
    """Google's page on the Gemini API's rate limits says that daily quotas reset then."""
    from zoneinfo import ZoneInfo

    now = datetime.now(UTC).astimezone(ZoneInfo("America/Los_Angeles"))
    return now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
