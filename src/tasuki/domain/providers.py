"""Says how the runner `api` reaches a model, which is named as PROVIDER:NAME."""

import re
from dataclasses import field
from enum import StrEnum

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.text import folded

_SMALLEST_CONTEXT = 4096
_ADDRESS = r"(?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/\S*)?"


class Api(StrEnum):
    """The protocol that a provider speaks. The first three are also the built-in providers."""

    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    GOOGLE = "google"
    COMPATIBLE = "compatible"


# The first of a provider's variables that is set has its key.
KEY_VARIABLES = {
    Api.ANTHROPIC: ("ANTHROPIC_API_KEY",),
    Api.OPENAI: ("OPENAI_API_KEY",),
    Api.GOOGLE: ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
URL_VARIABLES = {
    Api.ANTHROPIC: "ANTHROPIC_BASE_URL",
    Api.OPENAI: "OPENAI_BASE_URL",
    Api.GOOGLE: "GOOGLE_GEMINI_BASE_URL",
}


@immutable
class ProviderSettings:
    """The settings under [providers.NAME]."""

    base_url: str | None = None
    key: str | None = None  # This is the name of the variable that holds the key.
    context: int | None = None  # The server gives a conversation this many tokens.
    # These are in US dollars for a million tokens.
    input_price: float | None = None
    output_price: float | None = None


@immutable
class Provider:
    """A provider, with the address and the key that an environment gives it."""

    name: str
    api: Api
    settings: ProviderSettings
    base_url: str | None
    key_variable: str | None  # It is None for an endpoint that needs no key.
    key: str | None = field(default=None, repr=False)


@immutable
class Model:
    provider: Provider
    name: str

    def __str__(self) -> str:
        return f"{self.provider.name}:{self.name}"


def checked(entries: dict[str, ProviderSettings]) -> dict[str, ProviderSettings]:
    """Return the user's providers under their names in lower case, or refuse a wrong one."""
    normal = {}
    for typed_name, entry in entries.items():
        name = folded(typed_name)
        if not re.fullmatch(r"[\w-]{1,40}", name):
            raise Invalid("api.not_a_provider_name", name=typed_name[:80])
        if name in normal:
            raise Invalid("fields.given_twice", key=f"providers.{name}")
        _check(name, entry)
        normal[name] = entry
    return normal


def _check(name: str, entry: ProviderSettings) -> None:
    if entry.base_url is None and name not in KEY_VARIABLES:
        raise Invalid("api.needs_base_url", name=name)
    if entry.base_url is not None and not re.fullmatch(_ADDRESS, entry.base_url):
        raise Invalid("api.not_an_address", name=name)
    # Some keys could pass for a name, but a name is not that long in mixed case.
    if entry.key and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,29}", entry.key, re.ASCII):
        raise Invalid("api.key_is_no_name", name=name)
    if entry.context is not None and entry.context < _SMALLEST_CONTEXT:
        raise Invalid("api.small_context", name=name, least=_SMALLEST_CONTEXT)
    if (entry.input_price is None) != (entry.output_price is None):
        raise Invalid("api.half_a_price", name=name)
