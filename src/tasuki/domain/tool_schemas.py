"""Describes a tool to a model. A tool is a class: its docstring, and a field for each argument."""

import typing
from dataclasses import MISSING, field, fields, is_dataclass
from enum import StrEnum
from typing import Any, TypedDict

from tasuki.domain.fields import required_type

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", float: "number"}


class ToolSpec(TypedDict):
    """A tool as MCP lists it."""

    name: str
    description: str
    inputSchema: dict[str, Any]


def about(text: str, default: Any = MISSING) -> Any:
    """Declare an argument together with its description."""
    return field(default=default, metadata={"description": text})


def describe_tool(name: str, tool: type[Any], more: str = "") -> ToolSpec:
    """Return a tool as MCP lists it. `more` is added to its description."""
    description = " ".join((tool.__doc__ or "").split())  # A docstring's line breaks mean nothing.
    return {"name": name, "description": description + more, "inputSchema": schema(tool)}


def schema(hint: Any) -> dict[str, Any]:
    """Return the JSON Schema for a type."""
    if is_dataclass(hint):
        return _object_schema(hint)
    if typing.get_origin(hint) is tuple:
        return {"type": "array", "items": schema(typing.get_args(hint)[0])}
    if isinstance(hint, type) and issubclass(hint, StrEnum):
        return {"type": "string", "enum": list(hint)}
    return {"type": _JSON_TYPES.get(hint, "object")}


def _object_schema(cls: Any) -> dict[str, Any]:
    properties = {}
    required = []
    for argument in fields(cls):
        properties[argument.name] = schema(required_type(argument.type)) | dict(argument.metadata)
        if argument.default is MISSING and argument.default_factory is MISSING:
            required.append(argument.name)
    return {"type": "object", "properties": properties, "required": required}
