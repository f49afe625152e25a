"""The questions that are asked when a budget or another cap is reached."""

TEXTS = {
    "budgets.daily_budget_reached": (
        "The board has spent {used:dollars} of today's budget of {allowed:dollars} "
        "(limits.daily_budget). The budget starts again at midnight. Allow {increment:dollars} "
        "more?"
    ),
    "budgets.profile_budget_reached": (
        "{profile} has spent {used:dollars} of today's budget of {allowed:dollars} (daily_budget "
        "in the profile). The budget starts again at midnight. Allow {increment:dollars} more?"
    ),
    "budgets.task_budget_reached": (
        "#{id} has spent {used:dollars} of its budget of {allowed:dollars} "
        "(--budget, or limits.budget). Allow {increment:dollars} more?"
    ),
    "budgets.too_deep": (
        "Agents want to nest subtasks more than the {allowed:g} levels allowed (limits.depth). "
        "Allow {increment:g} more?"
    ),
    "budgets.too_many_idle_runs": (
        "The agent reported success {used:g} times in a row without changing a file "
        "(limits.idle_runs). Allow {increment:g} more runs?"
    ),
    "budgets.too_many_rounds": (
        "The work has been sent back more than the {allowed:g} times allowed "
        "(limits.rework_rounds). Allow {increment:g} more?"
    ),
    "budgets.too_many_subtasks": (
        "Agents want to create more than the {allowed:g} tasks allowed under #{id} "
        "(limits.subtasks). Allow {increment:g} more?"
    ),
}
