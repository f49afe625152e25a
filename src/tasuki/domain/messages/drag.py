"""Why a card cannot be dragged to a column."""

TEXTS = {
    "drag.already_done": "#{id} is already done. Archive it to hide it.",
    "drag.needs_answer": "#{id} needs your answer first.",
    "drag.not_ready": "#{id} is not ready: it waits {waits}.",
    "drag.running": "#{id} is running. Wait for it, or cancel it.",
    "drag.to_question_column": (
        "A task is in Blocked or Review only while it has a question for you."
    ),
    "drag.to_running": "Only a dispatcher starts a run. It takes tasks from Ready, by priority.",
    "drag.to_todo": (
        "To do is for tasks that wait for another task or for a start time. Give #{id} a "
        "dependency or a start time."
    ),
    "drag.to_triage": "Triage is only for new ideas. A task cannot go back there.",
}
