"""Reading the files that people write, with every mistake named by its file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.sheets import NOT_TEXT

BUILTIN = Path(__file__).parent.parent / "builtin"


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Invalid(
            f"{path}: {NOT_TEXT}"
            if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx")
            else f"{path} is not UTF-8. Save it as UTF-8."
        ) from None
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    except (TasukiError, RecursionError) as error:
        raise Invalid(f"{path}: {error}") from None


def toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"not valid TOML: {error}.") from None
