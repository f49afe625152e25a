"""Waiting for tasks: show what happens, put the questions, and exit as the result deserves."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NoReturn

from tasuki.board.read.serializers import show_task
from tasuki.board.read.waiting import blocking_questions
from tasuki.cli import describing, output, prompting
from tasuki.cli.app import App
from tasuki.cli.progress import Progress
from tasuki.dispatcher import background
from tasuki.domain.errors import ProgramFailed
from tasuki.domain.history import Question
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.text import either, tail
from tasuki.host import wakeups

TIMED_OUT, INTERRUPTED = 124, 130
_POLL = 0.25  # an agent's latest action is no event
_MOST_RESTARTS = 5

# Gets a question and returns whether it has been dealt with.
Asker = Callable[[Question], bool]


def follow(
    app: App,
    tasks: list[int],
    *,
    timeout: float | None = None,
    since: int = 0,
    asker: Asker | None = None,
) -> NoReturn:
    """Results from before `since` are not shown again."""
    board = app.board
    for task in tasks:
        board.task(task)
    deadline = float("inf") if timeout is None else time.monotonic() + timeout
    board.wait_out_outages(deadline - time.monotonic())
    again = app.hint(f"wait {' '.join(map(str, tasks))}")
    with ExitStack() as stack:
        listener = stack.enter_context(board.listen(wakeups.WATCHER))
        progress = stack.enter_context(Progress(app, tasks, since))
        if not asker and output.at_terminal() and not app.json:
            asker = prompting.Prompt(app, listener, deadline)
        try:
            status = _wait(app, tasks, listener, progress, asker, deadline)
        except KeyboardInterrupt:
            status = INTERRUPTED
    if status in (TIMED_OUT, INTERRUPTED):
        output.note(f"{chr(10) * (status == INTERRUPTED)}The work goes on. `{again}` picks it up.")
    documents = [show_task(board, task) for task in tasks] if app.json else None
    if documents:
        output.json(documents if len(tasks) > 1 else documents[0])
    if status in (0, 1):
        _close(app, tasks, prompted=isinstance(asker, prompting.Prompt))
    sys.exit(status)


def _wait(
    app: App,
    tasks: list[int],
    listener: wakeups.Listener,
    progress: Progress,
    asker: Asker | None,
    deadline: float,
) -> int:
    board = app.board
    left_open: set[int] = set()
    restarts = 0
    while True:
        unfinished = [task for task in tasks if not board.task(task).status.ended]
        asked = {task: blocking_questions(board, task) for task in unfinished}
        stops = {
            task: [question for question in asked[task] if question.kind is not QuestionKind.SLOW]
            for task in unfinished
        }
        restarts = 0 if progress.update() else restarts
        if not all(stops.values()) or any(
            board.task(task).status is Status.RUNNING for task in unfinished
        ):
            restarts += background.ensure(board)
        if restarts > _MOST_RESTARTS:
            said = tail(board.folder.log.read_text(errors="replace"), 1000).strip()
            raise ProgramFailed(
                f"The dispatcher keeps stopping. `{app.hint('dispatch')}` will show why.\n{said}".strip()
            )
        fresh = [
            question
            for questions in asked.values()
            for question in questions
            if question.id not in left_open
        ]
        if asker and fresh:
            progress.pause()
            if not asker(fresh[0]):
                left_open.add(fresh[0].id)
            continue
        for question in fresh:
            if question.kind is QuestionKind.SLOW:
                output.note(
                    f"{question.text}\nIt goes on. `{app.hint(f'answer {question.task} abort')}` stops it."
                )
                left_open.add(question.id)
        if all(stops.values()):
            planned = all(
                question.kind in (QuestionKind.PAUSED, QuestionKind.APPROVAL)
                for found in stops.values()
                for question in found
            )
            return (
                0
                if planned
                and all(board.task(task).status is not Status.CANCELLED for task in tasks)
                else 1
            )
        if time.monotonic() >= deadline:
            return TIMED_OUT
        listener.wait(min(_POLL, deadline - time.monotonic()))


def _close(app: App, tasks: list[int], *, prompted: bool) -> None:
    """Say where each task stands, and what to type next. What went wrong goes to stderr, also beside JSON."""
    questions = {
        question.id: question for task in tasks for question in blocking_questions(app.board, task)
    }
    for task in map(app.board.task, tasks):
        if task.status.ended and not app.json:
            output.say(f"#{task.id} is {task.status}.")
    for question in questions.values():
        if question.kind is QuestionKind.PAUSED:
            if not app.json:
                output.say(_next_steps(app, question))
        elif question.kind is not QuestionKind.SLOW:
            text = describing.question(app, vars(question))
            output.note(text.rpartition("\n")[2] if prompted else text)


def _next_steps(app: App, question: Question) -> str:
    root = question.task
    steps = question.choices[:-3]
    lines = [
        f"{name} {root}"
        if name in ("test", "lint", "verify", "commit", "pr")
        else f"start {root} {name}"
        for name in steps
    ]
    lines += [f"diff {root}", f'answer {root} changes --note "…"']
    return "\n  ".join([f"#{root} waits for your word: {either(steps)}.", *map(app.hint, lines)])
