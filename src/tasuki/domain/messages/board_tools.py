"""Errors about the board tools and the skills that a run is given."""

TEXTS = {
    "board_tools.file_not_found": "There is no file {path}.",
    "board_tools.not_offered": "This run may not use {tool}. It has: {offered:commas}.",
    "board_tools.over_limit": (
        "Nothing was created: that is past {setting}. The person will be asked. End your turn now."
    ),
    "board_tools.profile_not_in_fan_out": "This step hands its work to {allowed}, not to {to}.",
    "board_tools.skill_file_missing": (
        "The skill {folder} has no {file}. Put it back, or name another with `tasuki edit`."
    ),
    "board_tools.skill_named": "skill {name}",
    "board_tools.skill_unreadable": "{path}: {error}",
    "board_tools.unread_comments": (
        "Not recorded yet. Take this into account, then call complete again.\n\n{comments}"
    ),
}
