"""Putting a question to the person at the terminal."""

import os
import sys
import termios
import time

from tasuki.board.read.waiting import blocking_questions
from tasuki.board.workflows.start_step import start_step
from tasuki.cli import output
from tasuki.cli.app import App
from tasuki.domain.errors import Invalid, NotFound, Refused
from tasuki.domain.history import Question
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.states import QuestionKind
from tasuki.domain.text import folded, plain
from tasuki.host import wakeups
from tasuki.services import step_phrases

_MEANINGS = {
    "verify": "run the tests and the linters",
    "test": "run the tests",
    "lint": "run the linters",
    "commit": "check, then commit",
    "pr": "check, commit, push and open the pull request",
    "changes": "say what should change",
    "finish": "end here, as done",
    "cancel": "give it up; its files are kept",
    "wait": "keep waiting",
    "abort": "stop it; its files are kept",
    "retry": "run it again",
    "manual": "fix it by hand",
    "resolve": "let an agent merge the two",
    "fix": "let the agent fix it",
    "skip": "go on without this check",
    "raise": "allow more",
    "once": "allow it this time",
    "always": "allow exactly this for the profile, from now on",
    "deny": "refuse it; the agent goes on without",
}


class _Leave(Exception):
    """The person typed nothing, or the question was dealt with elsewhere."""


@immutable
class Prompt:
    app: App
    listener: wakeups.Listener
    deadline: float

    def __call__(self, question: Question) -> bool:
        termios.tcflush(
            sys.stdin, termios.TCIFLUSH
        )  # what was typed before the question is no answer to it
        output.say(f"\n#{question.task}: {question.text.rstrip()}\n")
        width = max(map(len, question.choices), default=0)
        for choice in question.choices:
            meaning = _MEANINGS.get(choice, "") if question.kind is not QuestionKind.INPUT else ""
            output.say(f"  {choice:<{width}}  {meaning}".rstrip())
        output.say(
            f"  (Enter {'keeps waiting' if question.kind is QuestionKind.SLOW else 'leaves it for later'})"
        )
        try:
            while not self._act(question, self._read(question, "> ")):
                pass
        except _Leave:
            return not self._is_open(question)
        return True

    def _act(self, question: Question, typed: str) -> bool:
        board = self.app.board
        task, word = board.task(question.task), folded(typed)
        in_workflow = bool(task.step or task.workflow) and question.kind not in (
            QuestionKind.INPUT,
            QuestionKind.SLOW,
            QuestionKind.PERMISSION,
        )
        step = step_phrases.understand(typed) if in_workflow else None
        note = (
            self._read(question, "What should change? ")
            if word == "changes" and word in question.choices
            else None
        )
        try:
            if step:
                start_step(board, task.id, step)
            else:
                self.app.answer(task.id, typed, note)
        except (Invalid, NotFound, Refused) as error:
            listing = (
                f"\nOr in words:\n{step_phrases.understood()}"
                if question.kind is QuestionKind.PAUSED
                else ""
            )
            problem = error.message
            if problem.code == "errors.unknown_name":  # The next line lists the choices.
                problem = Message(problem.code, **problem.params | {"hints": []})
            output.say(f"Nothing was done. {problem}")
            output.say(f"Type one of: {', '.join(question.choices)}.{listing}")
            return False
        return True

    def _read(self, question: Question, prompt: str) -> str:
        print(plain(prompt), end="", flush=True)
        stdin = sys.stdin.fileno()
        while not self.listener.wait(min(1, self.deadline - time.monotonic()), also=stdin):
            if not self._is_open(question) or time.monotonic() >= self.deadline:
                print()
                raise _Leave
        if not (typed := os.read(stdin, 1 << 16).decode(errors="ignore").strip()):
            raise _Leave
        return typed

    def _is_open(self, question: Question) -> bool:
        return question in blocking_questions(self.app.board, question.task)
