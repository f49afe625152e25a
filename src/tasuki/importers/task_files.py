"""Files of tasks, as rows for the board."""

import difflib
from collections.abc import Iterator
from dataclasses import fields as fields_of
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.tasks.new_task import NewTask
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain import fields, sheets
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.imported import ImportedHistory
from tasuki.domain.profiles import Profile, key
from tasuki.domain.task_input import TaskInput
from tasuki.domain.text import some
from tasuki.importers import hermes, jsonl, spreadsheets

_NAMES_ONLY = "These assignees are no profiles here, and are kept as names: {}. `tasuki assign` gives a task a profile."


def from_jsonl(board: Board, builder: TaskBuilder, text: str) -> Iterator[NewTask]:
    amount = sum(not line.isspace() for line in sheets.lines_in(text))
    board.limits.check("batch", "batch", amount, "tasks")
    for line, record in jsonl.records(sheets.lines_in(text)):
        yield _row(
            builder,
            spreadsheets.Record(
                line, {name: value for name, value in record.items() if value != ""}
            ),
        )


def from_csv(board: Board, builder: TaskBuilder, text: str) -> Iterator[NewTask]:
    known = spreadsheets.spellings(option.name for option in fields_of(TaskInput))
    sheet = sheets.parse(text, known, board.limits, example="title")
    board.limits.check("batch", "batch", len(sheet.rows), "tasks")
    meant = spreadsheets.meanings(sheet.columns, known)
    if rest := [
        name or "(unnamed)"
        for name, meaning in zip(sheet.columns, meant, strict=True)
        if not meaning
    ]:
        builder.catalog().notices.append(
            f"These columns are no option of a task, so they go into its body: {some(rest, 20)}."
        )
    people: set[str] = set()
    for record in spreadsheets.records(sheet, meant, board.now()):
        name = record.fields.get("to", "")
        if name and "to" not in sheet.columns and _is_a_person(builder, name):
            people.add(record.fields.pop("to"))
        yield _row(builder, record, name)
    if people:
        builder.catalog().notices.append(_NAMES_ONLY.format(some(sorted(people), 50)))


def _is_a_person(builder: TaskBuilder, name: str) -> bool:
    """Rather than a profile, or a slip in the name of one."""
    catalog = builder.catalog()
    return not catalog.knows(name) and not difflib.get_close_matches(
        key(name), catalog.profiles, 1, 0.8
    )


def from_hermes(board: Board, builder: TaskBuilder, path: Path) -> Iterator[NewTask]:
    catalog = builder.catalog()

    def profile(name: str) -> Profile | None:
        return builder.profile(None, name) if catalog.knows(name) else None

    reader = hermes.Reader(
        path, board.limits, profile, lambda repo: builder.task(TaskInput("", repo=repo))
    )
    yield from reader.rows()
    catalog.notices += reader.notices
    if reader.unknown:
        catalog.notices.append(_NAMES_ONLY.format(some(sorted(reader.unknown), 50)))
    catalog.notices.append(
        "Unfinished tasks wait for your word: `tasuki retry ID` starts one, and `tasuki retry --status todo` all."
    )


def _row(builder: TaskBuilder, record: spreadsheets.Record, assignee: str = "") -> NewTask:
    try:
        request = fields.read(TaskInput, record.fields)
        request = replace(request, key=request.key and request.key.strip())
        named = key(assignee) if assignee else None
        past = (
            ImportedHistory(record.status, assignee=named)
            if record.status or (named and not request.to)
            else None
        )
        if record.status and record.status.ended:  # nobody is to work on it
            request = replace(request, to=None, reviewer=None, triage=False)
        plan = builder.task(request)
        if request.key and request.key.startswith(
            "github:"
        ):  # a stranger's text, also by way of a sheet
            plan = replace(plan, config=replace(plan.config, issue="on GitHub"))
        return replace(
            plan,
            source=f"Line {record.line}",
            after_names=tuple(name.strip() for name in request.after),
            label=record.label,
            history=past,
        )
    except TasukiError as error:
        raise Invalid(f"{record.place}: {error}") from None
