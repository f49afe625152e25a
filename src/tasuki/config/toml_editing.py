"""Adds, changes or removes one table in a user's TOML file, and leaves the rest as it was written.

Adding a table and removing it again gives back the same bytes. tomlkit gets only the sections that
have the table, because it is slow on a large file, and moves the tables of an array together.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, InlineTable, Item, Table, Whitespace

from tasuki.domain.errors import Invalid
from tasuki.domain.formats import parse_toml
from tasuki.domain.limits import KIB

Values = dict[str, Any]

_BYTE_ORDER_MARK = "\ufeff"
_GAP = "\0"  # This marks where a table was removed. No valid TOML has this character.
_EDIT_FAILURES = (TOMLKitError, Invalid, RecursionError)
_LONGEST_EDITED_TEXT = 64 * KIB  # tomlkit's time grows faster than the number of dotted keys.
_MOST_FALSE_HEADERS = 20  # Each one makes a section be parsed again.


def with_table(text: str, parent: str, name: str, values: Values | None) -> str | None:
    """Return the text with `values` as its table `parent.name`. With None, remove that table.

    Return None if that cannot be done without changing what the rest of the text means.
    """
    # The edit is made on text with Unix line ends, a final newline and no byte order mark.
    has_mark = text.startswith(_BYTE_ORDER_MARK)
    text = text.removeprefix(_BYTE_ORDER_MARK)
    has_crlf = 0 < text.count("\r\n") == text.count("\n")
    if has_crlf:
        text = text.replace("\r\n", "\n")
    lacks_final_newline = bool(text) and not text.endswith("\n")
    if lacks_final_newline:
        text += "\n"

    edited = _edit(text, parent, name, values)
    if edited is None:
        return None

    if lacks_final_newline:
        edited = edited.removesuffix("\n")
    if has_crlf:
        edited = edited.replace("\n", "\r\n")
    if has_mark:
        edited = _BYTE_ORDER_MARK + edited
    return edited


def _edit(text: str, parent: str, name: str, values: Values | None) -> str | None:
    """Make the edit, and check with another parser that nothing else has changed."""
    expected = parse_toml(text)  # This also refuses a text that would exhaust a parser.
    old_values = expected.setdefault(parent, {}).pop(name, None)
    if values is not None:
        expected[parent][name] = values

    if isinstance(old_values, dict) and values is not None:
        with suppress(*_EDIT_FAILURES):
            updated = _update(text, parent, name, values)
            if _means(updated, expected, parent):
                return updated

    # A table that could not be updated, because it is spread over the file, is written again.
    with suppress(*_EDIT_FAILURES):
        if old_values is not None:
            text = _remove(text, parent, name)
        if values is not None:
            text = _add(text, parent, name, values)
        if _means(text, expected, parent):
            return text
    return None


def _means(text: str, expected: Values, parent: str) -> bool:
    """Compare as JSON, because a file may hold `nan`, which is not equal to itself."""
    actual = parse_toml(text)
    actual.setdefault(parent, {})
    options: dict[str, Any] = {"sort_keys": True, "default": str}
    return json.dumps(actual, **options) == json.dumps(expected, **options)


def _add(text: str, parent: str, name: str, values: Values) -> str:
    """Add the table at the end of the file, where it separates no comment from its own table."""
    section = tomlkit.dumps({parent: {name: values}})
    if not text:
        return section
    appended = f"{text}\n{section}"
    with suppress(Invalid):
        parse_toml(appended)
        return appended

    # The parent is an inline table, and TOML allows no header for a table inside one of those.
    top, _ = next(_sections(text))
    document = _parse_for_editing(top)
    for parent_table in _tables(document, parent):
        body = parent_table.value.body
        key_positions = [index for index, (key, _) in enumerate(body) if key]
        items: list[Any] = [(tomlkit.key(name), _as_item(values))]
        position = 0
        if key_positions:
            items.insert(0, (None, Whitespace(", ")))
            position = key_positions[-1] + 1
        body[position:position] = items
    return document.as_string() + text.removeprefix(top)


def _update(text: str, parent: str, name: str, values: Values) -> str:
    """Set only the values that differ, so that the comments inside the table stay."""
    pieces = []
    for piece, has_table in _split_around_table(text, parent, name):
        if has_table:
            document: Any = _parse_for_editing(piece)
            for parent_table in _tables(document, parent):
                for table in _tables(parent_table.value, name):
                    _protect_trailing_comments(table)
            _set_changed_values(document[parent][name], parse_toml(piece)[parent][name], values)
            piece = document.as_string()
        pieces.append(piece)
    return "".join(pieces)


def _set_changed_values(table: Any, old_values: Values, values: Values) -> None:
    for key, value in values.items():
        old = old_values.get(key)
        if value == old:
            continue
        if isinstance(old, dict) and isinstance(value, dict):
            _set_changed_values(table[key], old, value)
        elif isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
            table[key].extend(value[len(old) :])
        else:
            table[key] = _as_item(value)


def _remove(text: str, parent: str, name: str) -> str:
    """Remove the table with the empty line above it, and keep the comments below its last key."""
    pieces = []
    for piece, has_table in _split_around_table(text, parent, name):
        if has_table:
            document = _parse_for_editing(piece)
            for parent_table in _tables(document, parent):
                if isinstance(parent_table, InlineTable):
                    _remove_from_inline_table(parent_table, name)
                else:
                    _remove_from_table(parent_table, name)
            piece = document.as_string()
        pieces.append(piece)
    return "".join(pieces).replace(f"\n\n{_GAP}", "\n").replace(_GAP, "")


def _remove_from_table(table: Table, name: str) -> None:
    body = table.value.body
    for index, (key, item) in enumerate(body):
        if key and key.key == name:
            remainder = ""
            if isinstance(item, Table) and not key.is_dotted():
                remainder = _GAP + _protect_trailing_comments(item)
            body[index] = (None, Whitespace(remainder))


def _remove_from_inline_table(table: InlineTable, name: str) -> None:
    """Remove each of the name's keys together with one comma."""
    body = table.value.body
    matches = [index for index, (key, _) in enumerate(body) if key and key.key == name]
    for match in reversed(matches):
        key_positions = [index for index, (key, _) in enumerate(body) if key]
        rank = key_positions.index(match)
        if rank > 0:
            del body[key_positions[rank - 1] + 1 : match + 1]
        elif len(key_positions) > 1:
            del body[match : key_positions[1]]
        else:
            del body[match]


def _protect_trailing_comments(table: Table | InlineTable) -> str:
    """Return the comments and empty lines at the end of a table, and keep new keys above them.

    They belong to the next table, but tomlkit counts them as part of this one. It inserts keys
    above trailing white space, so they are turned into that.
    """
    if isinstance(table, InlineTable):
        return ""

    body = table.value.body
    trailing = ""
    for index in reversed(range(len(body))):
        item = body[index][1]
        if isinstance(item, Table):
            return _protect_trailing_comments(item) + trailing
        if not isinstance(item, Comment | Whitespace):
            break
        trailing = item.as_string() + trailing
        body[index] = (None, Whitespace(item.as_string()))
    return trailing


def _split_around_table(text: str, parent: str, name: str) -> Iterator[tuple[str, bool]]:
    """Yield the text in pieces, and whether each piece has a part of the table."""
    sections = [(section, name in data.get(parent, {})) for section, data in _sections(text)]
    for has_table, group in groupby(sections, key=lambda pair: pair[1]):
        yield "".join(section for section, _ in group), has_table


def _sections(text: str) -> Iterator[tuple[str, Values]]:
    """Yield the text above the first header and then each header's text, with what each holds."""
    start = 0
    false_headers = 0
    for header in re.finditer(r"(?m)^[ \t]*\[", text):
        section = text[start : header.start()]
        try:
            data = parse_toml(section)
        except Invalid:  # The bracket is inside a string or a list.
            false_headers += 1
            if false_headers > _MOST_FALSE_HEADERS:
                break
            continue
        yield section, data
        start = header.start()
    yield text[start:], parse_toml(text[start:])


def _parse_for_editing(text: str) -> tomlkit.TOMLDocument:
    if len(text) > _LONGEST_EDITED_TEXT:
        raise TOMLKitError("The text is too long to edit.")
    return tomlkit.parse(text)


def _tables(container: Container, name: str) -> Iterator[Table | InlineTable]:
    """Yield the parts of a table. Each dotted key and each header can be a part of its own."""
    for key, item in container.body:
        if key and key.key == name and isinstance(item, Table | InlineTable):
            yield item


def _as_item(value: Any) -> Item:
    """Convert a value. A dictionary becomes an inline table, which is valid in any place."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    item: Item = tomlkit.item(value)
    return item
