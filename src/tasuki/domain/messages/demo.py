"""What `tasuki demo` says beside the progress of its workflow."""

TEXTS = {
    "demo.answered": "\n#{id}: {question}\n\n> {choice}  (the demo answers for you)",
    "demo.in_browser": "\nThe same board in your browser, with some more scripted work on it:",
    "demo.look_around": "Look around: `{show}`, or diff, logs and events in place of show.",
    "demo.no_repository": "The demo's repository could not be made:\n{output}",
    "demo.scripted": (
        "The roles in this demo are scripted: no model is called. "
        "The board, workers, git and tests are real."
    ),
    "demo.started": "Repository: {repo}\nStarted #{id}: {goal}",
    "demo.try_first_choice": "At each stop, try the first choice: verify, then fix, then commit.",
}
