"""Errors about a text or an amount that is over a limit."""

TEXTS = {
    "limits.empty": "The {what} is empty.",
    "limits.empty_summary": "The summary is empty. Say in a sentence or two what the result is.",
    "limits.exceeded": (
        "The {what} has more than the {allowed:,} {unit} allowed (limits.{limit} in config.toml)."
    ),
    "limits.metadata_not_json": "The metadata is not valid JSON: {problem}.",
    "limits.not_utf8": "The {what} is not valid UTF-8.",
    "limits.nul_character": "The {what} contains a NUL character. Attach binary data as a file.",
}
