"""Turns a failed request into the outcome of a run."""

import time
from http import HTTPStatus
from pathlib import Path

from tasuki.agent_loop.messages import Failure, Fault
from tasuki.domain.messages import Message
from tasuki.domain.providers import Provider
from tasuki.domain.runs import Ending
from tasuki.runners.api import service_start
from tasuki.runners.failures import Vendor


def vendor_of(provider: Provider, name: str) -> Vendor:
    if provider.key_variable:
        return Vendor(name, Message("api.set_key", variable=provider.key_variable))
    return Vendor(name, Message("api.name_key", name=provider.name))


def missing_key(provider: Provider, name: str) -> Ending | None:
    if provider.key or not provider.key_variable:
        return None
    return vendor_of(provider, name).no_login(Message("api.no_key", variable=provider.key_variable))


def ending_for(failure: Failure, provider: Provider, name: str, home: Path) -> Ending:
    """`name` is what the error calls the model."""
    vendor, text = vendor_of(provider, name), failure["text"]
    match failure["fault"]:
        case Fault.LOGIN:
            return vendor.no_login(text)
        case Fault.CREDIT:
            return vendor.no_credit(text)
        case Fault.RATE_LIMIT:
            # The runner's other models may be another provider's, so only this one is paused.
            return vendor.rate_limited(text, _reset_at(failure), only_this_model=True)
        case Fault.NO_SUCH_MODEL:
            return vendor.failure(HTTPStatus.NOT_FOUND, text)
        case Fault.TOO_LONG | Fault.NO_IMAGES | Fault.REFUSED:
            return vendor.conversation_refused(text)
        case Fault.UNREACHABLE:
            url = provider.base_url or provider.name
            return vendor.temporary(Message("api.unreachable", url=url, error=text))
        case Fault.SERVICE_ENDED:
            return vendor.temporary(Message("api.service_ended", log=service_start.log_of(home)))
    return vendor.temporary(text)


def _reset_at(failure: Failure) -> int | None:
    if failure["retry_after"] is None:
        return None
    return int((time.time() + failure["retry_after"]) * 1000)
