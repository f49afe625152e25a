"""What an agent asks permission for, and errors about grants."""

TEXTS = {
    "permissions.question": "{profile} wants to {request}",
    "permissions.question_with_stem": (
        "{profile} wants to {request}\n\n"
        "The answer `always-any` allows `{stem}` with any arguments."
    ),
    "permissions.read": "read: {target}",
    "permissions.edit": "change: {target}",
    "permissions.shell": "run: {target}",
    "permissions.web": "use the web: {target}",
    "permissions.other": "use: {target}",
    "permissions.grant_not_found": (
        "That profile has no saved permission {grant}. Run `tasuki profiles show NAME` to list "
        "its permissions."
    ),
}
