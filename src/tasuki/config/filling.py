"""Fills `{column}` with a cell, which stays text wherever it goes."""

import re
import shlex
from collections.abc import Mapping

from tasuki.config.sheets import column
from tasuki.domain.errors import Invalid

Cells = Mapping[str, str]

_PLACE = r"(?<![$%])\{\s*(?P<name>\w[^{}\n$'\"`;:,=()]*)\}"  # not ${NAME}, nor JSON, nor a block of awk
_IN_TEXT = re.compile(_PLACE)
_IN_SHELL = re.compile(rf"{_PLACE}|\\[^{{]|\$\(|['\"()]", re.DOTALL)


def names_in(template: str | None) -> list[str]:
    return [column(found["name"]) for found in _IN_TEXT.finditer(template or "")]


def text(template: str, cells: Cells) -> str:
    return _IN_TEXT.sub(lambda found: cells.get(column(found["name"]), found[0]), template)


def path(template: str, cells: Cells) -> str:
    """A cell is never more than one part of a path, and different cells never give the same part."""
    if empty := [name for name in names_in(template) if cells.get(name) == ""]:
        raise Invalid(f"{empty[0]} is empty, so it names no folder.")

    def escaped(cell: str) -> str:
        return re.sub(r"[/\\%\x00-\x1f]|^[.~]", lambda found: f"%{ord(found[0]):02X}", cell)

    return text(template, {name: escaped(cell) for name, cell in cells.items()})


def command(template: str, cells: Cells) -> str:
    """The shell gets each cell as a variable, so it never reads one as code, whichever quotes it stands in."""
    used: dict[str, str] = {}
    inside = [""]  # the quotes and brackets that are open

    def put(found: re.Match[str]) -> str:
        mark = found[0]
        if found["name"] and (name := column(found["name"])) in cells:
            variable = used.setdefault(name, f"cell{len(used) + 1}")
            return {'"': "${%s}", "'": "'\"${%s}\"'"}.get(inside[-1], '"${%s}"') % variable
        if inside[-1] == "'":
            closes, opens = mark.endswith("'"), False
        elif inside[-1] == '"':
            closes, opens = mark == '"', mark == "$("
        else:
            closes, opens = mark == ")" and len(inside) > 1, mark in ("'", '"', "$(", "(")
        if closes:
            inside.pop()
        elif opens:
            inside.append(mark)
        return mark

    filled = _IN_SHELL.sub(put, template)
    if used and re.search(r"\beval\b|\b(ba|z|da)?sh\s+-\w*c\b|\bssh\b", template) and set(used) != {"date"}:
        raise Invalid("eval, sh -c and ssh would read a cell as code. Put that in a script, and pass the cell to it.")
    return "".join(f"{variable}={shlex.quote(cells[name])}; " for name, variable in used.items()) + filled
