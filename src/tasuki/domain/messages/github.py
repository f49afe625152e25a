"""Errors and notices about gh, issues and pull requests."""

TEXTS = {
    "github.ambiguous_remote": (
        "Which of {remotes:commas} is to be pushed to? Set it with `git config remote.pushDefault "
        "NAME`."
    ),
    "github.bad_reply": "GitHub's reply was empty, or not what its API sends. Try again.",
    "github.check_failed": "The check {name} failed",
    "github.checks_unfinished": (
        "{count:,} check on GitHub had not ended, or had been cancelled.",
        "{count:,} checks on GitHub had not ended, or had been cancelled.",
    ),
    "github.empty_filter": "A filter is empty.",
    "github.gh_failed": "`gh {command}` failed:\n{output}",
    "github.issue_closed": "{url} is closed. Reopen it, or give the goal in words.",
    "github.key_with_issue": "An issue is its own key, so it goes without --key.",
    "github.no_issue_in_column": "No open issue matches. The columns in use are: {columns:commas}.",
    "github.no_issue_matches": "No open issue matches.",
    "github.no_pull_request": (
        "#{id} has opened no pull request. A workflow such as orchestrate does, on `tasuki pr`."
    ),
    "github.no_remote": (
        "The repository has no remote to push to. Add one with `git remote add origin URL`, then "
        "try again."
    ),
    "github.not_a_repository": "{text!r} names no repository. Write OWNER/REPO.",
    "github.not_found": "GitHub has no {url}, or your login cannot see it.",
    "github.not_logged_in": "gh is not logged in. Run `gh auth login`, then try again.",
    "github.not_logged_in_to_host": (
        "gh is not logged in to {host}. Run `gh auth login`, or set GH_HOST."
    ),
    "github.nothing_to_propose": (
        "There is nothing to propose: {remote} already has all these commits."
    ),
    "github.outsiders_left_out": (
        "Left out, as not from the repository's team (--everyone takes them): {points}."
    ),
    "github.pull_request_closed": "{url} is closed, so a fix could not go to it.",
    "github.pull_request_merged": "{url} is merged, so a fix could not go to it.",
    "github.rate_limited": (
        "GitHub's rate limit is reached. Try again later; `gh api rate_limit` says when."
    ),
    "github.wrote_in_comment": "{author} wrote in a comment",
    "github.wrote_in_review": "{author} wrote in a review",
    "github.wrote_on_file": "{author} wrote on {place}",
}
