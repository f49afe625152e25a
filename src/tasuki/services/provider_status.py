"""Tests the providers of the runner `api`, for `doctor`."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tasuki.agent_loop.messages import Request, prompt
from tasuki.agent_loop.model_link import ModelFailed, ModelLink
from tasuki.config import models
from tasuki.config.catalog import Catalog
from tasuki.domain.errors import TasukiError
from tasuki.domain.messages import Message, Text, some_of
from tasuki.domain.profiles import API, Profile
from tasuki.domain.providers import Api, Model, Provider
from tasuki.domain.tool_schemas import ToolSpec
from tasuki.runners.api import endings, service_start

_TIMEOUT = 60  # The unit is seconds. A local server may first have to load its model.
_LONGEST_REPLY = 1024  # The unit is tokens. A model may reason before it calls the tool.
_TOOL = ToolSpec(
    name="ping",
    description="Tests the connection.",
    inputSchema={"type": "object", "properties": {}},
)


class Status(NamedTuple):
    status: str
    detail: Text
    remedy: Text = ""


def findings(catalog: Catalog) -> Iterator[Status]:
    """Ask each model that the user has named to call a tool. Ask other providers for their list.

    A key in the environment alone configures nothing, so it is not used.
    """
    chosen: dict[str, Model] = {}
    for name in _named_models(catalog):
        try:
            model = models.choose(catalog.home, name, os.environ)
            chosen[str(model)] = model
        except TasukiError as error:
            yield Status("warning", error.message)

    for model in chosen.values():
        yield _test(catalog.home, model.provider, model)
    used = {model.provider.name for model in chosen.values()}
    for name in catalog.user.providers:
        if name not in used:
            yield _test(catalog.home, models.provider(catalog.user, name, os.environ), None)


def _named_models(catalog: Catalog) -> list[str | None]:
    """None stands for the default model. A repository's profile must not make `doctor` spend."""
    names: list[str | None] = []
    if catalog.user.model or catalog.user.runner == API:
        names.append(None)
    for entry in catalog.profiles.values():
        if isinstance(entry.item, Profile) and not entry.from_repo and not entry.vendor:
            profile = entry.item
            has_provider = models.names_a_provider(catalog.user, profile.model)
            if profile.runner == API or (has_provider and not profile.runner):
                names.append(profile.model)
    return list(dict.fromkeys(names))


def _test(home: Path, provider: Provider, model: Model | None) -> Status:
    name = str(model or provider.name)
    ending = endings.missing_key(provider, name)
    if not ending:
        try:
            with closing(ModelLink(partial(service_start.start, home, provider), _TIMEOUT)) as link:
                if model:
                    return _ask_for_a_call(link, model)
                return _ask_for_models(link, provider)
        except TimeoutError:
            return Status("warning", Message("api.no_answer", name=name, seconds=_TIMEOUT))
        except ModelFailed as error:
            ending = endings.ending_for(error.failure, provider, name, home)
    return Status("warning", ending.error or "")


def _ask_for_a_call(link: ModelLink, model: Model) -> Status:
    request = Request(
        model=model.name,
        system="You test a connection.",
        tools=[_TOOL],
        messages=[prompt("Call the tool `ping`.")],
        longest_reply=_LONGEST_REPLY,
        forced_tools=[],
        writes_whole_files=False,
    )
    provider = model.provider
    if not link.ask(request, retries=False)["calls"]:
        detail = Message("api.calls_no_tools", model=str(model))
        return Status("warning", detail, Message("api.enable_tools"))

    remedy: Text = ""
    if provider.api is Api.COMPATIBLE and not provider.settings.context:
        remedy = Message("api.set_context", name=provider.name)
    return Status("ok", Message("api.works", model=str(model)), remedy)


def _ask_for_models(link: ModelLink, provider: Provider) -> Status:
    names = link.list_models()
    if not names:
        return Status("warning", Message("api.serves_nothing", name=provider.name))
    return Status("ok", Message("api.serves", name=provider.name, models=some_of(names)))
