"""Reads the files that people write, so that every error names its file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.messages import Message
from tasuki.host import input_files

BUILTIN = Path(__file__).parent.parent / "builtin"
_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turn an error in reading or checking a file into an `Invalid` that names the file."""
    try:
        yield
    except UnicodeDecodeError:
        if path.suffix.lower() in _SHEET_SUFFIXES:
            raise Invalid("errors.at_place", place=path, error=Message("sheets.not_text")) from None
        raise Invalid("formats.file_not_utf8", path=path) from None
    except OSError as error:
        raise Invalid("formats.file_unreadable", path=path, reason=error.strerror) from None
    except RecursionError:
        too_deep = Message("formats.nested_too_deeply")
        raise Invalid("errors.at_place", place=path, error=too_deep) from None
    except TasukiError as error:
        raise Invalid("errors.at_place", place=path, error=error) from None


def read_toml(path: Path) -> dict[str, Any]:
    """Return the table that a TOML file holds."""
    from tasuki.domain import formats

    return formats.parse_toml(input_files.read_text(path))
