"""Errors about a fleet and its file."""

TEXTS = {
    "fleets.ambiguous_date": (
        "{{date}} could be the slot's date or the column of that name. Rename the column."
    ),
    "fleets.bad_row": "{file}: line {line}: {problem}",
    "fleets.empty_tenant": "The cell that names this row's tenant is empty. Fill it in.",
    "fleets.line": "Line {line}",
    "fleets.no_column": (
        'Name a column of the file, as in "Check {{account}}". '
        "Otherwise every task would be the same."
    ),
    "fleets.no_rows": "The file has no rows below its header.",
    "fleets.not_built": "{problem} Nothing was added.",
    "fleets.not_stored": "{file}: {problem} Nothing was added.",
    "fleets.same_key": (
        'Every row would have the same --key. Put a column in the key, as in "{{account}}".'
    ),
    "fleets.same_subject": (
        "Tasuki cannot tell lines {first} and {second} apart, so they would share one memory. "
        'Name a column in which they differ, in the title or as --tenant "{{column}}".'
    ),
}
