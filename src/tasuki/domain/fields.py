"""Reads what a person or an agent wrote in TOML, YAML or JSON into a dataclass.

Each field's type says which values it accepts, and each error names the key that has the mistake.
"""

import math
import re
import types
import typing
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, TypeVar

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import as_message, unknown
from tasuki.domain.text import folded
from tasuki.domain.times import parse_duration

T = TypeVar("T")

Duration = Annotated[float, "duration"]  # It is in seconds, and can be written like 30m.
Size = Annotated[int, "size"]  # It is in bytes, and can be written like 5MiB.
Signed = Annotated[int, "signed"]  # Only a number of this type may be negative.
Argument = Annotated[str, "argument"]  # A list keeps such a text even if it is empty.

_BYTES_PER_UNIT = {
    "b": 1,
    "kb": 1000,
    "kib": 1024,
    "mb": 1000**2,
    "mib": 1024**2,
    "gb": 1000**3,
    "gib": 1024**3,
}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_LARGEST_NUMBER = 2**31 - 1
_LONGEST_WORD = 200  # This limits a key, a number, a boolean and a choice.
_LONGEST_SHOWN_VALUE = 60


def read(cls: type[T], data: object, where: str = "") -> T:
    """Return an instance of `cls` with the values in `data`.

    A key may be in any case, and may have `-` in place of `_`. A null counts as a missing key.
    Errors put `where`, such as "limits.", in front of each key.
    """
    if not isinstance(data, Mapping):
        if where:
            raise Invalid("fields.not_a_section", key=where.rstrip("."), value=_shown(data))
        raise Invalid("fields.not_a_record", value=_shown(data))

    hints, required_keys = _describe_fields(cls)  # type: ignore[arg-type]
    values = {}
    for raw_key, value in data.items():
        typed_key = str(raw_key)[:_LONGEST_WORD]
        key = folded(typed_key).replace("-", "_")
        if key not in hints:
            raise Invalid(unknown("key", where + typed_key, [where + name for name in hints]))
        if key in values:
            raise Invalid("fields.given_twice", key=where + key)
        if value is not None:
            values[key] = _read_value(hints[key], value, where + key)

    for key in required_keys:
        if key not in values:
            raise Invalid("fields.missing", key=where + key)
    return cls(**values)


def required_type(hint: Any) -> Any:
    """Return `X` for the type `X | None`, and any other type as it is."""
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        return typing.get_args(hint)[0]
    return hint


@cache
def _describe_fields(cls: Any) -> tuple[dict[str, Any], list[str]]:
    """Return the type of each field, and the names of the fields that have no default."""
    hints = {}
    required_keys = []
    for field in fields(cls):
        hints[field.name] = required_type(field.type)
        if field.default is MISSING and field.default_factory is MISSING:
            required_keys.append(field.name)
    return hints, required_keys


def _read_value(hint: Any, value: Any, key: str) -> Any:
    if isinstance(value, int) and abs(value) >= 10**_LONGEST_WORD:
        raise Invalid("fields.number_too_long", key=key)
    if hint in (str, Argument):
        return _read_text(value, key)

    container = typing.get_origin(hint)
    if container is tuple:
        return _read_list(typing.get_args(hint)[0], value, key)
    if isinstance(value, str) and len(value) > _LONGEST_WORD:
        raise Invalid("fields.value_too_long", key=key, value=_shown(value))
    if container is dict:
        return _read_mapping(typing.get_args(hint)[1], value, key)

    if hint is bool:
        return _read_boolean(value, key)
    if isinstance(hint, type) and is_dataclass(hint):
        return read(hint, value, key + ".")
    if isinstance(hint, type) and issubclass(hint, StrEnum):
        return _read_choice(hint, value, key)

    if isinstance(value, str | int | float):
        if hint == Duration:
            return _read_duration(str(value).strip(), key)
        if hint in (int, float, Signed, Size):
            return _read_number(hint, folded(str(value)).replace("−", "-"), key)
    raise Invalid("fields.not_a_number", key=key, value=_shown(value))


def _read_text(value: Any, key: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Invalid("fields.not_text", key=key, value=_shown(value))
    text = str(value)
    if "\0" in text:
        raise Invalid("fields.nul_character", key=key)
    return text


def _read_list(item_hint: Any, value: Any, key: str) -> tuple[Any, ...]:
    """Read a list without its empty texts. A single value counts as a list of one."""
    if isinstance(value, Mapping):
        raise Invalid("fields.not_a_list", key=key, value=_shown(value))
    if not isinstance(value, list | tuple):
        value = [value]
    if item_hint != Argument:
        value = [item for item in value if item != ""]
    return tuple(_read_value(item_hint, item, key) for item in value)


def _read_mapping(item_hint: Any, value: Any, key: str) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise Invalid("fields.not_a_mapping", key=key, value=_shown(value))
    if item_hint is Any:
        return dict(value)
    return {name: _read_value(item_hint, item, f"{key}.{name}") for name, item in value.items()}


def _read_boolean(value: Any, key: str) -> bool:
    word = folded(str(value))
    if word not in _BOOLEANS:
        raise Invalid("fields.not_a_boolean", key=key, value=_shown(value))
    return _BOOLEANS[word]


def _read_choice(choices: type[StrEnum], value: Any, key: str) -> StrEnum:
    """Find the choice, whatever its case and however its words are joined."""
    word = re.sub(r"[-_ ]", "", folded(str(value)))
    for choice in choices:
        if word == re.sub(r"[-_]", "", choice):
            return choice
    raise Invalid(unknown(as_message(key), str(value), map(str, choices)))


def _read_duration(text: str, key: str) -> float:
    try:
        seconds = parse_duration(text)
    except Invalid as error:
        raise Invalid("errors.at_place", place=key, error=error) from None
    if not seconds:
        raise Invalid("fields.zero_duration", key=key)
    return seconds


def _read_number(hint: Any, text: str, key: str) -> float:
    factor = 1
    if hint == Size:
        with_unit = re.fullmatch(r"([\d.]+)\s*([kmg]i?b|b)", text.lower())
        if with_unit:
            text = with_unit[1]
            factor = _BYTES_PER_UNIT[with_unit[2]]
    try:
        number = float(text.removeprefix("$")) * factor
    except ValueError:
        number = math.nan  # It is in no range, so it is refused below.

    lowest = 0
    if hint == Signed:
        lowest = -_LARGEST_NUMBER
    in_range = lowest <= number <= _LARGEST_NUMBER
    if in_range and hint is float:
        return number
    if in_range and number.is_integer():
        return int(number)

    details = {"key": key, "lowest": lowest, "highest": _LARGEST_NUMBER, "value": _shown(text)}
    if hint is float:
        raise Invalid("fields.bad_number", **details)
    raise Invalid("fields.bad_whole_number", **details)


def _shown(value: object) -> str:
    """Return the value as an error quotes it."""
    text = repr(value)
    if len(text) > _LONGEST_SHOWN_VALUE:
        return text[: _LONGEST_SHOWN_VALUE - 1] + "…"
    return text
