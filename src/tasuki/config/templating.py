"""Replaces each `{column}` in a template with a cell, which stays text wherever it goes."""

import re
import shlex
from collections.abc import Mapping
from functools import lru_cache

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.sheets import column_key

Cells = Mapping[str, str]

_PLACEHOLDER = re.compile(r"[{｛](?P<name>[^\S\n]*+[^{}｛｝\n]++)[}｝]")
_SPECIAL_IN_A_PATH = re.compile(r"[/\\%\x00-\x1f]|^[.~]")
_NUMBER = re.compile(r"[\d-]+")
_MAX_PLACEHOLDERS = 200  # Each one in a command costs a walk through the whole command.


@immutable
class _CommandTemplate:
    """A command that reads its cells from shell variables."""

    script: str
    variables: dict[str, str]  # This gives the variable for each column.
    evaluated: dict[str, str]  # This gives the placeholder of each column that is read as code.


def names_in(template: str | None) -> list[str]:
    """Return the columns that a template names."""
    return [column_key(match["name"]) for match in _PLACEHOLDER.finditer(template or "")]


def text(template: str, cells: Cells) -> str:
    """Fill a text. A placeholder that names no column stays as it is."""
    return _PLACEHOLDER.sub(lambda match: cells.get(column_key(match["name"]), match[0]), template)


def path(template: str, cells: Cells) -> str:
    """Fill a path. A cell stays within one name, and different cells give different names."""
    for name in names_in(template):
        if cells.get(name) == "":
            raise Invalid("templating.empty_folder_name", column=name)

    escaped = {name: _SPECIAL_IN_A_PATH.sub(_percent_encode, cell) for name, cell in cells.items()}
    return text(template, escaped)


def command(template: str, cells: Cells) -> str:
    """Fill a shell command. The shell gets each cell as a variable, so it never runs one."""
    columns = frozenset(name for name in names_in(template) if name in cells)
    if not columns:
        return template

    prepared = _prepare_command(template, columns)
    for name, placeholder in prepared.evaluated.items():
        if not _NUMBER.fullmatch(cells[name]):
            raise Invalid("templating.cell_is_code", placeholder=placeholder)

    assignments = [
        f"{variable}={shlex.quote(cells[name])}; " for name, variable in prepared.variables.items()
    ]
    return "".join(assignments) + prepared.script


def _percent_encode(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


@lru_cache(maxsize=64)
def _prepare_command(template: str, columns: frozenset[str]) -> _CommandTemplate:
    """Put a quoted variable in place of each placeholder. One result serves all rows of a sheet."""
    from tasuki.config import shell_cells
    from tasuki.domain import shell

    placeholders = _placeholders_in_command(template, columns)
    if not placeholders:
        return _CommandTemplate(template, {}, {})

    variables: dict[str, str] = {}
    references = []
    for match in placeholders:
        variable = variables.setdefault(column_key(match["name"]), f"cell{len(variables) + 1}")
        references.append(f"${{{variable}}}")

    # The command is parsed with bare variables, to learn which quotes each of them needs.
    unquoted_script, positions = _substitute(template, placeholders, references)
    root = shell.parse(unquoted_script)
    if root is None or len(placeholders) > _MAX_PLACEHOLDERS:
        raise Invalid("templating.unclear_command", placeholder=placeholders[0][0])

    quoted_references = []
    evaluated: dict[str, str] = {}
    for match, reference, start in zip(placeholders, references, positions, strict=True):
        place = shell_cells.place_of(root, start, start + len(reference))
        quoted_references.append(shell_cells.quote(reference, place, match[0]))
        if place.is_code:
            evaluated.setdefault(column_key(match["name"]), match[0])

    script, _ = _substitute(template, placeholders, quoted_references)
    return _CommandTemplate(script, variables, evaluated)


def _placeholders_in_command(template: str, columns: frozenset[str]) -> list[re.Match[str]]:
    """Find the placeholders. `${name}` belongs to the shell, and `%{name}` to curl and others."""
    return [
        match
        for match in _PLACEHOLDER.finditer(template)
        if column_key(match["name"]) in columns
        and not template.endswith(("$", "%"), 0, match.start())
    ]


def _substitute(
    template: str, placeholders: list[re.Match[str]], replacements: list[str]
) -> tuple[str, list[int]]:
    """Return the template with its placeholders replaced, and the position of each replacement."""
    result = ""
    positions = []
    copied_up_to = 0
    for match, replacement in zip(placeholders, replacements, strict=True):
        result += template[copied_up_to : match.start()]
        positions.append(len(result))
        result += replacement
        copied_up_to = match.end()
    return result + template[copied_up_to:], positions
