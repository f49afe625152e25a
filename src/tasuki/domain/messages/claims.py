"""Errors for somebody who does a task from the command line: a run, a claimant or a person."""

TEXTS = {
    "claims.only_inside_run": "`tasuki {command}` works only inside a run.",
    "claims.reason_not_quoted": "The reason has to be one argument. Put it in quotes.",
    "claims.subtasks_too_long": (
        "The file is longer than the {limit:,} characters that are allowed."
    ),
    "claims.task_or_token_needed": "Name the task, or give the token that `tasuki claim` printed.",
    "claims.token_needed": (
        "Give the token that `tasuki claim` printed, with --token or TASUKI_TOKEN."
    ),
    "claims.token_of_other_task": "The token is for #{token_task}, not for #{id}.",
}
