"""Errors in the layout of a sheet. Each one follows the name of the file."""

TEXTS = {
    "sheets.duplicate_column": "two columns are called {name}.",
    "sheets.empty": "it is empty.",
    "sheets.no_header": "it has no header that fits. {hint}",
    "sheets.not_text": (
        "it is not UTF-8 text. In Excel, save it as “CSV UTF-8”; plain “CSV” may be Shift_JIS."
    ),
    "sheets.row_not_separated": (
        "line {line} is not separated by {separator!r}, as the header is. If it is no row, delete "
        "it."
    ),
    "sheets.row_too_wide": (
        "line {line} has more cells than the header. Put a cell that holds {separator!r} in quotes."
    ),
    "sheets.too_many_cells": "it has more than {most:,} cells. Split it into several files.",
    "sheets.too_many_columns": "it has more than {most:,} columns.",
    "sheets.two_headers": (
        "both line {first} and line {second} could be its header. Delete what is above the header."
    ),
    "sheets.unclosed_quote": "line {line} has a quote that does not close its cell.",
}
