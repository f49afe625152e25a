"""`from tasuki import Board`: the verbs of the command line, for Python programs. They return its JSON."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self, TypedDict, Unpack, cast

from tasuki.board.comments import add_comment
from tasuki.board.read.json_types import Event, Outline, Task
from tasuki.board.read.serializers import list_inbox, list_tasks, show_task
from tasuki.board.read.waiting import is_at_rest
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.retry import retry_task
from tasuki.config.task_builder import TaskBuilder
from tasuki.dispatcher import background
from tasuki.domain import fields
from tasuki.domain.profiles import key
from tasuki.domain.task_input import TaskInput
from tasuki.host import folders, wakeups
from tasuki.services import boards, tasks, workflows
from tasuki.store.listings import Filter

_POLL = 2.0


class Options(TypedDict, total=False):
    """Those of `tasuki add`. A duration is seconds, or text such as "30m"."""

    body: str
    to: str
    run: str
    workspace: str
    repo: str | os.PathLike[str]
    check: Sequence[str]
    reviewer: str
    triage: bool
    priority: int
    attempts: int
    max_runtime: float | str
    ask_after: float | str
    model: str
    skill: Sequence[str]
    needs: Sequence[str]
    budget: float
    at: str
    key: str
    tenant: str


class Board:
    """By default the one that `tasuki` would use. Threads may share it. Every refusal is a `TasukiError`."""

    def __init__(
        self, name: str | None = None, *, home: str | os.PathLike[str] | None = None
    ) -> None:
        folder = folders.chosen(name)
        folder = replace(folder, home=folders.expanded(Path(home)).resolve()) if home else folder
        boards.require_person(folder, "the Python API")
        self._board = boards.open_board(folder, create=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._board.close()

    def add(self, title: str, *, after: Sequence[int] = (), **options: Unpack[Options]) -> Task:
        """The title is only text: `to` names the profile."""
        return self.show(
            add_task(
                self._board,
                replace(self._builder().task(_request(title, options)), after=tuple(after)),
            )
        )

    def run(
        self,
        workflow: str,
        goal: str,
        *,
        agent: str | None = None,
        approve_plan: bool = False,
        auto: bool = False,
        report_back: bool = False,
        **options: Unpack[Options],
    ) -> Task:
        """Start a workflow, such as "orchestrate", and return at once."""
        request = _request(goal, options)
        return self.show(
            workflows.launch(
                self._board,
                self._builder(),
                workflow,
                request,
                agent=agent,
                approve_plan=approve_plan,
                auto=auto,
                report_back=report_back,
            )
        )

    def show(self, task: int) -> Task:
        return cast(Task, show_task(self._board, task))

    def inbox(self) -> list[Outline]:
        return cast(list[Outline], list_inbox(self._board))

    def answer(self, task: int, choice: str, note: str | None = None) -> Task:
        tasks.answer(self._board, self._builder(), task, choice, note)
        return self.show(task)

    def comment(self, task: int, text: str) -> Task:
        add_comment(self._board, task, text)
        return self.show(task)

    def retry(self, task: int) -> Task:
        retry_task(self._board, task)
        return self.show(task)

    def cancel(self, task: int) -> Task:
        cancel_task(self._board, task)
        tasks.await_stopping(self._board)
        return self.show(task)

    def wait(self, task: int, timeout: float | None = None) -> Task:
        """Until it has ended or needs a person; `TimeoutError` after so many seconds. It starts a dispatcher."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with self._board.listen(wakeups.WATCHER) as listener:
            while not is_at_rest(self._board, task):
                background.ensure(self._board)
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(
                        f"#{task} waits {self.show(task)['waiting']}. The work goes on."
                    )
                listener.wait(min(left, _POLL))
        return self.show(task)

    def events(
        self, task: int | None = None, *, after: int = 0, follow: bool = False
    ) -> Iterator[Event]:
        """Those after the one numbered `after`. With `follow` it never ends."""
        return cast(Iterator[Event], boards.events(self._board, task, after, follow=follow))

    def list(
        self,
        *status: str,
        to: str | None = None,
        tenant: str | None = None,
        search: str | None = None,
        limit: int | None = 50,
    ) -> Sequence[Outline]:
        """Unfinished ones first."""
        wanted = fields.read(
            Filter,
            {"statuses": status, "assignee": to and key(to), "tenant": tenant, "search": search},
        )
        return cast(Sequence[Outline], list_tasks(self._board, wanted, limit)[0])

    def _builder(self) -> TaskBuilder:
        return TaskBuilder(
            self._board.folder.home, self._board.now(), shared_uid=self._board.shared_uid
        )


def _request(title: str, options: Options) -> TaskInput:
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
    }
    return fields.read(TaskInput, given | {"title": title})
