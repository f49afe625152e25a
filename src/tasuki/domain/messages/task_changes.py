"""Errors and notices about a person's request to change or review a task."""

TEXTS = {
    "task_changes.attach_board_file": (
        "A board's own files cannot be attached. `tasuki backup` makes a copy that can."
    ),
    "task_changes.cancel_ended": "Only unfinished tasks can be cancelled.",
    "task_changes.cannot_clear": "{option} cannot be empty. Give it a value, or leave it out.",
    "task_changes.comment_not_read": (
        "#{id} is running, but not as an agent, so only a later run would be told."
    ),
    "task_changes.model_dropped": (
        "#{id} no longer has the model {model}, "
        "because that was for {old_runner} and {profile} runs on {new_runner}."
    ),
    "task_changes.round_cleaned_up": (
        "The files of the last round have been cleaned up. Ask for the diff since the start."
    ),
    "task_changes.still_stopping": "Run {run} of #{id} is still being stopped.",
}
