"""Errors in the layout of a sheet. Each one follows the name of the file."""

TEXTS = {
    "sheets.duplicate_column": (
        "The sheet is unclear, because two columns are called {name}. Rename one of them."
    ),
    "sheets.empty": "The sheet is empty.",
    "sheets.no_header": "The sheet has no header with a column that Tasuki needs. {hint}",
    "sheets.not_text": (
        "The file is not UTF-8 text. In Excel, save it as “CSV UTF-8”, because plain “CSV” may be "
        "Shift_JIS."
    ),
    "sheets.row_not_separated": (
        "The text on line {line} is not separated by {separator!r}, as the header is. If it is "
        "not a row, delete it."
    ),
    "sheets.row_too_wide": (
        "The row on line {line} has more cells than the header. Put quotes around a cell that "
        "contains {separator!r}."
    ),
    "sheets.too_many_cells": "The sheet has more than {most:,} cells. Split it into several files.",
    "sheets.too_many_columns": "The sheet has more than {most:,} columns.",
    "sheets.two_headers": (
        "The sheet is unclear, because both line {first} and line {second} could be its header. "
        "Delete what is above the header."
    ),
    "sheets.unclosed_quote": "The row on line {line} has a quote that does not close its cell.",
}
