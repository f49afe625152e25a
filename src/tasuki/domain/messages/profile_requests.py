"""Errors and remarks about showing a profile and its notes."""

TEXTS = {
    "profile_requests.no_folder": "There is no folder {folder!r}.",
    "profile_requests.other_runner": (
        "{vendor} is not installed, so {runner} runs this profile with its own model."
    ),
}
