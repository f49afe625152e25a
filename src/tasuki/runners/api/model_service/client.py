"""Makes requests to one provider through pydantic-ai."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from tasuki.agent_loop.messages import Reply, Request, Usage
from tasuki.domain.providers import Api, Provider
from tasuki.runners.api.model_service import costs, forced_calls, history, providers

_TIMEOUT = 24 * 3600  # A local model can be silent for long. The run has `limits.silence`.


class Client:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._model = cache(partial(providers.create_model, provider))

    async def ask(self, request: Request, report: Callable[[Usage | None], None]) -> Reply:
        """`report` is called for each piece of the reply, and at the end with the usage."""
        model = self._model(request["model"])
        settings = ModelSettings(cache=True, max_retries=0, timeout=_TIMEOUT)
        if request["longest_reply"]:
            settings["max_tokens"] = request["longest_reply"]
        tools = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["inputSchema"],
                strict=False,
            )
            for tool in request["tools"]
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        if request["forced_tools"]:
            parameters = forced_calls.with_schema(parameters, request)

        messages = history.for_provider(request["system"], request["messages"])
        is_stuck = False
        async with model_request_stream(
            model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            try:
                async for _ in stream:
                    report(None)
                    is_stuck = bool(request["forced_tools"]) and forced_calls.is_stuck(stream.get())
                    if is_stuck:
                        break
            finally:  # A reply that breaks off has its price too.
                response = stream.get()
                if not response.usage.input_tokens:
                    response.usage = costs.guessed_usage(request, response)
                cost = costs.of_response(self._provider, request["model"], response)
                report(Usage(tokens=response.usage.total_tokens, cost_usd=cost))

        if response.finish_reason == "content_filter":
            raise exceptions.ContentFilterError("The model has refused to answer.")
        if is_stuck:
            response.finish_reason = "length"
        if request["forced_tools"]:
            response = forced_calls.as_call(response)
        return history.as_reply(response, model.context_window)

    async def list_models(self) -> list[str]:
        """pydantic-ai has no call for this, so it goes to the provider's own library."""
        library: Any = self._model("any").client  # type: ignore[attr-defined]
        if self._provider.api is Api.GOOGLE:
            return [model.name async for model in await library.aio.models.list()]
        return [model.id async for model in library.with_options(max_retries=0).models.list()]
