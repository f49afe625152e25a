"""Parses JSON Lines, in which each line holds one object."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message


def records(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object after the number of its line. Empty lines are skipped."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, _parse_line(line, number)


def _parse_line(line: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line, object_pairs_hook=_object_without_repeats)
        if "\\u" in line:
            # An escape can name half of a surrogate pair, which fails only when it is encoded.
            json.dumps(record, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        details = {"line": number, "problem": error.msg, "column": error.colno}
        if "{" in line or "[" in line:
            raise Invalid("importers.invalid_json", **details) from None
        raise Invalid("importers.not_json_at_all", **details) from None
    except Invalid as error:
        place = Message("importers.line", line=number)
        raise Invalid("errors.at_place", place=place, error=error) from None
    except UnicodeEncodeError:
        raise Invalid("importers.half_a_character", line=number) from None
    except (RecursionError, ValueError):
        raise Invalid("importers.json_too_complex", line=number) from None

    if not isinstance(record, dict):
        raise Invalid("importers.not_an_object", line=number)
    return record


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(repeated, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise Invalid("fields.given_twice", key=repeated)
    return record
