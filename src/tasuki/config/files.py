"""Reading the files that people write, with every mistake named by its file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.sheets import NOT_TEXT
from tasuki.host import input_files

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
    except RecursionError:
        raise Invalid(f"{path}: it is nested too deeply.") from None
    except TasukiError as error:
        raise Invalid(f"{path}: {error}") from None


def toml(path: Path) -> dict[str, Any]:
    from tasuki.domain import formats

    return formats.parse_toml(input_files.read_text(path))
