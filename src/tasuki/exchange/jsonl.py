"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from tasuki.domain.errors import Invalid


def records(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the number of its line. Empty lines are passed over."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            problem = f"{error.msg}, at column {error.colno}"
            raise Invalid(f"Line {number} is not valid JSON ({problem}). Each line holds one whole object.") from None
        except (RecursionError, ValueError):
            raise Invalid(f"Line {number} is nested too deeply, or holds a number that is too long.") from None
        if not isinstance(record, dict):
            raise Invalid(f'Line {number} should be one object, such as {{"title": "…"}}, with no array around it.')
        yield number, record
