"""Errors and notices from looking up a profile or a workflow."""

TEXTS = {
    "catalog.left_out": (
        "Tasuki ignores these settings until you run `tasuki trust` in {repo}: "
        "{privileges:semicolons}"
    ),
    "catalog.link_leaves_repo": "The file is a link to a file outside the repository.",
    "catalog.mention_is_text": "There is no profile {name!r}, so @{name} is only text.",
    "catalog.mention_misspelled": (
        "There is no profile {name!r}. Did you mean @{nearest}? To keep it as text, start with "
        "another word."
    ),
    "catalog.name_taken": (
        "{path}: The file is not used, because {first} has the name {name} too, and comes first."
    ),
    "catalog.needs_trust": (
        "The repository needs your trust first: {privileges:semicolons}\n"
        "Run `tasuki trust` in {repo}."
    ),
    "catalog.no_fallback": "{name} cannot fall back on {runner}: {reason}",
    "catalog.skill_not_found": "{name} runs without the skill {skill}, which was not found.",
}
