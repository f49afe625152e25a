"""Errors about storing a schedule, and about creating its tasks."""

TEXTS = {
    "scheduling.failure_title": "The schedule {name} could not start",
    "scheduling.name_taken": (
        "There is already a schedule {name!r}. `tasuki schedule remove {name}` makes room."
    ),
    "scheduling.never_due": "{cron!r} never comes.",
    "scheduling.row_failed": "{subject}: {error}",
}
