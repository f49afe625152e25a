"""Errors for a run that asks for what only a person may."""

TEXTS = {
    "callers.only_for_people": "A run may not use {what}, because that is for people only.",
    "callers.option_not_for_runs": (
        "A run may not set {option}. It can give --to, --body, --after and --key."
    ),
    "callers.other_board": "A run can use only its own board.",
    "callers.python_api": "the Python API",
}
