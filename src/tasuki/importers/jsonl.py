"""JSON Lines: one object a line."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tasuki.domain.errors import Invalid


def records(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the number of its line. Empty lines are passed over."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, object_pairs_hook=_once_each)
            if "\\u" in line:
                json.dumps(record, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            problem = f"{error.msg}, at column {error.colno}"
            advice = (
                "Each line holds one whole object."
                if "{" in line or "[" in line
                else "For a sheet, add --format csv."
            )
            raise Invalid(f"Line {number} is not valid JSON ({problem}). {advice}") from None
        except Invalid as error:
            raise Invalid(f"Line {number}: {error}") from None
        except UnicodeEncodeError:
            raise Invalid(
                f"Line {number} holds half of a character, which is not valid UTF-8."
            ) from None
        except (RecursionError, ValueError):
            raise Invalid(
                f"Line {number} is nested too deeply, or holds a number that is too long."
            ) from None
        if not isinstance(record, dict):
            raise Invalid(
                f'Line {number} should be one object, such as {{"title": "…"}}, with no array around it.'
            )
        yield number, record


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise Invalid(f"{Counter(name for name, _ in pairs).most_common(1)[0][0]} is given twice.")
    return found
