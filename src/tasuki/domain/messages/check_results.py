"""How a project's tests, linters and set-up commands ended."""

TEXTS = {
    "check_results.command": "`{shell}`",
    "check_results.command_in_folder": "`{shell}` in {folder}",
    "check_results.passed": "{command} passed.",
    "check_results.failed": "{command} failed with exit status {status}.",
    "check_results.unusable": "{command} checked nothing: {reason}.",
    "check_results.folder_missing": "{command} checked nothing: the folder no longer exists.",
    "check_results.not_installed": (
        "{command} checked nothing: it is not installed (`{probe}` fails)."
    ),
    "check_results.program_missing": (
        "{command} checked nothing: a program that it needs is not installed."
    ),
    "check_results.no_tests": "{command} checked nothing: it found no tests.",
    "check_results.files_changed": (
        "The result does not count, because {files} changed while the check ran. A check must not "
        "edit files."
    ),
    "check_results.files_created": (
        "These files were created while the check ran, so they are not part of the work: {files}."
    ),
    "check_results.no_command": (
        'Tasuki found no {suite} command. Add a line like `{suite} = "make {suite}"` under '
        "[checks] in {settings} and run `tasuki {suite}` again, or skip the check."
    ),
    "check_results.no_command_in_checkout": (
        'Tasuki found no {suite} command. For later tasks, add a line like `{suite} = "make '
        '{suite}"` under [checks] in {settings}. For this task, you can skip the check.'
    ),
    "check_results.no_checks": (
        "Tasuki found no check to run. Add one under [checks] in {settings}, or skip the checks."
    ),
    "check_results.setup_failed": "The set-up failed.",
    "check_results.setup_failed_in": (
        "The set-up failed. If a dependency was added, update the lock file in {folder}."
    ),
}
