"""Errors and notices about adding many tasks at once. `source` says where a task comes from."""

TEXTS = {
    "batches.ambiguous_dependency": (
        "{source}: `after` names {key!r}, but several other tenants have a task with that key."
    ),
    "batches.duplicate_key": "{source}: an earlier line has the key {key!r} too.",
    "batches.invalid_task": "{source}: {error}",
    "batches.issue_taken_over": "The work on this issue continues in #{id}.",
    "batches.task_in_cycle": "{name} ({source})",
    "batches.unknown_dependency": (
        "{source}: `after` names {key!r}, which is not the key of any task."
    ),
}
