"""A diff as files and numbered, highlighted lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from tasuki.domain.immutable import immutable
from tasuki.git import snapshots
from tasuki.git.command import Git

_FILES, _LINES, _LINES_OF_ONE = 100, 3000, 6000  # on a page
_WIDEST, _WIDEST_LEXED = 2000, 400
_HUNK = re.compile(r"^@@ -(\d+)\S* \+(\d+)\S* @@(.*)\n", re.MULTILINE)
# These could make code read otherwise than it runs, so they are spelt out.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff]")


@immutable
class Line:
    kind: str  # hunk, same, added or removed
    old: int | None
    new: int | None
    code: str


@dataclass
class File:
    path: str
    was: str | None  # before a rename
    added: int | None  # None if it is binary
    removed: int | None
    shown: bool = False
    mode: str = ""
    lines: list[Line] = field(default_factory=list)


def files(git: Git, old: str, new: str, only: str | None = None) -> list[File]:
    """All are listed. Those that fit a page have their lines, or else `only` that one."""
    found, room, opened = list(_listed(git, old, new)), _LINES_OF_ONE if only else _LINES, 0
    for file in found:
        size = (file.added or 0) + (file.removed or 0)
        if only in (None, _readable(file.path)) and size <= room and opened < _FILES:
            room, opened = room - size, opened + 1
            paths = filter(None, [file.path, file.was])
            patch = git.raw(
                "--literal-pathspecs",
                "diff-tree",
                "-r",
                "--find-renames",
                "-p",
                old,
                new,
                "--",
                *paths,
            )
            _fill(file, patch.decode(errors="replace"))
        file.path = _readable(file.path)
    return found


def _readable(path: str) -> str:
    return _spelt_out(path.encode(errors="surrogateescape").decode(errors="replace"))


def _spelt_out(text: str) -> str:
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def _listed(git: Git, old: str, new: str) -> Iterator[File]:
    entries = iter(
        snapshots.diff(git, old, new, "--numstat", "-z")
        .decode(errors="surrogateescape")
        .split("\0")[:-1]
    )
    for entry in entries:
        added, removed, path = entry.split("\t", 2)
        was, path = (None, path) if path else (next(entries), next(entries))
        yield File(path, was, *((None, None) if added == "-" else (int(added), int(removed))))


def _fill(file: File, patch: str) -> None:
    # A file that became a link is two patches under one header. Others are of a folder that took the file's name.
    parts = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)[1:]
    own = [part for part in parts if part.partition("\n")[0] == parts[0].partition("\n")[0]]
    file.shown = True
    for header, *hunks in map(_HUNK.split, own):
        file.mode = " → ".join(re.findall(r"^(?:old|new) mode (\d+)", header, re.MULTILINE))
        for start in range(0, len(hunks), 4):
            file.lines += _hunk(file.path, *hunks[start : start + 4])


def _hunk(path: str, first_old: str, first_new: str, heading: str, body: str) -> Iterator[Line]:
    rows = [
        (row[0], row[1:].removesuffix("\r"))
        for row in body.split("\n")
        if row[:1] in (" ", "+", "-")
    ]
    rows = [(sign, _spelt_out(code[:_WIDEST]) + "…" * (len(code) > _WIDEST)) for sign, code in rows]
    before = enumerate(
        _highlighted(path, [code for sign, code in rows if sign != "+"]), int(first_old)
    )
    after = enumerate(
        _highlighted(path, [code for sign, code in rows if sign != "-"]), int(first_new)
    )
    yield Line("hunk", None, None, _spelt_out(heading.strip()) or "…")
    for sign, _ in rows:
        old, was = (None, "") if sign == "+" else next(before)
        new, code = (None, was) if sign == "-" else next(after)
        yield Line({" ": "same", "+": "added", "-": "removed"}[sign], old, new, code)


def _highlighted(path: str, lines: list[str]) -> list[Markup]:
    lexer: Lexer = TextLexer(stripnl=False)
    if (
        max(map(len, lines), default=0) <= _WIDEST_LEXED
    ):  # a lexer can take minutes over minified code
        with suppress(ClassNotFound):
            lexer = get_lexer_for_filename(path, stripnl=False)
    html = pygments.highlight(
        "".join(f"{line}\n" for line in lines), lexer, HtmlFormatter(nowrap=True)
    ).split("\n")
    return (
        list(map(Markup, html))
        if len(html) == len(lines) + 1
        else [Markup.escape(line) for line in lines]
    )
