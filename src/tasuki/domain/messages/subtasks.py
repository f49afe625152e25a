"""Errors and notices about the work that a run hands to other profiles."""

TEXTS = {
    "subtasks.after": "after #{id}",
    "subtasks.after_verdict": (
        "This run has already given its verdict, so it cannot create more tasks."
    ),
    "subtasks.duplicate_key": "Two tasks have the key {key!r}.",
    "subtasks.idea_already_split": "This idea has already been split into subtasks.",
    "subtasks.idea_needs_other_profile": (
        "You cannot give this idea to yourself. Name the profile that should do the work."
    ),
    "subtasks.none_given": "Name at least one subtask.",
    "subtasks.original_idea": "The original idea: {title}\n\n{body}",
    "subtasks.other_tenant": "#{id} belongs to another tenant.",
    "subtasks.proposed": "#{id} {assignee}: {title}",
    "subtasks.proposed_with_dependencies": "#{id} {assignee}: {title}, {after:commas}",
    "subtasks.script_would_edit": (
        "{profile} is a script that changes files, and this run has no permission to change files."
    ),
    "subtasks.unknown_dependency": "{title!r} comes after a task that does not exist. {hint}",
}
