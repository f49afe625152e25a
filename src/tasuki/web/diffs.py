"""Turns a diff into files with numbered and highlighted lines, for the review page."""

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

# A page shows at most this many files and changed lines. A page for one file shows more lines.
_MAX_FILES = 100
_MAX_LINES = 3000
_MAX_LINES_OF_ONE_FILE = 6000

_MAX_LINE_LENGTH = 2000
_MAX_HIGHLIGHTED_LINE_LENGTH = 400  # A lexer can take minutes over minified code.

_HUNK_HEADER = re.compile(r"^@@ -(\d+)\S* \+(\d+)\S* @@(.*)\n", re.MULTILINE)

# These characters could make code read differently from how it runs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff]")


@immutable
class Line:
    """A line of a diff, with its numbers in the old and the new file."""

    kind: str  # It is "hunk", "same", "added" or "removed".
    old: int | None
    new: int | None
    code: str


@dataclass
class File:
    """A changed file."""

    path: str
    old_path: str | None  # It is None unless the file was renamed.
    added: int | None = None  # Both counts are None if the file is binary.
    removed: int | None = None
    shown: bool = False  # It fits on the page, so `mode` and `lines` are filled in.
    mode: str = ""  # This describes a change of its permissions.
    lines: list[Line] = field(default_factory=list)


def changed_files(git: Git, old: str, new: str, only: str | None = None) -> list[File]:
    """List all changed files. Those that fit a page have their lines, or else `only` that one."""
    lines_left = _MAX_LINES
    if only:
        lines_left = _MAX_LINES_OF_ONE_FILE
    files_left = _MAX_FILES

    files = list(_list_files(git, old, new))
    for file in files:
        readable_path = _readable_path(file.path)
        size = (file.added or 0) + (file.removed or 0)
        if only in (None, readable_path) and size <= lines_left and files_left:
            lines_left -= size
            files_left -= 1
            _add_lines(file, _patch_of(git, old, new, file))
        file.path = readable_path
    return files


def _list_files(git: Git, old: str, new: str) -> Iterator[File]:
    numstat = snapshots.diff(git, old, new, "--numstat", "-z").decode(errors="surrogateescape")
    entries = iter(numstat.split("\0")[:-1])
    for entry in entries:
        added, removed, path = entry.split("\t", 2)
        old_path = None
        if not path:  # The two paths of a rename follow as entries of their own.
            old_path = next(entries)
            path = next(entries)

        is_binary = added == "-"
        if is_binary:
            yield File(path, old_path)
        else:
            yield File(path, old_path, int(added), int(removed))


def _patch_of(git: Git, old: str, new: str, file: File) -> str:
    paths = [file.path]
    if file.old_path:
        paths.append(file.old_path)
    patch = git.raw(
        "--literal-pathspecs", "diff-tree", "-r", "--find-renames", "-p", old, new, "--", *paths
    )
    return patch.decode(errors="replace")


def _add_lines(file: File, patch: str) -> None:
    file.shown = True
    for section in _sections_of_first_file(patch):
        header, *pieces = _HUNK_HEADER.split(section)
        file.mode = " → ".join(re.findall(r"^(?:old|new) mode (\d+)", header, re.MULTILINE))

        # Each hunk gives four pieces: the three groups of its header, and its body.
        for start in range(0, len(pieces), 4):
            old_start, new_start, heading, body = pieces[start : start + 4]
            file.lines.append(Line("hunk", None, None, _show_invisible(heading.strip()) or "…"))
            file.lines += _hunk_lines(file.path, int(old_start), int(new_start), body)


def _sections_of_first_file(patch: str) -> list[str]:
    """Split a patch, and keep the sections that have the same first line as the first.

    A file that became a link has two. Any others are of a folder that took the file's name.
    """
    sections = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)[1:]
    return [section for section in sections if _first_line(section) == _first_line(sections[0])]


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _hunk_lines(path: str, old_start: int, new_start: int, body: str) -> Iterator[Line]:
    rows = [
        (row[0], _readable_code(row[1:]))
        for row in body.split("\n")
        if row.startswith((" ", "+", "-"))
    ]

    # Each side is highlighted as a whole, because a string or a comment can span lines.
    old_code = [code for sign, code in rows if sign != "+"]
    new_code = [code for sign, code in rows if sign != "-"]
    old_lines = enumerate(_highlight(path, old_code), old_start)
    new_lines = enumerate(_highlight(path, new_code), new_start)

    for sign, _ in rows:
        if sign == "-":
            old_number, html = next(old_lines)
            yield Line("removed", old_number, None, html)
        elif sign == "+":
            new_number, html = next(new_lines)
            yield Line("added", None, new_number, html)
        else:
            old_number, _ = next(old_lines)
            new_number, html = next(new_lines)
            yield Line("same", old_number, new_number, html)


def _highlight(path: str, lines: list[str]) -> list[Markup]:
    lexer: Lexer = TextLexer(stripnl=False)
    if all(len(line) <= _MAX_HIGHLIGHTED_LINE_LENGTH for line in lines):
        with suppress(ClassNotFound):
            lexer = get_lexer_for_filename(path, stripnl=False)

    source = "".join(f"{line}\n" for line in lines)
    html_lines = pygments.highlight(source, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]
    if len(html_lines) != len(lines):  # The lines would get the wrong numbers.
        return [Markup.escape(line) for line in lines]
    return [Markup(html) for html in html_lines]


def _readable_path(path: str) -> str:
    return _show_invisible(path.encode(errors="surrogateescape").decode(errors="replace"))


def _readable_code(line: str) -> str:
    line = line.removesuffix("\r")
    if len(line) > _MAX_LINE_LENGTH:
        line = line[:_MAX_LINE_LENGTH] + "…"
    return _show_invisible(line)


def _show_invisible(text: str) -> str:
    return _INVISIBLE.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)
