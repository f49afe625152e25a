"""Errors and notices about adding a task."""

TEXTS = {
    "new_tasks.after_done_task": "The new task comes after #{id}, which is already done: {title}",
    "new_tasks.no_agent": (
        "Tasuki has no agent to work with. {problem}\n"
        "Or use the built-in agent, which needs only a model, from an API or on this machine. Set "
        '`model = "PROVIDER:NAME"` in {path}, such as "anthropic:claude-sonnet-4-5".\n'
        "To try Tasuki without an agent, run `tasuki demo`."
    ),
    "new_tasks.no_folder": "There is no folder {folder}. Create it first.",
    "new_tasks.not_a_skill": "{folder} is not a skill, because it has no SKILL.md.",
    "new_tasks.not_a_workspace": "{typed!r} is not a workspace. Use scratch, worktree or dir:PATH.",
    "new_tasks.not_an_id": "{text!r} is not a task's id. An id is a number, such as 7.",
    "new_tasks.profile_and_command": "Give either a profile (to) or a command (run), not both.",
    "new_tasks.triage_with_assignee": (
        "Triage chooses who does the work, so you cannot use it with to, run or reviewer."
    ),
}
