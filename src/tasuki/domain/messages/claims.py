"""Errors for somebody who does a task from the command line: a run, a claimant or a person."""

TEXTS = {
    "claims.only_inside_run": "`tasuki {command}` works only inside a run.",
    "claims.reason_not_quoted": "Put the reason in quotes.",
    "claims.subtasks_too_long": "it is longer than the {limit:,} characters allowed.",
    "claims.task_or_token_needed": "Name the task, or give the token that `tasuki claim` printed.",
    "claims.token_needed": (
        "Give the token that `tasuki claim` printed, with --token or TASUKI_TOKEN."
    ),
    "claims.token_of_other_task": "That token is for #{token_task}, not #{id}.",
}
