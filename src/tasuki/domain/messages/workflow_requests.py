"""Errors and notices about starting a workflow, or finding the one that is meant."""

TEXTS = {
    "workflow_requests.checkout_in_use": (
        "#{id} is already working in this checkout. Commit, finish or cancel it first."
    ),
    "workflow_requests.chosen": "#{id}: {title}",
    "workflow_requests.feedback_sent": "Tasuki sent #{id} back with this feedback:\n{points:lines}",
    "workflow_requests.here_and_workspace": "Give either here or a workspace, not both.",
    "workflow_requests.lands_from_checkout": (
        "The workflow {workflow} lands its work, so it needs a worktree of its own."
    ),
    "workflow_requests.needs_worktree": (
        "The workflow {workflow} has checks or actions, so it needs a worktree."
    ),
    "workflow_requests.none_in_repository": (
        "No workflow has run in this repository. Name a task: `tasuki {command} ID`."
    ),
    "workflow_requests.report_back_without_issue": (
        "Tasuki can report back only if the goal is the address of an issue."
    ),
    "workflow_requests.several_open": (
        "Several workflows are open in this repository. Name one, "
        "as in `tasuki {command} {id}`:\n{rows:lines}"
    ),
    "workflow_requests.staffing_option": (
        "A workflow's file says who does each step, so you cannot use the option {option} with a "
        "workflow."
    ),
    "workflow_requests.uncommitted_changes": (
        "The worktree starts without your uncommitted changes ({files}). To include them, start "
        "the workflow in the checkout itself (the option here)."
    ),
}
