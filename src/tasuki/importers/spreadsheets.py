"""Tasks as a spreadsheet's rows, in and out."""

import csv
import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.sheets import LONGEST_NAME, Sheet
from tasuki.domain.states import Status
from tasuki.domain.text import folded, plain
from tasuki.importers import sheet_status

_NAMES = {
    "title": "name task summary subject task_name タイトル 件名 タスク タスク名",
    "body": "description details notes 本文 説明 詳細 内容",
    "to": "assignee assigned_to profile 担当 担当者",
    "after": "depends_on dependencies dependency blocked_by predecessors 依存 依存先 先行タスク",
    "run": "command コマンド",
    "check": "checks",
    "skill": "skills",
    "priority": "優先度",
    "tenant": "テナント",
    "key": "issue_key キー 課題キー",
    "id": "no # 番号",
    "status": "state 状態 状況 ステータス",
    "done": "done? is_done done_at complete completed completed? completed_at completed_on completed_date "
    "completion_date finished finished_at closed closed_at resolved resolved_at 完了 完了? 完了フラグ 完了日 済",
}
_PRIORITIES = {
    "highest": 2,
    "urgent": 2,
    "high": 1,
    "高": 1,
    "medium": 0,
    "normal": 0,
    "中": 0,
    "low": -1,
    "低": -1,
}
_PRIORITIES |= {"lowest": -2}
_WORDS = ("mode", "review", "reviewed", "checked")  # no slips, though each is near an option
_LONG_TEXTS = (
    None,
    "title",
    "key",
    "tenant",
    "body",
    "run",
    "check",
    "after",
)  # the board has limits for these
EXPORTED = (
    "id",
    "title",
    "status",
    "assignee",
    "priority",
    "tenant",
    "key",
    "after",
    "part_of",
    "step",
    "waiting",
    "cost_usd",
    "created_at",
    "ended_at",
    "body",
)
# Where a spreadsheet could begin a formula: at a cell's start, or after `;` if it takes that for the separator.
_FORMULA = r"(?=['\"\s]*[-=+@－＝＋＠])"


@immutable
class Record:
    line: int | str
    fields: dict[str, Any]  # the options of `tasuki add`
    label: str | None = None
    status: Status | None = None

    @property
    def place(self) -> str:
        return f"Line {self.line}" if isinstance(self.line, int) else self.line


def spellings(options: Iterable[str]) -> dict[str, str]:
    """Each name that a column may have, with what it stands for."""
    return {
        other: name
        for name in (*options, "id", "status", "done")
        for other in (name, *_NAMES.get(name, "").split())
    }


def meanings(columns: list[str], known: dict[str, str]) -> list[str | None]:
    """None for a column that goes into the body. A column's own name comes before another's for it."""
    found = [
        known.get(name) if known.get(name) == name or known.get(name) not in columns else None
        for name in columns
    ]
    found = [
        None if meaning == "body" and "body" in found[:place] else meaning
        for place, meaning in enumerate(found)
    ]
    for name, meaning in zip(columns, found, strict=True):
        if meaning not in (None, "done") and found.count(meaning) > 1:
            rivals = " and ".join(
                other for other, its in zip(columns, found, strict=True) if its == meaning
            )
            raise Invalid(
                f"the columns {rivals} could each be the {meaning}. Call one of them {meaning}."
            )
        if name not in (*known, *EXPORTED, *_WORDS) and (
            near := difflib.get_close_matches(name, set(known.values()), 1, 0.8)
        ):
            raise Invalid(
                f"the column {name!r} is nearly {near[0]!r}. Correct it, or give it a name that is less alike."
            )
    if "title" not in found:
        raise Invalid(f"it has no column for the title. Its header has: {', '.join(columns)}.")
    return found


def records(sheet: Sheet, meant: list[str | None], now: int) -> Iterator[Record]:
    names = {
        cell
        for _, cells in sheet.rows
        for meaning, cell in zip(meant, cells, strict=True)
        if meaning in ("key", "id")
    }
    labels: set[str] = set()
    ours = {"part_of", "step", "waiting"} <= set(
        sheet.columns
    )  # only a list, without commands, times or workflows
    for number, cells in sheet.rows:
        row = sheet.numbers[number]
        line = f"Line {number}" + f" (row {row})" * (row != number)
        cells = [re.sub(f"(^|;)'{_FORMULA}", r"\1", cell) for cell in cells]
        for name, meaning, cell in zip(sheet.columns, meant, cells, strict=True):
            if meaning not in _LONG_TEXTS and len(cell) > LONGEST_NAME:
                raise Invalid(f"{line}: its {name} is longer than {LONGEST_NAME:,} characters.")
        given: dict[str, Any] = {
            meaning: cell for meaning, cell in zip(meant, cells, strict=True) if meaning and cell
        }
        rest = [
            f"{name}: {cell}".removeprefix(": ")
            for name, meaning, cell in zip(sheet.columns, meant, cells, strict=True)
            if cell and not meaning
        ]
        given["body"] = "\n\n".join(filter(None, [given.get("body"), "\n".join(rest)]))
        given |= (
            {"priority": _PRIORITIES[word]}
            if (word := folded(given.get("priority", ""))) in _PRIORITIES
            else {}
        )
        given |= {
            name: _listed(given[name], names)
            for name in ("after", "needs", "skill")
            if name in given
        }
        given |= {"check": given["check"].splitlines()} if "check" in given else {}
        if (label := given.pop("id", None)) in labels:
            raise Invalid(f"{line}: an earlier line has the id {label!r} too.")
        labels |= {label} if label else set()
        if "triage" in given and (wanted := sheet_status.answer(given["triage"])) is not None:
            given["triage"] = wanted
        try:
            status = _status(list(zip(sheet.columns, meant, cells, strict=True)), now)
        except Invalid as error:
            raise Invalid(f"{line}: {error}") from None
        if ours and not status:
            status = Status.TODO
        options = {name: value for name, value in given.items() if name not in ("status", "done")}
        yield Record(line, options, label, status)


def write(tasks: Iterable[dict[str, Any]], file: TextIO) -> None:
    file.write("\ufeff")  # without it, Excel does not take the file for UTF-8
    writer = csv.writer(file)
    writer.writerow(EXPORTED)
    for task in tasks:
        cells = (task | {"after": ", ".join(map(str, task["after"]))}).get
        writer.writerow(
            re.sub(f"(^|;){_FORMULA}", r"\1'", plain(cell)) if isinstance(cell, str) else cell
            for cell in map(cells, EXPORTED)
        )


def _listed(cell: str, names: set[str]) -> list[str]:
    """A key may hold a separator itself."""
    if cell not in names and folded(cell[:LONGEST_NAME]) in sheet_status.NOTHING:
        return []
    parts = (
        [cell]
        if cell in names
        else [part.strip() for part in re.split(r"[,;|、，；\n]", cell) if part.strip()]
    )
    words = [
        word
        for part in parts
        for word in (
            part.split()
            if part not in names and names >= set(part.replace("#", "").split())
            else [part]
        )
    ]
    return [
        word[1:] if word[0] == "#" and word not in names and word[1:] in names else word
        for word in words
    ]


def _status(row: list[tuple[str, str | None, str]], now: int) -> Status | None:
    """Return the status of a row, which is given as each column's name, meaning and cell."""
    state = next(
        ((name, cell) for name, meaning, cell in row if meaning == "status" and cell), None
    )
    ticks = [(name, cell) for name, meaning, cell in row if meaning == "done" and cell]
    return sheet_status.status_of(state, ticks, now)
