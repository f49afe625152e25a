"""The search for secrets in files and commits."""

TEXTS = {
    "secrets.commit_message": "the message of {commit}",
    "secrets.search_failed": "Tasuki could not search the files for secrets: {errors}",
}
