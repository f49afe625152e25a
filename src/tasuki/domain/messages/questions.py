"""The questions that the board asks, and errors in answering them."""

TEXTS = {
    "questions.approval_step": "{text}",
    "questions.checks_failed": "{failures:sentences}\n\n{report}",
    "questions.checks_still_fail": (
        "{failures:sentences} The automatic fixes are used up (limits.rework_rounds).\n\n{report}"
    ),
    "questions.choice_needed": "#{id} needs a choice: {choices}.",
    "questions.dependency_cancelled": (
        "It comes after {dependencies}, which was cancelled. Go on without?"
    ),
    "questions.folder_on_host": "{folder} on {host}",
    "questions.imported": "{text}",
    "questions.manual_fix_is_result": (
        "Fix it by hand in {place}, and continue: your work then counts as this task's result."
    ),
    "questions.manual_fix_then_rerun": (
        "Fix it by hand in {place}, and continue: it then runs again."
    ),
    "questions.none_open": (
        "#{id} is {status} and asks nothing. `tasuki inbox` lists the open questions."
    ),
    "questions.note_needed": "Say what should change, in a note.",
    "questions.paused": "Paused. Next, on your word: {steps}.",
    "questions.proposed_subtasks": "{summary}\n\n{subtasks:lines}",
    "questions.proposed_task": (
        "{summary}\n\n{body}\n\n`tasuki edit {id}` and `tasuki assign {id}` change it."
    ),
    "questions.replaced": "That question is no longer open. #{id} now asks another.",
    "questions.reply_needed": "#{id} needs an answer in words: {question}",
    "questions.resolver_missing": "That answer needs the profile `resolver`.",
    "questions.schedule_failed": "{problems:lines}\nMend that. The next slot tries again.",
    "questions.schedule_rows_failed": (
        "{problems:lines}\nAnd {more:,} more.\nMend that. The next slot tries again."
    ),
    "questions.several_open": (
        "Several questions are open under #{id}: {questions:commas}. Answer each by its own id."
    ),
    "questions.step_not_expected": (
        "--to names the step that `changes` or `fix` sends a workflow back to."
    ),
    "questions.task_and_kind": "#{id} ({kind})",
}
