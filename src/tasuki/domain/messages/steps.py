"""Errors about starting and reopening the steps of a workflow."""

TEXTS = {
    "steps.needs_answer": (
        "The step {step} (#{id}) needs your answer first. `tasuki show {id}` shows its question."
    ),
    "steps.no_work_to_change": "No step of #{id} has done work that could be changed.",
    "steps.not_a_workflow": "#{id} is not a workflow, so it has no step {step!r}.",
    "steps.workflow_ended": "#{id} is {status}. `tasuki retry {id}` reopens it.",
}
