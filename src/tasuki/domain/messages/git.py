"""Errors about git itself, the user's checkout, and branches."""

TEXTS = {
    "git.failed": "`git {command}` failed with exit status {status}:\n{output}",
    "git.failed_silently": "`git {command}` failed with exit status {status}.",
    "git.killed": "`git {command}` was killed by signal {signal}.",
    "git.merge_failed": "Merging needs git 2.38 or later. git said: {output}",
    "git.no_folder": "There is no folder {folder}.",
    "git.not_a_repository": (
        "{folder} is not a git repository. Run this inside one, or name one with --repo."
    ),
    "git.no_commits": (
        "The repository {folder} has no commits yet. Make a first commit, then try again."
    ),
    "git.no_identity": (
        "git does not know who you are. "
        "Set user.name and user.email with `git config`, then try again."
    ),
    "git.merge_in_progress": (
        "A merge or rebase is under way in {folder}. Finish it, then try again."
    ),
    "git.index_locked": (
        "Another git command is using {folder}. Wait for it, then retry. "
        "If none is running, delete {lock} first."
    ),
    "git.checkout_missing": (
        "The branch is checked out in {folder}, which is gone. "
        "Run `git worktree prune`, then retry."
    ),
    "git.branch_not_moved": "{branch} was not moved. {error}\nRemove the cause, then retry.",
    "git.files_deleted": "You have deleted {files} in {folder}. Commit or undo that, then retry.",
    "git.would_overwrite": (
        "The branch was not moved, because that would overwrite your changes to {files} "
        "in {folder}. Commit them or put them away, then retry."
    ),
    "git.began_on_other_branch": (
        "The work began on the branch {branch}. Switch back to it, then try again."
    ),
    "git.began_detached": "The work began on a detached HEAD. Switch back to it, then try again.",
    "git.mixed_with_earlier_changes": (
        "In {files} this work cannot be told apart from the uncommitted changes that were there "
        "before. Commit those files yourself, then try again."
    ),
    "git.switched_to_branch": (
        "The worktree has been switched to the branch {current}, so its files are not the work of "
        "{branch} alone. Run `git switch --merge {branch}` in {folder} to take the uncommitted "
        "changes back, then continue."
    ),
    "git.switched_to_commit": (
        "The worktree has been switched to another commit, so its files are not the work of "
        "{branch} alone. Run `git switch --merge {branch}` in {folder} to take the uncommitted "
        "changes back, then continue."
    ),
    "git.remote_has_login": (
        "The address that tasuki.remote names holds a login, which would be stored on the board. "
        "Leave that to a credential helper."
    ),
    "git.path_outside": "{name} leads outside {folder}.",
}
