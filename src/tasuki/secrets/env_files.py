"""Reads the variables that a .env file or an agent's settings give."""

import io
import json
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

_NAMES = (".env", ".env.*", "*.env", ".envrc", ".dev.vars")
# A file such as .env.example holds only placeholders.
_TEMPLATE_WORDS = {"example", "sample", "template", "dist", "defaults"}
_LARGEST_FILE = 1 << 20  # Only this many characters are read.


def is_env_file(name: str) -> bool:
    if not _TEMPLATE_WORDS.isdisjoint(name.split(".")):
        return False
    return any(fnmatchcase(name, pattern) for pattern in _NAMES)


def read_variables(path: Path) -> list[tuple[str, str]]:
    """Return the names and values in a file. One that cannot be read has none."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_FILE)
    except OSError:
        return []

    if path.suffix == ".json":
        return _from_settings(text)
    return _from_assignments(text)


def _from_assignments(text: str) -> list[tuple[str, str]]:
    """Return each value as a program reads it and as it is written, since a run can print both."""
    from dotenv.parser import parse_stream

    variables = []
    for binding in parse_stream(io.StringIO(text)):
        if not binding.key or not binding.value:
            continue
        variables.append((binding.key, binding.value))

        line = binding.original.string
        if "\\" in line:
            as_written = line.partition("=")[2].strip().strip("\"'")
            variables.append((binding.key, as_written))
    return variables


def _from_settings(text: str) -> list[tuple[str, str]]:
    """Claude Code's settings give variables under the key `env`."""
    with suppress(ValueError, RecursionError, AttributeError):
        return [(name, str(value)) for name, value in json.loads(text).get("env", {}).items()]
    return []
