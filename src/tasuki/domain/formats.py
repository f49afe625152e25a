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
_TOML_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\.?|"(?!""))*+(?:"{3,5})?'
    r"|'''(?:[^']++|'(?!''))*+(?:'{3,5})?"
    r'|"(?:[^"\\\n]++|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)


def parse_toml(text: str) -> dict[str, Any]:
    """Return the table that a TOML text holds."""
    import tomllib  # Most workers read no TOML, and each would pay for this import.

    _check_toml_size(text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"not valid TOML: {error}.") from None
    except RecursionError:
        raise Invalid("it is nested too deeply.") from None


def parse_json(text: str) -> dict[str, Any]:
    """Return the object that a JSON text holds."""
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"not valid JSON: {error}.") from None
    except RecursionError:
        raise Invalid("it is nested too deeply.") from None
    except ValueError:
        raise Invalid("it holds a number that is too long.") from None
    if not isinstance(data, dict):
        raise Invalid("it should hold one JSON object.")
    return data


def parse_commented_json(text: str) -> dict[str, Any]:
    """Return the object in JSON that may have comments and trailing commas. An empty text is an empty object."""
    uncommented = re.sub(
        rf"({_JSON_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", r"\1", text, flags=re.DOTALL
    )
    plain = re.sub(rf"({_JSON_STRING})|,(?=\s*+[]}}])", r"\1", uncommented, flags=re.DOTALL)
    return parse_json(plain) if plain.strip() else {}


def _check_toml_size(text: str) -> None:
    """Refuse keys and numbers whose cost to the parser grows faster than their length."""
    structure = _TOML_STRING_OR_COMMENT.sub("''", text)
    if sum(map(structure.count, ".[{")) > _MOST_CONTAINERS:
        raise Invalid(f"it has more than {_MOST_CONTAINERS:,} tables and lists.")
    for key_or_value in re.findall(r"[^=,\[\]{}\n]+", structure):
        if key_or_value.count(".") >= _MOST_KEY_PARTS:
            raise Invalid(f"it has a key with more than {_MOST_KEY_PARTS} parts.")
    if any(len(word) > _LONGEST_WORD for word in re.findall(r"\w+", structure)):
        raise Invalid(f"it has a number or a key of more than {_LONGEST_WORD} characters.")
