"""Errors about storing a schedule, and about creating its tasks."""

TEXTS = {
    "scheduling.failure_title": "The schedule {name} could not start",
    "scheduling.name_taken": (
        "There is already a schedule {name!r}. Choose another name, or remove it with `tasuki "
        "schedule remove {name}`."
    ),
    "scheduling.never_due": "The cron expression {cron!r} matches no future time.",
    "scheduling.row_failed": "{subject}: {error}",
}
