"""Why a step did not commit, open a pull request or land."""

TEXTS = {
    "publishing.stale": "The files changed after they were checked, so the checks run again.",
    "publishing.no_summary": "{profile} gave no summary, so the {action} would have no message.",
    "publishing.inner_repository": (
        "{paths} is a submodule or a repository of its own, whose changes this commit cannot hold. "
        "Commit or remove them in {folder}, then try again."
    ),
    "publishing.hook_changed_files": "A commit hook changed {files}, to be checked.",
    "publishing.hook_added_changes": (
        "A commit hook adds changes that are not part of this work ({files}), so the commit was "
        "taken back. Commit or stash them yourself, then try again."
    ),
}
