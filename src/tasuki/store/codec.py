"""Turns dataclasses into columns and back. Whatever is not a plain value is stored as JSON.

The names of the fields are the storage and export format, unless `stored_as` gives another.
"""

import json
import typing
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from tasuki.domain.fields import required_type
from tasuki.domain.messages import Message

T = TypeVar("T")
Reader = Callable[[Any], Any]
Row = dict[str, Any]  # The keys are the names of fields, and the values are those of the columns.


def to_column(value: Any) -> Any:
    """Return a value as its column holds it."""
    if isinstance(value, tuple | list | dict | Message) or is_dataclass(value):
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_to_json)
        return text.encode(errors="backslashreplace").decode()  # A file's name may not be UTF-8.
    return value


def from_json(cls: type[T], text: str) -> T:
    """Make an instance from the JSON that `to_column` made of one."""
    instance: T = _reader(cls)(json.loads(text))  # type: ignore[arg-type]
    return instance


@cache
def stored_names(cls: Any) -> dict[str, str]:
    """Return the stored name of each field, in the order of the fields."""
    return {field.name: field.metadata.get("stored_as", field.name) for field in fields(cls)}


def by_stored_name(cls: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Replace the names of fields with their stored names. Other keys stay as they are."""
    names = stored_names(cls)
    return {names.get(name, name): value for name, value in values.items()}


@cache
def columns(cls: Any, table: str) -> str:
    """Return the list of columns for a SELECT."""
    return ", ".join(f"{table}.{name}" for name in stored_names(cls).values())


@cache
def row_reader(cls: Any) -> Callable[[Row], Any]:
    """Return the function that makes an instance from a row. That function changes the row."""
    readers = {field.name: _column_reader(required_type(field.type)) for field in fields(cls)}
    conversions = [(name, read) for name, read in readers.items() if read is not _unchanged]

    def read_row(row: Row) -> Any:
        for name, read in conversions:
            if row[name] is not None:
                row[name] = read(row[name])
        return cls(**row)

    return read_row


def _to_json(instance: Any) -> dict[str, Any]:
    """Return the fields that are set, under their stored names."""
    if isinstance(instance, Message):
        return instance.to_json()
    values = by_stored_name(type(instance), vars(instance))
    return {name: value for name, value in values.items() if value is not None}


def _column_reader(hint: Any) -> Reader:
    """Return the function that makes a value of this type from its column."""
    read = _reader(hint)
    if typing.get_origin(hint) in (tuple, dict) or is_dataclass(hint) or hint is Message:
        return lambda text: read(json.loads(text))
    return read


@cache
def _reader(hint: Any) -> Reader:
    """Return the function that makes a value of this type from its parsed JSON."""
    if typing.get_origin(hint) is tuple:
        read_item = _reader(typing.get_args(hint)[0])
        return lambda values: tuple(map(read_item, values))
    if hint is Message:
        return _read_text
    if isinstance(hint, type) and is_dataclass(hint):
        return _record_reader(hint)
    if isinstance(hint, type) and issubclass(hint, Enum | bool):
        return hint
    return _unchanged


def _unchanged(value: Any) -> Any:
    return value


def _read_text(value: Any) -> Any:
    """Read a field that holds either a message or somebody's own words."""
    if isinstance(value, dict):
        return Message.from_json(value)
    return value


def _record_reader(cls: Any) -> Reader:
    """Return the reader of a dataclass. It skips the keys for which the class has no field."""
    names = stored_names(cls)
    readers = {}
    for field in fields(cls):
        readers[names[field.name]] = (field.name, _reader(required_type(field.type)))

    def read_record(data: dict[str, Any]) -> Any:
        values = {}
        for key, value in data.items():
            if key in readers:
                name, read = readers[key]
                values[name] = read(value)
        return cls(**values)

    return read_record
