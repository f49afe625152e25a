"""Why an export cannot be restored. Each text follows the name of the file."""

TEXTS = {
    "backup.board_not_empty": (
        "a whole board can be put only on an empty one. Name a new one with --board."
    ),
    "backup.incomplete": (
        "it is not whole: its last line should count all the records. Export it again."
    ),
    "backup.row_rejected": "Line {line}: {error}",
    "backup.stray_record": "Line {line}: it is no part of the export.",
    "backup.unknown_format": (
        "it has the format {format}, which this Tasuki does not know. Upgrade Tasuki."
    ),
    "backup.unreadable_record": "record {record} of {table} makes no sense ({detail}).",
    "backup.wrong_fields": "Line {line}: its field {field!r} is missing or unknown.",
    "backup.wrong_type": "Line {line}: its field {field!r} has the wrong kind of value.",
}
