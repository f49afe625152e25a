"""The questions that the board asks, and errors in answering them."""

TEXTS = {
    "questions.note_needed": "Say what should change, in a note.",
    "questions.replaced": "That question is no longer open. #{id} now asks another.",
}
