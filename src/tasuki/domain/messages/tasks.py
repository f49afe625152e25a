"""Errors and notices about creating and changing tasks."""

TEXTS = {
    "tasks.already_done": "#{id} is already done.",
    "tasks.already_started": "#{id} is already {status}, so it cannot wait any more.",
    "tasks.archive_before_end": (
        "#{id} is {status}. Archiving only hides a task that has ended: cancel it first."
    ),
    "tasks.assign_while_running": (
        "#{id} is running. Wait for it, or cancel it, assign it and retry."
    ),
    "tasks.attachment_without_name": "An attachment needs a file name.",
    "tasks.budget_is_shared": "#{id} spends the budget of #{top}. Change that one.",
    "tasks.cannot_rework": "Only work that is done, or stopped for your word, can be sent back.",
    "tasks.changed_since_read": (
        "Nothing was saved, because somebody has changed this since you read it."
    ),
    "tasks.command_too_long": "A command can have at most {limit:,} bytes. Put it in a script.",
    "tasks.dependencies_set_by_workflow": (
        "#{id} belongs to a workflow, whose file decides what it comes after."
    ),
    "tasks.dependency_reopened": (
        "#{dependency}, which this task came after, was reopened. Its result may change."
    ),
    "tasks.empty_command": "The command is empty.",
    "tasks.empty_comment": "The comment is empty.",
    "tasks.fleet_not_found": "There is no fleet {fleet}. `tasuki show ID` names a task's fleet.",
    "tasks.has_command": (
        "#{id} runs a shell command. To give it to a profile, edit it and clear the command."
    ),
    "tasks.id_and_title": "#{id} ({title})",
    "tasks.idea_not_assigned": (
        "#{id} is an idea that nobody has taken up. `tasuki assign {id} decomposer` does."
    ),
    "tasks.invalid_transition": "#{id} is {status}, so it cannot become {to}.",
    "tasks.model_for_several_agents": (
        "One model cannot serve {agents:commas} and {last}. "
        "Name it in a step or a profile, or use --agent."
    ),
    "tasks.not_a_dependency": "#{id} does not come after #{dependency}.",
    "tasks.not_assignable": (
        "#{id} is not done by a profile. Assign one of a workflow's working steps."
    ),
    "tasks.nothing_to_edit": "Nothing to change. `tasuki edit --help` lists what can be changed.",
    "tasks.nothing_to_retry": (
        "#{id} has nothing to retry. To run a step that is done again, retry it by its own id."
    ),
    "tasks.nothing_to_review": (
        "A reviewer needs somebody's work to review. Name a profile or a command too."
    ),
    "tasks.only_proposed": "#{id} has only been proposed. It starts through #{parent}.",
    "tasks.profile_or_command": "Give either a profile or a shell command, not both.",
    "tasks.proposal_is_open": "#{id} has proposed subtasks. Answer approve or changes.",
    "tasks.retry_while_running": "#{id} is running. Cancel it first to start it again.",
    "tasks.set_and_cleared": "Give a setting a new value or clear it, not both.",
    "tasks.set_by_workflow": "#{id} belongs to a workflow, whose file decides what runs and when.",
    "tasks.zero_attempts": "A task needs at least 1 attempt.",
}
