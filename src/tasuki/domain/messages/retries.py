"""Questions, errors and notices about running a task with a new conversation or another agent."""

TEXTS = {
    "retries.refused_again": (
        "{error}\n\nThis was already a new conversation. If it is too long, split the task or "
        "choose a model with a larger context. If the model refuses the work, reword the task or "
        "retry with another agent.\n`retry` starts another conversation, which is told what was "
        "last said and done. `fresh` starts one without that."
    ),
    "retries.no_agent_to_change": "No agent does #{id}, so it cannot be given another agent.",
    "retries.model_dropped": (
        "#{id} no longer has the model {model}, because that model is not for {agent}."
    ),
}
