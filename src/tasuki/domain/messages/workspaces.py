"""Errors about a task's folder, the merges into it, and its way between hosts."""

TEXTS = {
    "workspaces.no_repository": "#{id} does not work in a repository. Its files are in {folder}.",
    "workspaces.git_file_missing": (
        "{folder} has lost its .git file. "
        "Move the folder away and retry: it is rebuilt from its last save."
    ),
    "workspaces.merge_would_overwrite": (
        "Merging would overwrite {files} in {folder}. Move that away and retry."
    ),
    "workspaces.conflict": (
        "The result of #{id} conflicts with the other work in {files}. "
        "Both versions are in {folder}."
    ),
    "workspaces.conflict_remains": (
        "There is still a conflict marker or note in {files}, in {folder}."
    ),
    "workspaces.edited_old_copy": (
        "You have changed {files} in {folder}, but the work has moved to {new_folder} on {host}. "
        "Make the change there, and delete the folder here."
    ),
    "workspaces.files_on_other_host": "The files of #{id} are only on {host}.",
    "workspaces.files_not_pushed": (
        "The files of #{id} are only on {host}. Their push failed: "
        "`tasuki doctor` there says why, and a dispatcher there tries again."
    ),
    "workspaces.secret_not_pushed": "They are not pushed, because there is a secret in {files}.",
}
