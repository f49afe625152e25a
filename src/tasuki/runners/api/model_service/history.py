"""Translates between the agent's messages and those of pydantic-ai."""

from base64 import b64decode
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from tasuki.agent_loop.messages import Call, Message, Prompt, Reply, Result


def for_provider(system: str, messages: list[Message]) -> list[ModelMessage]:
    converted: list[ModelMessage] = []
    parts: list[ModelRequestPart] = []
    for message in _with_prompts_joined(messages):
        if message["role"] != "assistant":
            parts.append(_as_part(message))
            continue
        converted.append(ModelRequest(parts, instructions=system or None))
        converted += ModelMessagesTypeAdapter.validate_python([message["raw"]])
        parts = []
    return [*converted, ModelRequest(parts, instructions=system or None)]


def _with_prompts_joined(messages: list[Message]) -> list[Message]:
    """The templates of some models refuse two messages of the user in a row."""
    joined: list[Message] = []
    for message in messages:
        last = joined[-1] if joined else None
        if last and last["role"] == "user" and message["role"] == "user":
            text = f"{last['text']}\n\n{message['text']}"
            joined[-1] = {**last, "text": text, "images": last["images"] + message["images"]}
        else:
            joined.append(message)
    return joined


def as_reply(response: ModelResponse, window: int | None) -> Reply:
    [raw] = ModelMessagesTypeAdapter.dump_python([response], mode="json", exclude_none=True)
    return Reply(
        role="assistant",
        text=(response.text or "").strip(),
        calls=[_as_call(part) for part in response.tool_calls],
        is_cut_off=response.finish_reason == "length",
        tokens=response.usage.total_tokens,
        window=window,
        raw=raw,
    )


def _as_part(message: Prompt | Result) -> ModelRequestPart:
    content: Any = message["text"]
    if message["images"]:
        images = [
            BinaryContent(b64decode(image["base64"]), media_type=image["media_type"])
            for image in message["images"]
        ]
        content = [content, *images]

    if message["role"] == "user":
        return UserPromptPart(content)
    if message["is_error"]:
        return ToolReturnPart(message["name"], content, message["call"], outcome="failed")
    return ToolReturnPart(message["name"], content, message["call"])


def _as_call(part: ToolCallPart) -> Call:
    arguments: Any
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        arguments = part.args
    return Call(id=part.tool_call_id, name=part.tool_name, arguments=arguments)
