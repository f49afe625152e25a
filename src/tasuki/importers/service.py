"""Handles a person's request to import tasks. All of them are stored, or none."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Protocol

from tasuki.board import Board
from tasuki.board.tasks.batches import add_batch
from tasuki.board.tasks.new_task import NewTask
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid, StorageError, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.sheets import NOT_TEXT
from tasuki.domain.task_input import TaskTemplate
from tasuki.github import issue_tasks, issues
from tasuki.host import input_files
from tasuki.importers import restore, task_files
from tasuki.services import workflows

_MOST_LEADING_BLANK_LINES = 10


class ShowProgress(Protocol):
    def __call__(self, items: Iterable[Any], label: str, /) -> Iterable[Any]:
        """Pass the items on, and show the person how far it has come."""


@immutable
class Imported:
    """The result of importing tasks."""

    task_ids: list[int]  # These include the tasks that were already on the board.
    added: int
    comments: int  # This many comments are new on tasks that were already there.
    # These count the new tasks that will cost money or run something, so that nobody is surprised.
    for_agents: int
    with_commands: int

    @property
    def existing(self) -> int:
        return len(self.task_ids) - self.added


@immutable
class Restored:
    """The result of importing an export, which restores a whole board."""

    tasks: int


@immutable
class Importer:
    """Imports from one source. With `dry_run` it checks everything and stores nothing."""

    board: Board
    builder: TaskBuilder
    dry_run: bool
    show_progress: ShowProgress

    def from_text(self, stream: IO[str], name: str, *, is_sheet: bool) -> Imported | Restored:
        """Import a sheet, JSON Lines or an export. Errors call the stream by `name`."""
        limits = self.board.limits
        with _blaming(name):
            opening = _read_to_first_text(input_files.lines(stream, limits.line))
            if not is_sheet and opening and restore.is_export(opening[-1]):
                rest = input_files.lines(stream, limits.export_line, first=len(opening) + 1)
                lines = self.show_progress(chain(opening, rest), "Reading")
                return Restored(restore.restore(self.board, lines, dry_run=self.dry_run))

            text = input_files.read_tasks(stream, limits, "".join(opening))
            if is_sheet:
                tasks = task_files.from_csv(self.board, self.builder, text)
            else:
                tasks = task_files.from_jsonl(self.board, self.builder, text)
            return self._store(list(self.show_progress(tasks, "Reading")))

    def from_hermes(self, file: str) -> Imported:
        with _blaming(file):
            tasks = task_files.from_hermes(self.board, self.builder, Path(file))
            return self._store(list(self.show_progress(tasks, "Reading")))

    def from_github(self, template: TaskTemplate) -> Imported:
        assert template.github
        with _blaming(template.github.repository):
            issues.check_selection(template.github)
            tasks = issue_tasks.tasks_for_issues(self.board, self.builder, template)
            batch = list(self.show_progress(tasks, "Fetching"))
            if batch and template.workflow:
                workflows.check_prerequisites(self.builder, batch[0])
            return self._store(batch)

    def _store(self, batch: list[NewTask]) -> Imported:
        result = add_batch(self.board, batch, dry_run=self.dry_run, track=self.show_progress)
        already_there = len(result.tasks) - result.new
        new_ids = set(sorted(result.tasks)[already_there:])

        for_agents = 0
        with_commands = 0
        for new, task_id in zip(batch, result.tasks, strict=True):
            brings_own_status = new.history and new.history.status
            if task_id not in new_ids or brings_own_status:
                continue
            if new.profile or new.step_profiles:
                for_agents += 1
            if new.config.command or new.config.checks:
                with_commands += 1
        return Imported(result.tasks, result.new, result.comments, for_agents, with_commands)


def _read_to_first_text(lines: Iterator[str]) -> list[str]:
    """Read the first line that is not blank, with the few blank ones that may come before it."""
    opening = []
    for line in islice(lines, _MOST_LEADING_BLANK_LINES):
        opening.append(line)
        if not line.isspace():
            break
    return opening


@contextmanager
def _blaming(source: str) -> Iterator[None]:
    """Name the source in every error that is about its content."""
    try:
        yield
    except UnicodeDecodeError:
        raise Invalid("import_requests.failed", source=source, problem=NOT_TEXT) from None
    except StorageError:
        raise
    except TasukiError as error:
        raise Invalid("import_requests.failed", source=source, problem=error) from None
