"""The demo command."""

import os
import shlex
import sys
from dataclasses import replace
from itertools import count
from typing import Any

import click

from tasuki.board.memory import add_note
from tasuki.board.questions import answer_question
from tasuki.board.read.serializers import list_events
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.cli import output, serving
from tasuki.cli.app import App, command
from tasuki.cli.following import INTERRUPTED, follow
from tasuki.config import files
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.history import Question
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.states import QuestionKind
from tasuki.domain.task_input import TaskInput, TaskTemplate
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import TaskConfig, Triage
from tasuki.host import processes
from tasuki.schedules import service
from tasuki.schedules.transactions import add_schedule, list_schedules

GOAL = "Retry failed requests in the HTTP client, up to three attempts in all"
_SCRIPT = files.BUILTIN / "demo.sh"


@command("demo", "", "--agent claude", creates=True)
@click.option(
    "--agent",
    metavar="RUNNER",
    help="Use this real agent, at its real cost, in place of the script.",
)
def demo(app: App, agent: str | None) -> None:
    """See the main job on a small generated repository. Needs no key.

    It runs on the board "demo", so your own tasks are left alone. At a terminal it ends on the web board; without one,
    it answers its own stops.
    """
    app.board_name = app.board_name or "demo"
    board = app.board
    repo = next(
        path
        for number in count(1)
        if not (path := board.folder.home / "demo" / f"client-{number}").exists()
    )
    repo.mkdir(parents=True)
    outside_git = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    made = processes.capture(
        ["/bin/sh", str(_SCRIPT), "repository", sys.executable], repo, outside_git
    )
    if made.returncode:
        raise ProgramFailed(
            f"The demo's repository could not be made:\n{made.stderr.decode(errors='replace')}"
        )

    workflow = app.builder.catalog(str(repo)).workflow("orchestrate")
    workflow = replace(workflow, steps=tuple(step for step in workflow.steps if step.name != "pr"))
    plan = app.builder.workflow(workflow, TaskInput(GOAL, repo=str(repo)), agent=agent)
    scripted = replace(
        plan,
        step_profiles={name: _scripted(profile) for name, profile in plan.step_profiles.items()},
    )
    if agent:
        app.builder.require_agents(plan)
    else:
        output.note(
            "The roles in this demo are scripted: no model is called. The board, workers, git and tests are real."
        )
    root = add_task(board, plan if agent else scripted)
    output.note(f"Repository: {repo}\nStarted #{root}: {GOAL}")

    def by_itself(question: Question) -> bool:
        rounds = sum(event["kind"] == "rework" for event in list_events(board, root))
        fixing = question.kind is QuestionKind.CHECK_FAILED and rounds < board.limits.rework_rounds
        if question.kind is not QuestionKind.PAUSED and not fixing:
            return False
        output.note(
            f"\n#{question.task}: {question.text}\n\n> {question.choices[0]}  (the demo answers for you)\n"
        )
        answer_question(board, question.task, question.choices[0])
        return True

    at_terminal = output.at_terminal() and not app.json
    if at_terminal:
        output.note("At each stop, try the first choice: verify, then fix, then commit.")
    try:
        follow(app, [root], asker=None if at_terminal else by_itself)
    except SystemExit as leaving:
        output.note(
            f"Look around: `{app.hint(f'show {root}')}`, or diff, logs and events in place of show."
        )
        if not at_terminal or leaving.code == INTERRUPTED:
            raise
    _furnish(app, scripted)
    output.note("\nThe same board in your browser, with some more scripted work on it:")
    serving.gateway(app, None, browse=True)


def _scripted(profile: Profile) -> Profile:
    return replace(profile, runner=COMMAND, command=shlex.join(["sh", str(_SCRIPT), profile.name]))


def _furnish(app: App, goal: NewTask) -> None:
    board = app.board

    def add(title: str, role: str | None = None, *after: int, **config: Any) -> int:
        profile = _scripted(Profile(role)) if role else None
        kind = TaskKind.TRIAGE if "triage" in config else TaskKind.WORK
        return add_task(
            board,
            NewTask(
                title,
                "",
                TaskConfig(**config),
                profile,
                goal.project,
                kind=kind,
                after=after,
                key=title,
            ),
        )

    add_task(board, replace(goal, title="接続エラーのとき、リクエストを再試行する"))
    survey = add("Survey how other clients retry", "surveyor")
    load = add("Load-test the client on a flaky network", "load-tester", survey)
    notes = add("Write the release notes", "release-writer", survey)
    add("Announce the release", None, load, notes)
    add("Build the documentation", command="echo 'docs/index.md: no such file' >&2; exit 2")
    add("Decide how long to support version 1")
    add("Cache responses for a minute?", triage=Triage.OFF)
    add_note(board, "implementer", None, "ATTEMPTS counts the first call too.")
    if not list_schedules(board):
        order = TaskTemplate(TaskInput("Check the links, {date}", run="echo All links work."))
        add_schedule(
            board, "links", "0 7 * * mon-fri", "Asia/Tokyo", service.stored(order, app.builder), []
        )
