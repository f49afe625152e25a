"""Errors about a fleet and its file."""

TEXTS = {
    "fleets.ambiguous_date": (
        "{{date}} could be the slot's date or the column of that name. Rename the column."
    ),
    "fleets.bad_row": "{file}: line {line}: {problem}",
    "fleets.empty_tenant": "the cell that says whom it is for is empty.",
    "fleets.line": "Line {line}",
    "fleets.no_column": (
        'Name a column of the file, as in "Check {{account}}". '
        "Otherwise every task would be the same."
    ),
    "fleets.no_rows": "it has no rows below its header.",
    "fleets.not_built": "{problem} Nothing was added.",
    "fleets.not_stored": "{file}: {problem} Nothing was added.",
    "fleets.same_key": "Every row would have the same --key. Put a column in it.",
    "fleets.same_subject": (
        "lines {first} and {second} would be one subject, with one memory. "
        'Name a column that tells them apart, in the title or as --tenant "{{column}}".'
    ),
}
