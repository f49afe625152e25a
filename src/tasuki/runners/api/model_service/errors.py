"""Sorts the errors of pydantic-ai, which has already read each provider's own codes."""

import re
from http import HTTPStatus

import httpx2
from pydantic_ai import exceptions

from tasuki.agent_loop.messages import Failure, Fault, Request
from tasuki.domain.text import clip

_LONGEST_TEXT = 2000
# The first class that matches decides.
_FAULTS = (
    (exceptions.ModelAuthenticationError, Fault.LOGIN),
    (exceptions.ModelQuotaExceededError, Fault.CREDIT),
    (exceptions.ModelRateLimitError, Fault.RATE_LIMIT),
    (exceptions.ModelNotFoundError, Fault.NO_SUCH_MODEL),
    (exceptions.ModelContextWindowExceededError, Fault.TOO_LONG),
    (exceptions.ModelRequestRejectedError, Fault.REFUSED),
    (exceptions.ContentFilterError, Fault.REFUSED),
    (exceptions.UserError, Fault.REFUSED),
)
_TOO_LONG_FOR_LLAMA_CPP = "exceed_context_size_error"
# No provider has a code for this. llama.cpp even calls it a server error.
_ABOUT_IMAGES = re.compile(r"\b(image|image_url|images|multimodal|vision)\b", re.IGNORECASE)


def classify(error: Exception, request: Request | None) -> Failure:
    text = clip(_describe(error), _LONGEST_TEXT)
    retry_after = getattr(error, "retry_after", None)
    return Failure(fault=_fault_of(error, request), text=text, retry_after=retry_after)


def _fault_of(error: Exception, request: Request | None) -> Fault:
    status = getattr(error, "status_code", None)
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return Fault.TOO_LONG
    if getattr(error, "provider_error_type", None) == _TOO_LONG_FOR_LLAMA_CPP:
        return Fault.TOO_LONG
    if isinstance(error.__cause__, httpx2.ConnectError) or getattr(error, "phase", "") == "connect":
        return Fault.UNREACHABLE

    fault = next((fault for kind, fault in _FAULTS if isinstance(error, kind)), Fault.TEMPORARY)
    if fault is Fault.CREDIT and status == HTTPStatus.TOO_MANY_REQUESTS and _is_googles(error):
        return Fault.RATE_LIMIT  # Its daily quota comes back by itself.
    may_be_about_images = fault in (Fault.REFUSED, Fault.TEMPORARY, Fault.NO_SUCH_MODEL)
    if may_be_about_images and request and _refuses_images(error, request):
        return Fault.NO_IMAGES
    return fault


def _refuses_images(error: Exception, request: Request) -> bool:
    has_images = any(message.get("images") for message in request["messages"])
    words = _message_of(error).replace(request["model"], "")  # Its name may hold "vision".
    return has_images and bool(_ABOUT_IMAGES.search(words))


def _is_googles(error: Exception) -> bool:
    return getattr(error, "provider_error_code", None) == "RESOURCE_EXHAUSTED"


def _describe(error: Exception) -> str:
    status = getattr(error, "status_code", None)
    if status:
        return f"HTTP {status}: {_message_of(error)}"
    return _message_of(error)


def _message_of(error: Exception) -> str:
    """Return the provider's own sentence, without the fields around it."""
    match getattr(error, "body", None):
        case {"error": {"message": str(message)}} | {"message": str(message)}:
            return message
        case body if body and hasattr(error, "status_code"):
            return str(body)
    return str(error) or type(error).__name__
