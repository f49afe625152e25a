"""The demo command."""

import os
import shlex
import sys
from dataclasses import replace
from itertools import count

import click

from tasuki.cli import output
from tasuki.cli.app import App, command
from tasuki.cli.following import follow
from tasuki.config import files
from tasuki.config.drafts import Request
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.history import Question
from tasuki.domain.profiles import COMMAND
from tasuki.domain.states import Ask
from tasuki.host import processes

GOAL = "Retry failed requests in the HTTP client, up to three attempts in all"
_SCRIPT = files.BUILTIN / "demo.sh"


@command("demo", "", "--agent claude", creates=True)
@click.option("--agent", metavar="RUNNER", help="Use this real agent, at its real cost, in place of the script.")
def demo(app: App, agent: str | None) -> None:
    """See the main job on a small generated repository. Needs no key.

    It runs on the board "demo", so your own tasks are left alone. Without a terminal it answers its own stops.
    """
    app.board_name = app.board_name or "demo"
    board = app.board
    repo = next(path for number in count(1) if not (path := board.folder.home / "demo" / f"client-{number}").exists())
    repo.mkdir(parents=True)
    outside_git = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    made = processes.capture(["/bin/sh", str(_SCRIPT), "repository", sys.executable], repo, outside_git)
    if made.returncode:
        raise ProgramFailed(f"The demo's repository could not be made:\n{made.stderr.decode(errors='replace')}")

    workflow = app.drafter.catalog(str(repo)).workflow("orchestrate")
    workflow = replace(workflow, steps=tuple(step for step in workflow.steps if step.name != "pr"))
    plan = app.drafter.workflow(workflow, Request(GOAL, repo=str(repo)), agent=agent)
    profiles = plan.profiles
    if agent:
        app.drafter.require_agents(plan)
    else:
        output.note(
            "The roles in this demo are scripted: no model is called. The board, workers, git and tests are real."
        )
        script = shlex.join(["sh", str(_SCRIPT)])
        profiles = {
            name: replace(profile, runner=COMMAND, command=f"{script} {name}") for name, profile in profiles.items()
        }
    root = board.add_plan(replace(plan, profiles=profiles))
    output.note(f"Repository: {repo}\nStarted #{root}: {GOAL}")

    def by_itself(question: Question) -> bool:
        rounds = sum(event["kind"] == "rework" for event in board.events(root))
        fixing = question.kind is Ask.CHECK_FAILED and rounds < board.limits.rework_rounds
        if question.kind is not Ask.PAUSED and not fixing:
            return False
        output.note(f"\n#{question.task}: {question.text}\n\n> {question.choices[0]}  (the demo answers for you)\n")
        board.answer(question.task, question.choices[0])
        return True

    at_terminal = output.at_terminal() and not app.json
    if at_terminal:
        output.note("At each stop, try the first choice: verify, then fix, then commit.")
    try:
        follow(app, [root], asker=None if at_terminal else by_itself)
    finally:
        output.note(f"Look around: `{app.hint(f'show {root}')}`, or diff, logs and events in place of show.")
