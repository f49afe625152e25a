"""What Tasuki says about an agent that its provider does not serve."""

TEXTS = {
    "pauses.model": "{agent} with the model {model}",
    "pauses.no_login": "{agent} has no valid login",
    "pauses.no_credit": "{agent} has no credit",
    "pauses.no_quota": "{agent} is out of quota",
    "pauses.no_quota_for_default_model": "{agent} is out of quota for its default model",
    "pauses.credit_question": (
        "{error}\n\nOther tasks for {agent} wait for this answer. You can also retry with "
        "another agent."
    ),
    "pauses.until": "{problem}, and is not used until {time:time}",
    "pauses.how_to_end": "To try it earlier, run `{command}` for a task that waits for it.",
}
