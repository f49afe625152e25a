"""Errors and notices about a request to land work, before the landing runs."""

TEXTS = {
    "land_requests.kept": "Kept {path}: {reason}",
    "land_requests.nested_repository": (
        "{paths} is a submodule or a repository of its own, whose changes cannot be landed."
    ),
    "land_requests.no_branch": "{repo} has no branch {branch}. Name another with --onto.",
    "land_requests.no_changes": "#{id} has changed no file, so there is nothing to land.",
    "land_requests.no_target": (
        "#{id} began on no branch. Name one: `tasuki land {id} --onto BRANCH`."
    ),
    "land_requests.no_worktree": (
        "#{id} has no worktree, so there is nothing to land. Its files are in {path}."
    ),
    "land_requests.not_confirmed": "{warning}\nLand that first.",
    "land_requests.not_finished": (
        "#{id} is {status}. Only work that is done, or paused for your word, can land. "
        "`tasuki show {id}` says what it waits for."
    ),
    "land_requests.other_host": "#{id} can land only from {host}, which has the checkout.",
    "land_requests.serves_parent": "#{id} only serves #{parent}.",
    "land_requests.takes_other_work": (
        "#{id} is built on work that has not landed, and would take it along:\n{rows:lines}"
    ),
}
