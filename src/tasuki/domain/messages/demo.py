"""What `tasuki demo` says beside the progress of its workflow."""

TEXTS = {
    "demo.answered": "\n#{id}: {question}\n\n> {choice}  (the demo answers for you)",
    "demo.in_browser": (
        "\nTasuki opens the same board in your browser, with some more scripted tasks on it:"
    ),
    "demo.look_around": (
        "To see the result, run `{show}`. In place of show, also try diff, logs and events."
    ),
    "demo.no_repository": "Tasuki could not create the demo's repository:\n{output}",
    "demo.scripted": (
        "The roles in this demo are scripted: no model is called. "
        "The board, workers, git and tests are real."
    ),
    "demo.started": "Repository: {repo}\nStarted #{id}: {goal}",
    "demo.try_first_choice": (
        "At each question, try the first choice: verify, then fix, then commit."
    ),
}
