"""Fills `{column}` with a cell, which stays text wherever it goes."""

import re
import shlex
from collections.abc import Mapping

from tasuki.domain.errors import Invalid
from tasuki.domain.sheets import column

Cells = Mapping[str, str]

_IN_TEXT = re.compile(r"[{｛](?P<name>[^\S\n]*+[^{}｛｝\n]++)[}｝]")
_SHELL_MARK = r"\\[^{]|\$\(\(|\$\(|<<|(?<![^\s;])#|['\"();|&\n]"
# The beginning of a command, up to an argument that it would run as code.
_RUNS_IT = re.compile(
    r"(^|\s)(eval|ssh)\s|(^|[\s/])((ba|z|da)?sh|python[\d.]*|node|perl|ruby)\s(.*\s)?-\w*[ce]\s+(\"[^\"]*|'[^']*|)$",
    re.DOTALL,
)
_PIPED_TO_A_SHELL = re.compile(r"\|\s*(ba|z|da)?sh\s*($|[;&|])")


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
    places = {found[0] for found in _IN_TEXT.finditer(template) if column(found["name"]) in cells}
    if not places:
        return template
    used: dict[str, str] = {}
    inside = [""]  # the quotes and brackets that are open
    begins = 0  # the simple command

    def put(found: re.Match[str]) -> str:
        nonlocal begins
        if found[0] not in places:
            _follow(inside, found[0])
            begins = found.end() if found[0] in ";|&\n" and not inside[-1] else begins
            return found[0]
        name = column(found[0][1:-1])
        as_code = _RUNS_IT.search(template[begins : found.start()]) or _PIPED_TO_A_SHELL.search(
            template
        )
        if (as_code or "$((" in inside) and not re.fullmatch(r"[\d-]+", cells[name]):
            raise Invalid(f"{found[0]} would be read as code. Pass it to a script as an argument.")
        if inside[-1] == "<<":
            raise Invalid(
                f"{found[0]} cannot stand in a here-document. Begin with x={found[0]}; and write $x there."
            )
        variable = used.setdefault(name, f"cell{len(used) + 1}")
        return {'"': "${%s}", "$((": "${%s}", "'": "'\"${%s}\"'"}.get(
            inside[-1], '"${%s}"'
        ) % variable

    filled = re.sub(
        f"(?<![$%])(?:{'|'.join(map(re.escape, places))})|{_SHELL_MARK}",
        put,
        template,
        flags=re.DOTALL,
    )
    return (
        "".join(f"{variable}={shlex.quote(cells[name])}; " for name, variable in used.items())
        + filled
    )


def _follow(inside: list[str], mark: str) -> None:
    """Keep track of what is open. A here-document is taken to last to the end."""
    closers = {"'": mark.endswith("'"), '"': mark == '"', "#": mark == "\n", "<<": False, "": False}
    openers = {"'": (), "#": (), "<<": (), '"': ("$(", "$((")}
    if closers.get(inside[-1], mark == ")"):
        inside.pop()
    elif mark in openers.get(inside[-1], ("'", '"', "#", "<<", "(", "$(", "$((")):
        inside += ["$(", mark] if mark == "$((" else [mark]
