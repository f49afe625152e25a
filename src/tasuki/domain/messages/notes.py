"""Errors about the notes that a profile keeps as its memory."""

TEXTS = {
    "notes.empty": "The note is empty.",
    "notes.not_found": "{profile} has no note {note}.",
    "notes.shared": "Note {note} is shared, so only a person can change it. Write a new note.",
    "notes.too_many": (
        "{profile} already has {count:,} notes, which is the limit (limits.notes). Replace an old "
        "note."
    ),
}
