"""Dataclasses to and from columns. What is not a plain value is stored as JSON."""

import json
import typing
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from tasuki.domain.fields import required_type

T = TypeVar("T")
Reader = Callable[[Any], Any]


def to_column(value: Any) -> Any:
    if isinstance(value, tuple | list | dict) or is_dataclass(value):
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_given_fields)
        return text.encode(errors="backslashreplace").decode()  # A file's name may not be UTF-8.
    return value


def from_json(cls: type[T], text: str) -> T:
    return typing.cast(T, _reader(cls)(json.loads(text)))  # type: ignore[arg-type]


@cache
def columns(cls: Any, table: str = "") -> str:
    return ", ".join(f"{table}.{field.name}" if table else field.name for field in fields(cls))


@cache
def row_reader(cls: Any) -> Reader:
    readers = [_column_reader(required_type(field.type)) for field in fields(cls)]
    return lambda row: cls(*(None if cell is None else read(cell) for read, cell in zip(readers, row, strict=True)))


def _given_fields(instance: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(instance).items() if value is not None}


def _column_reader(hint: Any) -> Reader:
    read = _reader(hint)
    if typing.get_origin(hint) in (tuple, dict) or is_dataclass(hint):
        return lambda text: read(json.loads(text))
    return read


@cache
def _reader(hint: Any) -> Reader:
    if typing.get_origin(hint) is tuple:
        item = _reader(typing.get_args(hint)[0])
        return lambda values: tuple(map(item, values))
    if isinstance(hint, type) and is_dataclass(hint):
        readers = {field.name: _reader(required_type(field.type)) for field in fields(hint)}
        return lambda data: hint(**{name: readers[name](value) for name, value in data.items()})
    if isinstance(hint, type) and issubclass(hint, Enum | bool):
        return hint
    return lambda value: value
