"""The demo command."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from tasuki.board.read.serializers import list_events
from tasuki.cli import output, serve
from tasuki.cli.app import App, command
from tasuki.cli.wait import INTERRUPTED, follow
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.history import Question
from tasuki.domain.messages import Message
from tasuki.domain.states import QuestionKind
from tasuki.domain.task_input import TaskInput, TaskTemplate
from tasuki.host import processes
from tasuki.schedules import service as schedules
from tasuki.schedules.transactions import list_schedules
from tasuki.services import demo, questions


@command("demo", "", "--agent claude", creates=True)
@click.option(
    "--agent",
    metavar="RUNNER",
    help="Use this real agent, at its real cost, in place of the script.",
)
def run_demo(app: App, agent: str | None) -> None:
    """See the main job on a small generated repository. Needs no key.

    It runs on the board "demo", so your own tasks are left alone. At a terminal it ends on the web
    board; without one, it answers its own questions.
    """
    app.board_name = app.board_name or "demo"
    board = app.board
    repo = _create_repository(board.folder.home / "demo")

    goal = demo.build_goal(app.builder, repo, agent)
    if not agent:
        output.note(Message("demo.scripted"))
    root_id = demo.start(board, app.builder, goal, scripted=not agent)
    output.note(Message("demo.started", repo=repo, id=root_id, goal=demo.GOAL))
    _follow_workflow(app, root_id)

    demo.add_samples(board, goal)
    _add_sample_schedule(app)
    output.note(Message("demo.in_browser"))
    serve.run_gateway(app, port=None, open_browser=True)


def _create_repository(parent: Path) -> Path:
    number = 1
    while (parent / f"client-{number}").exists():
        number += 1
    repo = parent / f"client-{number}"
    repo.mkdir(parents=True)

    # Git's variables could point the script at another repository.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    arguments = ["/bin/sh", str(demo.SCRIPT), "repository", sys.executable]
    result = processes.capture(arguments, repo, variables)
    if result.returncode:
        raise ProgramFailed("demo.no_repository", output=result.stderr.decode(errors="replace"))
    return repo


def _follow_workflow(app: App, root_id: int) -> None:
    """Follow the workflow to its end. Exit then, unless a person is there to see the page."""
    asker = None
    if app.interactive:
        output.note(Message("demo.try_first_choice"))
    else:
        asker = partial(_answer_automatically, app, root_id)

    try:
        follow(app, [root_id], asker=asker)
    except SystemExit as ending:
        output.note(Message("demo.look_around", show=app.hint(f"show {root_id}")))
        if not app.interactive or ending.code == INTERRUPTED:
            raise


def _answer_automatically(app: App, root_id: int, question: Question) -> bool:
    """Take the first choice at a pause or a failed check. Return whether it was answered."""
    board = app.board
    reworks = [event for event in list_events(board, root_id) if event["kind"] == "rework"]
    has_rounds_left = len(reworks) < board.limits.rework_rounds
    may_fix = question.kind is QuestionKind.CHECK_FAILED and has_rounds_left
    if question.kind is not QuestionKind.PAUSED and not may_fix:
        return False

    choice = question.choices[0]
    output.note(Message("demo.answered", id=question.task, question=question.text, choice=choice))
    output.note("")
    questions.answer(board, app.builder, question.task, choice)
    return True


def _add_sample_schedule(app: App) -> None:
    board = app.board
    if list_schedules(board):
        return
    # The demo must not depend on the settings of a repository that the person happens to be in.
    builder = TaskBuilder.for_board(board, Path("/"))
    template = TaskTemplate(TaskInput("Check the links, {date}", run="echo All links work."))
    schedules.add(board, builder, "links", "0 7 * * mon-fri", template, zone="Asia/Tokyo")
