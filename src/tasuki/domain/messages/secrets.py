"""The search for secrets in files and commits."""

TEXTS = {
    "secrets.commit_message": "the message of {commit}",
    "secrets.search_failed": "The files could not be searched for secrets: {errors}",
}
