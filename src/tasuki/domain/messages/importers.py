"""Errors and notices about the tasks in a sheet or in JSON Lines."""

TEXTS = {
    "importers.ambiguous_columns": (
        "The columns {columns:commas} and {last} could each be the {meaning}. Rename one of them "
        "to {meaning}."
    ),
    "importers.assignees_kept_as_names": (
        "These assignees are not profiles here, and are kept as names: {names}. `tasuki assign` "
        "gives a task a profile."
    ),
    "importers.cell": "{text!r} in the column {column}",
    "importers.cell_too_long": (
        "{place}: The cell in the column {column} is longer than {most:,} characters."
    ),
    "importers.cells_disagree": (
        "{done} says that the task is done, but {not_done} says that it is not. Correct one of "
        "them."
    ),
    "importers.columns_in_body": (
        "These columns are not options of a task, so they go into its body: {columns}."
    ),
    "importers.done_in_future": (
        "{cell} is a date in the future. If the task is not done, leave the cell empty."
    ),
    "importers.duplicate_id": (
        "{place}: An earlier line has the id {id!r} too. Give each row its own id."
    ),
    "importers.half_a_character": (
        "Line {line} holds half of a character, which is not valid UTF-8."
    ),
    "importers.invalid_json": (
        "Line {line} is not valid JSON ({problem}, at column {column}). Put one whole object on "
        "each line."
    ),
    "importers.json_too_complex": (
        "Line {line} is nested too deeply, or holds a number that is too long."
    ),
    "importers.line": "Line {line}",
    "importers.line_and_row": "Line {line} (row {row})",
    "importers.misspelled_column": (
        "The column {name!r} looks like a typo for {nearest!r}. Correct it, or give it a clearly "
        "different name."
    ),
    "importers.no_title_column": (
        "The sheet has no column for the title. Its header has: {columns}."
    ),
    "importers.not_an_object": (
        'Line {line} should be one object, such as {{"title": "…"}}, with no array around it.'
    ),
    "importers.not_json_at_all": (
        "Line {line} is not valid JSON ({problem}, at column {column}). For a sheet, add --format "
        "csv."
    ),
    "importers.unclear_done_cell": (
        "{cell} does not say whether the task is done. Write yes, no or the date on which it was "
        "done, or leave the cell empty."
    ),
    "importers.unnamed_column": "(unnamed)",
}
