"""Turns a file of tasks into new tasks: JSON Lines, a sheet, or a board of Hermes Kanban."""

import difflib
from collections.abc import Iterator
from dataclasses import fields as fields_of
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.tasks.new_task import NewTask
from tasuki.config.catalog import Catalog
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain import fields, sheets
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.imported import ImportedHistory
from tasuki.domain.messages import Message, some_of
from tasuki.domain.profiles import key
from tasuki.domain.task_input import TaskInput
from tasuki.importers import hermes, jsonl, sheet_columns, spreadsheets
from tasuki.importers.spreadsheets import Record

_MOST_COLUMNS_NAMED = 20
_MOST_ASSIGNEES_NAMED = 50
_TYPO_SIMILARITY = 0.8


def from_jsonl(board: Board, builder: TaskBuilder, text: str) -> Iterator[NewTask]:
    task_count = sum(1 for line in sheets.lines_in(text) if not line.isspace())
    board.limits.check("batch", "batch", task_count, "tasks")
    for line, values in jsonl.records(sheets.lines_in(text)):
        options = {name: value for name, value in values.items() if value != ""}
        yield _new_task(builder, Record(Message("importers.line", line=line), options))


def from_csv(board: Board, builder: TaskBuilder, text: str) -> Iterator[NewTask]:
    known = sheet_columns.spellings(option.name for option in fields_of(TaskInput))
    sheet = sheets.parse(text, known, board.limits, example="title")
    board.limits.check("batch", "batch", len(sheet.rows), "tasks")
    meanings = sheet_columns.meanings(sheet.columns, known)

    extra_columns = [
        name or Message("importers.unnamed_column")
        for name, meaning in zip(sheet.columns, meanings, strict=True)
        if not meaning
    ]
    if extra_columns:
        columns = some_of(extra_columns, _MOST_COLUMNS_NAMED)
        builder.catalog().notices.append(Message("importers.columns_in_body", columns=columns))

    # A column such as `assignee` may name people, but one that is called `to` names profiles.
    may_name_people = "to" not in sheet.columns
    people: set[str] = set()
    for record in spreadsheets.records(sheet, meanings, board.now()):
        assignee = record.fields.get("to", "")
        if assignee and may_name_people and _is_a_person(builder.catalog(), assignee):
            people.add(record.fields.pop("to"))
        yield _new_task(builder, record, assignee)
    if people:
        builder.catalog().notices.append(_kept_as_names(people))


def from_hermes(board: Board, builder: TaskBuilder, path: Path) -> Iterator[NewTask]:
    catalog = builder.catalog()
    reader = hermes.Reader(path, board.limits, builder)
    yield from reader.new_tasks()

    catalog.notices += reader.notices
    if reader.unknown_assignees:
        catalog.notices.append(_kept_as_names(reader.unknown_assignees))
    catalog.notices.append(Message("hermes.unfinished_tasks_wait"))


def _is_a_person(catalog: Catalog, name: str) -> bool:
    """Say whether a name is neither that of a profile nor a typo for one."""
    if catalog.knows(name):
        return False
    return not difflib.get_close_matches(key(name), catalog.profiles, n=1, cutoff=_TYPO_SIMILARITY)


def _kept_as_names(assignees: set[str]) -> Message:
    names = some_of(sorted(assignees), _MOST_ASSIGNEES_NAMED)
    return Message("importers.assignees_kept_as_names", names=names)


def _new_task(builder: TaskBuilder, record: Record, assignee: str = "") -> NewTask:
    """Build the task of a record. `assignee` is the name in the sheet, also if it is a person's."""
    try:
        task_input = fields.read(TaskInput, record.fields)
        if task_input.key:
            task_input = replace(task_input, key=task_input.key.strip())
        history = _history(record, task_input, assignee)
        if record.status and record.status.ended:  # Nobody is to work on it.
            task_input = replace(task_input, to=None, reviewer=None, triage=False)
        new = builder.task(task_input)
    except TasukiError as error:
        raise Invalid("errors.at_place", place=record.place, error=error) from None

    # An issue is a stranger's text, also when it comes by way of a sheet.
    if task_input.key and task_input.key.startswith("github:"):
        new = replace(new, config=replace(new.config, issue="on GitHub"))
    return replace(
        new,
        source=record.place,
        after_names=tuple(name.strip() for name in task_input.after),
        label=record.label,
        history=history,
    )


def _history(record: Record, task_input: TaskInput, assignee: str) -> ImportedHistory | None:
    """Return a history for a task that has a status, or an assignee who is not a profile."""
    name = None
    if assignee:
        name = key(assignee)
    if record.status or (name and not task_input.to):
        return ImportedHistory(record.status, assignee=name)
    return None
