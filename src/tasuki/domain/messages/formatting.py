"""Fills a template. `{amount:dollars}` shows the parameter `amount` in the format `dollars`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from tasuki.domain import text, times


def _joined(separator: str, parts: Iterable[object]) -> str:
    """Join a list, and leave out its empty parts."""
    return separator.join(str(part) for part in parts if part not in (None, ""))


def _task_ids(ids: Iterable[int]) -> str:
    return ", ".join(f"#{task_id}" for task_id in ids)


FORMATS: dict[str, Callable[[Any], str]] = {
    "commas": partial(_joined, ", "),
    "semicolons": partial(_joined, "; "),
    "arrows": partial(_joined, " → "),
    "sentences": partial(_joined, " "),
    "lines": partial(_joined, "\n"),
    "paragraphs": partial(_joined, "\n\n"),
    "ids": _task_ids,
    "short": partial(text.one_line, length=80),
    "dollars": text.dollars,
    "duration": times.span,  # The parameter is in seconds.
    "time": times.local,  # The parameter is in milliseconds since 1970.
}


class _Parameter:
    """Wraps a value, so that `str.format` can apply the formats above to it."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __repr__(self) -> str:
        return repr(self._value)

    def __format__(self, format_spec: str) -> str:
        if self._value is None:
            return ""
        if format_spec in FORMATS:
            return FORMATS[format_spec](self._value)
        return format(self._value, format_spec)


def fill(template: str, params: dict[str, Any]) -> str:
    return template.format_map({name: _Parameter(value) for name, value in params.items()})
