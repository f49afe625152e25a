"""Makes a weak model's whole reply one tool call.

Such a model tends to describe the work in place of doing it. `tool_choice` does not help: Ollama
ignores it, and llama.cpp still allows any amount of text before the call. But these servers can
hold a reply to a JSON Schema, token by token.
"""

import json
import os
import re
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from tasuki.agent_loop import whole_files
from tasuki.agent_loop.messages import Request

_TAIL = 240  # A reply is stuck if so many characters at its end are one short text over and over.
_REPETITION = re.compile(r"(.{1,30}?)\1+.{0,30}", re.DOTALL)


def with_schema(parameters: ModelRequestParameters, request: Request) -> ModelRequestParameters:
    """Allow only the forced tools. The prompt still lists all, so it stays in the cache."""
    calls = [
        {
            "type": "object",
            "properties": {"name": {"const": tool.name}, "arguments": _arguments_of(tool, request)},
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for tool in parameters.function_tools
        if tool.name in request["forced_tools"]
    ]
    output = OutputObjectDefinition({"anyOf": calls}, name="tool_call", strict=False)
    return replace(parameters, output_mode="native", output_object=output)


def _arguments_of(tool: ToolDefinition, request: Request) -> dict[str, Any]:
    """The content of a file comes in a reply of its own. See `agent_loop/whole_files.py`."""
    schema = tool.parameters_json_schema
    if tool.name != "write" or not request["writes_whole_files"]:
        return schema
    properties = {**schema["properties"], "content": {"const": whole_files.LATER}}
    return {**schema, "properties": properties}


def is_stuck(response: ModelResponse) -> bool:
    """A model that is held to a schema can fill its whole reply with, say, line ends."""
    tail = (response.text or "")[-_TAIL:]
    return len(tail) == _TAIL and bool(_REPETITION.fullmatch(tail))


def as_call(response: ModelResponse) -> ModelResponse:
    """Turn such a reply into an ordinary call. Leave any other reply as it is."""
    try:
        written = json.loads(response.text or "")
    except ValueError:
        return response

    match written:
        case {"name": str(name), "arguments": dict(arguments)} if not response.tool_calls:
            others = [part for part in response.parts if not isinstance(part, TextPart)]
            call_id = os.urandom(5).hex()[:9]  # Mistral's templates accept no other length.
            return replace(response, parts=[*others, ToolCallPart(name, arguments, call_id)])
    return response
