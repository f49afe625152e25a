"""Sorts the error that OpenCode stores with a failed message.

The names and fields are those of its session/message-v2.ts, provider/error.ts and session/retry.ts.
"""

import re
import time
from http import HTTPStatus

from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.runners.failures import Vendor
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.restrictions import table

VENDOR = Vendor("OpenCode", Message("agent_errors.log_in_to_opencode"))

# OpenCode's own back-off is shorter than this, so a longer wait is one that the provider named.
_LONGEST_BACKOFF_MS = 60_000
# OpenAI says this with 429, Anthropic with 400, and OpenCode's own gateway with 401.
_NO_CREDIT = re.compile(
    r"insufficient_quota|usage_not_included|credit balance is too low"
    r"|CreditsError|MonthlyLimitError|UserLimitError"
    r"|exceeded your current quota.*platform\.openai\.com"  # Google has these words for a limit.
)
# Google says the first with 400. The others come from the clouds' libraries, before any request.
_NO_LOGIN = re.compile(
    r"API_KEY_INVALID|credential provider failed|load the default credentials|invalid_grant"
    r"|az login|Token refresh failed"
)
_FREE_MODELS_LIMIT = "FreeUsageLimitError"
_RESET_IN_BODY = re.compile(r'"resets_at":\s*(\d+)')
_BAD_REQUESTS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)


def ending_for(error: JsonObject, model: str, *, has_history: bool, was_retried: bool) -> Ending:
    """Say how a turn ended. OpenCode retries the errors that it holds temporary."""
    name, details = error.get("name"), table(error, "data")
    text = str(details.get("message") or name)
    reply = f"{text}\n{details.get('responseBody', '')}"
    status = details.get("statusCode")

    if name in ("ContextOverflowError", "ContentFilterError"):
        return VENDOR.conversation_refused(text)
    if _NO_CREDIT.search(reply):
        return VENDOR.no_credit(text)
    if name == "ProviderAuthError" or _NO_LOGIN.search(reply):
        return VENDOR.no_login(text)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        only_this_model = _FREE_MODELS_LIMIT in reply or _names_model(reply, model)
        return VENDOR.rate_limited(text, _reset_in(details), only_this_model)
    if "invalid_prompt" in reply or (status in _BAD_REQUESTS and has_history):
        return VENDOR.conversation_refused(text)
    # It also retries OpenAI's 404, but a wrong name for a model stays wrong.
    if (was_retried or details.get("isRetryable")) and status != HTTPStatus.NOT_FOUND:
        return VENDOR.temporary(text)
    return VENDOR.failure(status, text)


def ending_for_wait(retry: JsonObject, model: str) -> Ending | None:
    """End a turn in which OpenCode waits in vain, or for long. It would wait days in silence."""
    if _NO_CREDIT.search(retry.get("message", "")):
        return VENDOR.no_credit(retry["message"])
    if retry.get("next", 0) <= time.time() * 1000 + _LONGEST_BACKOFF_MS:
        return None
    is_free_model = table(retry, "action").get("reason") == "free_tier_limit"
    only_this_model = is_free_model or _names_model(retry["message"], model)
    return VENDOR.rate_limited(retry["message"], int(retry["next"]), only_this_model)


def _names_model(reply: str, model: str) -> bool:
    """Say whether a limit is for one model. Providers then name the model in their reply."""
    name = model.partition("/")[2]
    return bool(name and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", reply))


def _reset_in(details: JsonObject) -> int | None:
    """Return when a limit ends, in milliseconds. A ChatGPT plan names that in the body."""
    in_body = _RESET_IN_BODY.search(details.get("responseBody", ""))
    if in_body:
        return int(in_body[1]) * 1000
    seconds = str(table(details, "responseHeaders").get("retry-after", ""))
    if seconds.isdecimal():
        return int((time.time() + int(seconds)) * 1000)
    return None
