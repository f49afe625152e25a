"""Errors of the database that holds a board. `detail` is mostly in the database's own words."""

TEXTS = {
    "storage.damaged": (
        "The board's database is damaged. Nothing was repaired or replaced: restore a backup "
        "({place}: {detail})."
    ),
    # These come from SQLite.
    "storage.cannot_open": (
        "The board's database is missing or cannot be opened. Restore it, or check its "
        "permissions ({place}: {detail})."
    ),
    "storage.disk_full": (
        "The disk is full. The change was not stored: free some space and try again "
        "({place}: {detail})."
    ),
    "storage.empty_file": "the file is empty",
    "storage.io_error": (
        "The board could not be read or written. Check the disk and its free space, then try "
        "again ({place}: {detail})."
    ),
    "storage.locked_too_long": (
        "Another process has kept the board locked for ten minutes. Stop it, then try again "
        "({place}: {detail})."
    ),
    "storage.read_only": (
        "The board's database is read-only. Check its permissions ({place}: {detail})."
    ),
    "storage.row_rejected": "{detail}.",
    # These come from PostgreSQL.
    "storage.board_name_too_long": "On PostgreSQL, a board's name can have {limit} bytes.",
    "storage.commit_uncertain": "{error} The last change may or may not have been stored.",
    "storage.fsync_off": "fsync is off on {place}, so a power cut can lose the board. Turn it on.",
    "storage.locked": "Another process has kept the board locked.",
    "storage.malformed_url": (
        "TASUKI_DATABASE_URL should be like postgresql://user:password@host/database, with any "
        "@, / or % in the password written as %40, %2F and %25."
    ),
    "storage.server_error": "{place}: {detail}",
    "storage.unreachable": "{place} cannot be reached. Check TASUKI_DATABASE_URL. {detail}",
    "storage.value_rejected": "PostgreSQL cannot store that: {detail}",
    # These are about a database of Hermes Kanban, and follow the name of its file.
    "storage.not_a_hermes_board": "it is not a board of Hermes Kanban.",
    "storage.unreadable_hermes_board": "it cannot be read as a kanban.db ({detail}).",
}
