"""Makes requests to one provider through pydantic-ai. Only that provider's library is loaded."""

from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from tasuki.agent_loop.messages import Reply, Request
from tasuki.domain.providers import Api, Provider
from tasuki.runners.api.model_service import costs, forced_calls, history

_TIMEOUT = 24 * 3600  # A local model can be silent for long. The run has `limits.silence`.


class Client:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._model = cache(self._create_model)

    async def ask(self, request: Request, on_progress: Callable[[], None]) -> Reply:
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
        if request["must_call"]:
            parameters = forced_calls.with_schema(parameters)

        async with model_request_stream(
            model,
            history.for_provider(request["system"], request["messages"]),
            model_settings=settings,
            model_request_parameters=parameters,
        ) as stream:
            async for _ in stream:
                on_progress()
        response = stream.get()
        if request["must_call"]:
            response = forced_calls.as_call(response)

        if response.finish_reason == "content_filter":
            raise exceptions.ContentFilterError("The model has refused to answer.")
        if not response.usage.input_tokens:
            response.usage = costs.guessed_usage(request, response)
        cost = costs.of_response(self._provider, request["model"], response)
        return history.as_reply(response, cost, model.context_window)

    async def list_models(self) -> list[str]:
        """pydantic-ai has no call for this, so it goes to the provider's own library."""
        library: Any = self._model("any").client  # type: ignore[attr-defined]
        if self._provider.api is Api.GOOGLE:
            return [model.name async for model in await library.aio.models.list()]
        return [model.id async for model in library.with_options(max_retries=0).models.list()]

    def _create_model(self, name: str) -> Model:
        key, url = self._provider.key, self._provider.base_url
        match self._provider.api:
            case Api.ANTHROPIC:
                from pydantic_ai.models.anthropic import AnthropicModel
                from pydantic_ai.providers.anthropic import AnthropicProvider

                return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
            case Api.OPENAI:
                from pydantic_ai.models import openai
                from pydantic_ai.providers.openai import OpenAIProvider

                return openai.OpenAIResponsesModel(
                    name,
                    provider=OpenAIProvider(api_key=key, base_url=url),
                    settings=openai.OpenAIResponsesModelSettings(openai_store=False),
                )
            case Api.GOOGLE:
                from pydantic_ai.models.google import GoogleModel
                from pydantic_ai.providers.google import GoogleProvider

                return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url))
            case Api.COMPATIBLE:
                from pydantic_ai.models.openai import OpenAIChatModel
                from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

                endpoint = OpenAICompatibleProvider("endpoint", base_url=url or "", api_key=key)
                profile = ModelProfile(supports_json_schema_output=True)
                # A small model that may make several calls at once invents their results.
                settings = ModelSettings(parallel_tool_calls=False)
                return OpenAIChatModel(name, provider=endpoint, settings=settings, profile=profile)
