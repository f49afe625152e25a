"""Errors and notices about adding many tasks at once. `source` says where a task comes from."""

TEXTS = {
    "batches.ambiguous_dependency": (
        "{source}: after names {key!r}, which is the key of tasks of several other tenants."
    ),
    "batches.duplicate_key": "{source}: an earlier line has the key {key!r} too.",
    "batches.invalid_task": "{source}: {error}",
    "batches.issue_taken_over": "#{id} has taken up this issue.",
    "batches.task_in_cycle": "{name} ({source})",
    "batches.unknown_dependency": (
        "{source}: after names {key!r}, which is not the key of any task."
    ),
}
