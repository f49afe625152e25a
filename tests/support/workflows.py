"""Starts the built-in workflow on the `project` fixture, and reads the states of its steps."""

from importlib.resources import files
from pathlib import Path

# This implementer writes the given text, and fixes the app once it is told of a failed test.
FIXER = """
if grep -q 'test_app FAILED' "$TASUKI_BRIEFING"; then echo fixed > app.txt; else echo {} > app.txt; fi
echo Changed the app.
"""


def orchestrate(tasuki, *args, status=0):
    """Run the workflow until it stops, and return its id and its workspace."""
    root = tasuki.json("orchestrate", "Change the app", *args, status=status)
    return root["id"], Path(root["workspace"]["path"])


def states(task):
    """Return the status of each step, by the step's name."""
    return {step["step"]: step["status"] for step in task["steps"]}


def orchestrate_without_planning():
    """Return the built-in workflow's file without `plan` and `explore`, and so without two runs."""
    text = (files("tasuki") / "builtin/workflows/orchestrate.toml").read_text()
    settings = text[: text.index("[steps.plan]")]
    steps = text[text.index("[steps.implement]") :]
    return settings + steps.replace('after = ["plan", "explore"]\napprove_plan = true\n', "")
