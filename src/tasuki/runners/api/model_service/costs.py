"""Prices a model's response."""

import json
import re
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from tasuki.agent_loop.context_window import estimate_tokens, tokens_in
from tasuki.agent_loop.messages import Request
from tasuki.domain.providers import Api, Provider
from tasuki.runners import prices
from tasuki.sandbox.network import endpoints

_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".ts.net")
# Nobody can run these themselves, so a local server that has one is a proxy to a paid service.
_ONLY_FOR_HIRE = re.compile(
    r"\b(claude|sonnet|opus|haiku|gemini|grok|gpt-?[3-9]|o[1-9]\b)", re.IGNORECASE
)


def of_response(provider: Provider, model: str, response: ModelResponse) -> float:
    """Go by the user's prices, or else by the list. A server of the user's own is free."""
    usage, own = response.usage, provider.settings
    if own.input_price is not None and own.output_price is not None:
        return (own.input_price * usage.input_tokens + own.output_price * usage.output_tokens) / 1e6

    if _is_own_server(provider) and not _ONLY_FOR_HIRE.search(model):
        return 0
    with suppress(LookupError, ValueError, AssertionError):
        return float(response.cost().total_price)
    fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    estimate = prices.estimate(
        model.rpartition("/")[2],
        fresh=max(fresh, 0),
        cache_read=usage.cache_read_tokens,
        cache_write=usage.cache_write_tokens,
        output=usage.output_tokens,
    )
    return estimate.cost_usd or 0


def guessed_usage(request: Request, response: ModelResponse) -> RequestUsage:
    """Some servers count no tokens. A budget has to stop their runs too."""
    sent = estimate_tokens(request["system"] + json.dumps(request["tools"]), request["messages"])
    written = [response.text or "", *(call.args_as_json_str() for call in response.tool_calls)]
    return RequestUsage(input_tokens=sent, output_tokens=tokens_in("".join(written)))


def _is_own_server(provider: Provider) -> bool:
    if provider.api is not Api.COMPATIBLE:
        return False
    host = urlsplit(provider.base_url or "").hostname or ""
    address = endpoints.as_address(host)
    if address:
        return not address.is_global
    return "." not in host or host.endswith(_LOCAL_ENDINGS)
