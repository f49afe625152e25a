"""Why an export cannot be restored. Each text follows the name of the file."""

TEXTS = {
    "backup.board_not_empty": (
        "An export can be restored only to an empty board. Name a new board with --board."
    ),
    "backup.incomplete": (
        "The export is incomplete: its last line does not give the number of its records. Export "
        "the board again."
    ),
    "backup.row_rejected": "Line {line}: {error}",
    "backup.stray_record": "Line {line} does not belong to the export.",
    "backup.unknown_format": (
        "The export has the format {format}, which this version of Tasuki cannot read. Upgrade "
        "Tasuki."
    ),
    "backup.unreadable_record": "Record {record} of the table {table} is not valid ({detail}).",
    "backup.wrong_fields": "Line {line}: The field {field!r} is missing or unknown.",
    "backup.wrong_type": "Line {line}: The field {field!r} has a value of the wrong type.",
}
