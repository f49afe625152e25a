"""How a project's tests, linters and set-up commands ended."""

TEXTS = {
    "check_results.command": "`{shell}`",
    "check_results.command_in_folder": "`{shell}` in {folder}",
    "check_results.passed": "{command} passed.",
    "check_results.failed": "{command} failed with exit status {status}.",
    "check_results.unusable": "{command} checked nothing: {reason}.",
    "check_results.folder_missing": "{command} checked nothing: the folder is gone.",
    "check_results.not_installed": (
        "{command} checked nothing: it is not installed (`{probe}` fails)."
    ),
    "check_results.program_missing": (
        "{command} checked nothing: a program that it needs is not installed."
    ),
    "check_results.no_tests": "{command} checked nothing: it found no tests.",
    "check_results.files_changed": (
        "The result is void: {files} changed while the check ran. A check must not edit."
    ),
    "check_results.files_created": "Made while it ran, and so not part of the work: {files}.",
    "check_results.no_command": (
        'No {suite} command was found. Put a line like `{suite} = "make {suite}"` under [checks] '
        "in {settings} and run `tasuki {suite}` again, or skip it."
    ),
    "check_results.no_command_in_checkout": (
        'No {suite} command was found. Put a line like `{suite} = "make {suite}"` under [checks] '
        "in {settings} for the next task, or skip it."
    ),
    "check_results.no_checks": (
        "No check was found. Name one under [checks] in {settings}, or skip."
    ),
    "check_results.setup_failed": "The set-up failed.",
    "check_results.setup_failed_in": (
        "The set-up failed. If a dependency was added, update the lock file in {folder}."
    ),
}
