"""Errors of the database that holds a board. `detail` is mostly in the database's own words."""

TEXTS = {
    "storage.damaged": (
        "The board's database is damaged ({place}: {detail}). Tasuki has not repaired or replaced "
        "it. Restore a backup."
    ),
    # These come from SQLite.
    "storage.cannot_open": (
        "The board's database is missing or cannot be opened ({place}: {detail}). Restore it, or "
        "check its permissions."
    ),
    "storage.disk_full": (
        "The disk is full, so the change was not stored ({place}: {detail}). Free some space and "
        "try again."
    ),
    "storage.newer_format": (
        "This board was written by a newer Tasuki (format {stored}; this one reads up to {known}). "
        "Upgrade Tasuki to open it."
    ),
    "storage.no_board": "it holds no board",
    "storage.empty_file": "the file is empty",
    "storage.io_error": (
        "The board could not be read or written ({place}: {detail}). Check the disk and its free "
        "space, then try again."
    ),
    "storage.locked_too_long": (
        "Another process has kept the board locked for ten minutes ({place}: {detail}). Stop that "
        "process, then try again."
    ),
    "storage.read_only": (
        "The board's database is read-only ({place}: {detail}). Check its permissions."
    ),
    "storage.row_rejected": "{detail}.",
    # These come from PostgreSQL.
    "storage.board_name_too_long": (
        "On PostgreSQL, a board's name can have at most {limit} bytes. Choose a shorter name."
    ),
    "storage.commit_uncertain": "{error} The last change may or may not have been stored.",
    "storage.fsync_off": "fsync is off on {place}, so a power cut can lose the board. Turn it on.",
    "storage.locked": "Another process has kept the board locked.",
    "storage.malformed_url": (
        "TASUKI_DATABASE_URL is not valid. Write it like "
        "postgresql://user:password@host/database. In the password, write @ as %40, / as %2F and "
        "% as %25."
    ),
    "storage.server_error": "{place}: {detail}",
    "storage.unreachable": "{place} cannot be reached. Check TASUKI_DATABASE_URL. {detail}",
    "storage.value_rejected": "PostgreSQL cannot store this value: {detail}",
    # These are about a database of Hermes Kanban, and follow the name of its file.
    "storage.not_a_hermes_board": "The file is not a Hermes Kanban board.",
    "storage.unreadable_hermes_board": "The file cannot be read as a kanban.db ({detail}).",
}
