"""Errors and notices about importing a board of Hermes Kanban."""

TEXTS = {
    "hermes.attachment_not_imported": (
        "The attachment {path} was not imported: it is missing, or larger than limits.attachment."
    ),
    "hermes.ended_as": "In Hermes, this run ended as {outcome}.",
    "hermes.folder_missing": "Its folder {folder} does not exist.",
    "hermes.how_to_continue": (
        "This task had the status {status} in Hermes. How should it continue?"
    ),
    "hermes.malformed_task": "Task {id} is not in the format that Hermes writes ({problem}).",
    "hermes.task": "Task {id}",
    "hermes.unfinished_tasks_wait": (
        "Unfinished tasks wait until you start them. `tasuki retry ID` starts one, and `tasuki "
        "retry --status todo` starts all."
    ),
    "hermes.was_running": "In Hermes, this run was still running.",
}
