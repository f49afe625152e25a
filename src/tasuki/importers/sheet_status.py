"""Reads what a sheet's cells say about how far a task has come. An unknown value is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import unknown
from tasuki.domain.sheets import column
from tasuki.domain.states import Status
from tasuki.domain.text import folded, one_line

NOTHING = ("-", "—", "–", "ー", "−", "none", "n/a", "null", "なし")

# A task that is `todo` waits for a retry. None stands for one that nobody has begun, which may start.
_STATES = {
    Status.DONE: "done closed complete completed finished resolved "
    "完了 完 完了済 完了済み 済 済み 終了 処理済み 対応済み",
    Status.CANCELLED: "cancelled canceled dropped 中止 取消 キャンセル",
    Status.TODO: "triage running in_progress wip doing started blocked waiting review in_review on_hold backlog "
    "処理中 進行中 対応中 作業中 途中 保留 レビュー",
    None: "todo to_do ready open new reopened pending not_started not_yet not_done undone incomplete unfinished "
    "not_complete not_completed unresolved 未 未完 未完了 未了 未済 未着手 未対応 未処理 未実施 まだ 新規",
}
_ANSWERS = {
    True: "yes y true 1 1.0 ok checked [x] はい ○ 〇 ◯ ◎ ⭕ ✓ ✔ ☑ ✅",
    False: "no n false 0 0.0 unchecked [] [_] いいえ × ✕ ✖ ✗ ✘ ❌ ☐ □ ⬜",
}
_CLOCK = r"[t ]?\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|jst)? ?([+-]\d\d(:?\d\d)?)?$"
_WEEKDAY = r"\([月火水木金土日]\)|\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b"
_DATE_FORMATS = (
    "%Y %m %d, %m %d %Y, %d %m %Y, %y %m %d, %m %d %y, %d %m %y, %Y%m%d, "
    "%d %b %Y, %d %b %y, %b %d %Y, %b %d %y, %d %B %Y, %B %d %Y"
)
_YEAR_BEFORE_REIWA = 2018
_SPREADSHEET_EPOCH = date(1899, 12, 30)

Cell = tuple[str, str]  # the name of its column, and its text


def status_of(state: Cell | None, ticks: list[Cell], now: int) -> Status | None:
    """Return what a row's status column and its columns such as `done` say together."""
    said: dict[Cell, Status | None] = {}
    if state and folded(state[1]) not in NOTHING:
        said[state] = _state(state[1])
    for name, text in ticks:
        if folded(text) not in NOTHING:
            said[name, text] = _tick(name, text, now)
    if Status.CANCELLED in said.values():
        return Status.CANCELLED
    done = [cell for cell, status in said.items() if status is Status.DONE]
    not_done = [cell for cell, status in said.items() if status is not Status.DONE]
    if done and not_done:
        raise Invalid(
            f"{_shown(done[0])} says that it is done, but {_shown(not_done[0])} says that it is not. "
            "Correct one of them."
        )
    return next(filter(None, said.values()), None)


def answer(text: str) -> bool | None:
    """Return the meaning of a word or a mark for yes or no, or None if the text is neither."""
    word = column(text).removesuffix(
        "\ufe0f"
    )  # this character asks for a mark to be drawn in colour
    return next((meaning for meaning, words in _ANSWERS.items() if word in words.split()), None)


def _state(text: str) -> Status | None:
    for status, words in _STATES.items():
        if column(text) in words.split():
            return status
    percentage = re.fullmatch(r"(\d{1,3}(\.\d+)?) ?%", folded(text))
    if not percentage or float(percentage[1]) > 100:
        raise Invalid(
            unknown("status", one_line(folded(text)), ["todo", "in progress", "done", "cancelled"])
        )
    return {0.0: None, 100.0: Status.DONE}.get(float(percentage[1]), Status.TODO)


def _tick(name: str, text: str, now: int) -> Status | None:
    with suppress(Invalid):
        return _state(text)
    if answer(text) is False:
        return None
    # An x is a tick in English, but in Japanese it usually means no.
    if answer(text) or (folded(text) == "x" and name.isascii()):
        return Status.DONE
    tomorrow = datetime.fromtimestamp(now / 1000, UTC).date() + timedelta(days=1)
    days = _days(text, tomorrow.year, holds_dates=name.endswith(("_at", "_on", "date", "日")))
    if not days:
        raise Invalid(
            f"{_shown((name, text))} does not say whether the task is done. "
            "Write yes, no or the date on which it was done, or leave the cell empty."
        )
    if min(days) > tomorrow:
        raise Invalid(
            f"{_shown((name, text))} is a date in the future. If the task is not done, leave the cell empty."
        )
    return Status.DONE


def _days(text: str, year: int, *, holds_dates: bool) -> list[date]:
    """Return every day that the text could mean. Only whether it is a past day matters here."""
    if len(text) > 60:
        return []
    if serial := re.fullmatch(
        r"([45]\d{4})([.,]\d+)?", text
    ):  # a date that a spreadsheet shows as a number
        return [_SPREADSHEET_EPOCH + timedelta(days=int(serial[1]))]
    typed = re.sub(_CLOCK, "", re.sub(_WEEKDAY, "", folded(text)))
    typed = re.sub(r"^(?:令和|r)(\d+)", lambda era: str(_YEAR_BEFORE_REIWA + int(era[1])), typed)
    parts = re.findall(r"[^-/.,年月日\s]+", typed)
    # Elsewhere, 3/10 could also be three steps of ten.
    if len(parts) == 2 and (holds_dates or re.search("[a-z月]", typed)):
        parts.append(str(year - 1))
    found = []
    for form in _DATE_FORMATS.split(", "):
        with suppress(ValueError):
            found.append(datetime.strptime(" ".join(parts), form).replace(tzinfo=UTC).date())
    return [
        day for day in found if day.year > 1970
    ]  # an earlier one is a program's way to say "no date"


def _shown(cell: Cell) -> str:
    return f"{one_line(cell[1], 60)!r} in the column {cell[0]}"
