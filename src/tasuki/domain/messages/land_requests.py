"""Errors and notices about a request to land work, before the landing runs."""

TEXTS = {
    "land_requests.kept": "Tasuki kept {path}: {reason}",
    "land_requests.nested_repository": (
        "Tasuki cannot land changes inside a submodule or a nested repository: {paths}."
    ),
    "land_requests.no_branch": "{repo} has no branch {branch}. Name another branch to land on.",
    "land_requests.no_changes": "#{id} has changed no file, so there is nothing to land.",
    "land_requests.no_target": (
        "#{id} did not start from a branch. Name the branch to land on, as in `tasuki land {id} "
        "--onto BRANCH`."
    ),
    "land_requests.no_worktree": (
        "#{id} has no worktree, so there is nothing to land. Its files are in {path}."
    ),
    "land_requests.not_confirmed": "{warning}\nLand that work first.",
    "land_requests.not_finished": (
        "#{id} is {status}. Work can land only when it is done, or paused for your decision. "
        "`tasuki show {id}` says what it waits for."
    ),
    "land_requests.other_host": "#{id} can land only from {host}, which has the checkout.",
    "land_requests.serves_parent": (
        "#{id} only does a job for #{parent}, so it has no work of its own to land. Land "
        "#{parent} instead."
    ),
    "land_requests.takes_other_work": (
        "#{id} is built on work that has not landed. That work would land with it:\n{rows:lines}"
    ),
}
