"""Reads what a person or an agent wrote (TOML, YAML, JSON) into a dataclass, and names each mistake by its key."""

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

Duration = Annotated[float, "duration"]
Size = Annotated[int, "size"]
Signed = Annotated[int, "signed"]  # every other number must not be negative

_BYTES = {
    "": 1,
    "b": 1,
    "kb": 1000,
    "kib": 1024,
    "mb": 1000**2,
    "mib": 1024**2,
    "gb": 1000**3,
    "gib": 1024**3,
}
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_LARGEST = 2**31 - 1
_LONGEST_WORD = 200  # of a key, a number, a flag or a choice


def read(cls: type[T], data: object, where: str = "") -> T:
    """Keys may be in any case and use `-` for `_`. A null is a key left out."""
    if not isinstance(data, Mapping):
        raise Invalid(
            f"{where.rstrip('.') or 'It'} should hold keys and values, not {_shown(data)}."
        )
    known, required = _shape(cls)  # type: ignore[arg-type]
    values = {}
    for given, value in data.items():
        typed = str(given)[:_LONGEST_WORD]
        key = folded(typed).replace("-", "_")
        if key not in known:
            raise Invalid(unknown("key", f"{where}{typed}", [where + name for name in known]))
        if key in values:
            raise Invalid(f"{where}{key} is given twice.")
        if value is not None:
            values[key] = _value(known[key], value, where + key)
    for name in required:
        if name not in values:
            raise Invalid(f"{where}{name} is missing.")
    return cls(**values)


def required_type(hint: Any) -> Any:
    """`X` of `X | None`."""
    optional = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return typing.get_args(hint)[0] if optional else hint


@cache
def _shape(cls: Any) -> tuple[dict[str, Any], list[str]]:
    known = {field.name: required_type(field.type) for field in fields(cls)}
    return known, [
        field.name for field in fields(cls) if field.default is field.default_factory is MISSING
    ]


def _value(hint: Any, value: Any, key: str) -> Any:
    if isinstance(value, int) and abs(value) >= 10**_LONGEST_WORD:
        raise Invalid(f"{key} is a number that is too long.")
    if hint is str and isinstance(value, str | int) and not isinstance(value, bool):
        if "\0" in str(value):
            raise Invalid(f"{key} holds a NUL character. Attach binary data as a file.")
        return str(value)
    if (
        isinstance(value, str)
        and len(value) > _LONGEST_WORD
        and typing.get_origin(hint) is not tuple
    ):
        raise Invalid(f"{key} cannot be {_shown(value)}, which is too long.")
    if hint is bool and folded(str(value)) in _FLAGS:
        return _FLAGS[folded(str(value))]
    if hint in (int, float, Signed, Duration, Size) and isinstance(value, str | int | float):
        return _number(
            hint,
            folded(str(value)).replace("−", "-") if hint != Duration else str(value).strip(),
            key,
        )
    if typing.get_origin(hint) is tuple and not isinstance(value, Mapping):
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_value(typing.get_args(hint)[0], item, key) for item in items if item != "")
    if typing.get_origin(hint) is dict and isinstance(value, Mapping):
        inner = typing.get_args(hint)[1]
        return {
            name: item if inner is Any else _value(inner, item, f"{key}.{name}")
            for name, item in value.items()
        }
    if isinstance(hint, type) and is_dataclass(hint):
        return read(hint, value, key + ".")
    if isinstance(hint, type) and issubclass(hint, StrEnum):
        for member in hint:
            if re.sub(r"[-_ ]", "", folded(str(value))) == re.sub(r"[-_]", "", member):
                return member
        raise Invalid(unknown(as_message(key), str(value), map(str, hint)))
    wanted = {str: "text", bool: "true or false", tuple: "a list", dict: "keys and values"}
    raise Invalid(
        f"{key} should be {wanted.get(typing.get_origin(hint) or hint, 'a number')}, not {_shown(value)}."
    )


def _number(hint: Any, text: str, key: str) -> float:
    if hint == Duration:
        try:
            seconds = parse_duration(text)
        except Invalid as error:
            raise Invalid(f"{key}: {error}") from None
        if not seconds:
            raise Invalid(f"{key} should be longer than zero.")
        return seconds
    factor = 1
    if hint == Size and (sized := re.fullmatch(r"([\d.]+)\s*([kmg]i?b|b)", text.lower())):
        text, factor = sized[1], _BYTES[sized[2]]
    try:
        number = float(text.removeprefix("$")) * factor
    except ValueError:
        number = math.nan
    lowest = -_LARGEST if hint == Signed else 0
    if not lowest <= number <= _LARGEST or (hint is not float and not number.is_integer()):
        kind = "number" if hint is float else "whole number"
        raise Invalid(
            f"{key} should be a {kind} from {lowest:,} to {_LARGEST:,}, not {_shown(text)}."
        )
    return number if hint is float else int(number)


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:59] + "…"
