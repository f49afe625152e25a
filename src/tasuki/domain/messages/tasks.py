"""Errors about creating and changing tasks."""

TEXTS = {
    "tasks.cannot_rework": "Only work that is done, or stopped for your word, can be sent back.",
    "tasks.changed_since_read": "Nothing was saved, because somebody has changed this since you read it.",
    "tasks.has_command": "#{id} runs a shell command. To give it to a profile, edit it and clear the command.",
    "tasks.profile_or_command": "Give either a profile or a shell command, not both.",
}
