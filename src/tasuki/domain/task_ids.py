"""Reads a task's id as a person types it."""

import unicodedata

from tasuki.domain.errors import Invalid

_MOST_DIGITS = 18  # A longer number would not fit in a database's integer.


def parse_task_id(text: str) -> int:
    """Read an id such as "7" or "#7", also in full-width digits."""
    digits = unicodedata.normalize("NFKC", text).strip().removeprefix("#")
    if not digits.isdecimal() or len(digits) > _MOST_DIGITS:
        raise Invalid("new_tasks.not_an_id", text=text)
    return int(digits)
