"""What Tasuki asks before files go into a commit."""

TEXTS = {
    "commit_questions.ignored": (
        "The task wrote files that git ignores: {files}. The checks could use them, but a commit "
        "would not contain them. Answer `include` to commit them too, or `leave-out` to commit "
        "without them. To commit only some, first delete the others in {folder}."
    ),
    "commit_questions.folder": "{folder}/ ({count:,} files)",
    "commit_questions.users_changes": (
        "These files changed in your checkout, but this task did not change them: {files}. Should "
        "the commit include them too?"
    ),
    "commit_questions.secret": (
        "Tasuki has stopped, because there is a secret in {places}. It is a key, or a value from "
        "your environment or your .env files. {remedy} If it is not a secret, answer `allow`."
    ),
    "commit_questions.remove_secret": "Remove it in {folder}, then answer `retry`.",
    "commit_questions.remove_secret_from_history": (
        "Remove it from every unpushed commit in {folder}, then answer `retry`."
    ),
}
