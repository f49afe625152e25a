"""Sets pydantic-ai up for a provider. Only that provider's library is loaded."""

from urllib.parse import urlsplit

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from tasuki.domain.providers import Api, Provider

_OPENROUTER = "openrouter.ai"


def create_model(provider: Provider, name: str) -> Model:
    key, url = provider.key, provider.base_url
    match provider.api:
        case Api.ANTHROPIC:
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
        case Api.OPENAI:
            from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
            from pydantic_ai.providers.openai import OpenAIProvider

            settings = OpenAIResponsesModelSettings(openai_store=False)
            return OpenAIResponsesModel(
                name, provider=OpenAIProvider(api_key=key, base_url=url), settings=settings
            )
        case Api.GOOGLE:
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url))

    if key and urlsplit(url or "").hostname == _OPENROUTER:
        return _on_openrouter(name, url, key)
    return _on_endpoint(name, url or "", key)


def _on_openrouter(name: str, url: str | None, key: str) -> Model:
    """Some of its models cache a prompt only if the request marks it in OpenRouter's own way."""
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    return OpenRouterModel(name, provider=OpenRouterProvider(api_key=key, base_url=url))


def _on_endpoint(name: str, url: str, key: str | None) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        openai_chat_supports_max_completion_tokens=False,  # Ollama knows only `max_tokens`.
        openai_chat_streaming_requires_finish_reason=True,  # A cut stream is an error.
    )
    # A small model that may make several calls at once invents their results.
    settings = ModelSettings(parallel_tool_calls=False)
    endpoint = OpenAICompatibleProvider("endpoint", base_url=url, api_key=key)
    return OpenAIChatModel(name, provider=endpoint, settings=settings, profile=profile)
