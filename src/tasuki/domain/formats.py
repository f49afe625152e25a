"""Parses TOML and JSON that other people wrote, and refuses what would exhaust the parser."""

import json
import re
from typing import Any

from tasuki.domain.errors import Invalid

_MOST_KEY_PARTS = 32
_MOST_CONTAINERS = 100_000
_LONGEST_WORD = 200
# Every closing quote is optional, so that no position is read twice.
_JSON_STRING = r'"(?:[^"\\]++|\\.?)*+"?'
_JSON_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TRAILING_COMMA = r",(?=\s*+[]}])"
_TOML_STRING_OR_COMMENT = (
    r'"""(?:[^"\\]++|\\.?|"(?!""))*+(?:"{3,5})?'
    r"|'''(?:[^']++|'(?!''))*+(?:'{3,5})?"
    r'|"(?:[^"\\\n]++|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+"
)


def parse_toml(text: str) -> dict[str, Any]:
    """Return the table that a TOML text holds."""
    import tomllib  # Most workers read no TOML, and each would pay for this import.

    _check_toml_size(text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Invalid("formats.invalid_toml", problem=error) from None
    except RecursionError:
        raise Invalid("formats.nested_too_deeply") from None


def parse_json(text: str) -> dict[str, Any]:
    """Return the object that a JSON text holds."""
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise Invalid("formats.invalid_json", problem=error) from None
    except RecursionError:
        raise Invalid("formats.nested_too_deeply") from None
    except ValueError:
        raise Invalid("formats.number_too_long") from None
    if not isinstance(data, dict):
        raise Invalid("formats.not_an_object")
    return data


def parse_commented_json(text: str) -> dict[str, Any]:
    """Return the object in a JSON text that may have comments and trailing commas.

    An empty text counts as an empty object.
    """
    text = _remove_outside_strings(_JSON_COMMENT, text)
    text = _remove_outside_strings(_TRAILING_COMMA, text)
    if not text.strip():
        return {}
    return parse_json(text)


def _remove_outside_strings(pattern: str, json_text: str) -> str:
    return re.sub(f"({_JSON_STRING})|{pattern}", r"\1", json_text, flags=re.DOTALL)


def _check_toml_size(text: str) -> None:
    """Refuse keys and numbers whose cost to the parser grows faster than their length."""
    structure = re.sub(_TOML_STRING_OR_COMMENT, "''", text, flags=re.DOTALL)
    if sum(structure.count(opener) for opener in ".[{") > _MOST_CONTAINERS:
        raise Invalid("formats.too_many_containers", most=_MOST_CONTAINERS)
    for key_or_value in re.findall(r"[^=,\[\]{}\n]+", structure):
        if key_or_value.count(".") >= _MOST_KEY_PARTS:
            raise Invalid("formats.too_many_key_parts", most=_MOST_KEY_PARTS)
    if any(len(word) > _LONGEST_WORD for word in re.findall(r"\w+", structure)):
        raise Invalid("formats.word_too_long", most=_LONGEST_WORD)
