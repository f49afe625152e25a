"""Errors and notices about the work that a run hands to other profiles."""

TEXTS = {
    "subtasks.after": "after #{id}",
    "subtasks.after_verdict": (
        "This run has already given its verdict, so it can create nothing more."
    ),
    "subtasks.duplicate_key": "Two tasks have the key {key!r}.",
    "subtasks.idea_already_split": "It has already been split.",
    "subtasks.idea_needs_other_profile": "Name the profile that is to do the work.",
    "subtasks.none_given": "Name at least one subtask.",
    "subtasks.original_idea": "The idea, as it was given: {title}\n\n{body}",
    "subtasks.other_tenant": "#{id} belongs to another tenant.",
    "subtasks.proposed": "#{id} {assignee}: {title}",
    "subtasks.proposed_with_dependencies": "#{id} {assignee}: {title}, {after:commas}",
    "subtasks.script_would_edit": (
        "{profile} is a script that changes files, which this run may not do."
    ),
    "subtasks.unknown_dependency": "{title!r} comes after a task that is not there. {hint}",
}
