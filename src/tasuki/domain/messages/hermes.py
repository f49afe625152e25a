"""Errors and notices about importing a board of Hermes Kanban."""

TEXTS = {
    "hermes.attachment_not_imported": (
        "The attachment {path} was not imported: it is missing, or past limits.attachment."
    ),
    "hermes.ended_as": "In Hermes it ended as {outcome}.",
    "hermes.folder_missing": "its folder {folder} is not there.",
    "hermes.how_to_continue": "It was in {status} in Hermes. How should it go on?",
    "hermes.malformed_task": "Task {id} is not as Hermes writes it ({problem}).",
    "hermes.task": "Task {id}",
    "hermes.unfinished_tasks_wait": (
        "Unfinished tasks wait for your word: `tasuki retry ID` starts one, and `tasuki retry "
        "--status todo` all."
    ),
    "hermes.was_running": "In Hermes it was still running.",
}
