"""Why the run of a landing did not move its branch."""

TEXTS = {
    "landing_run.branch_missing": "The branch {branch} is gone.",
    "landing_run.branch_moved": "{branch} moved while the checks ran, so it is merged anew.",
    "landing_run.conflict": (
        "#{id} conflicts with {branch} in {files}. Both versions are in {folder}."
    ),
    "landing_run.checks_failed": (
        "Merged onto {branch}, which has not been moved: {failure}\n\n{output}"
    ),
    "landing_run.commit_refused": (
        "{error}\nThe message began {subject!r}; `tasuki land {id} --message TEXT` gives another."
    ),
    "landing_run.remove_secret": (
        "Remove it in {folder}, then answer `retry`. Or send the work of #{id} back."
    ),
}
