"""Reads what a sheet's cells say about how far a task has come. It never guesses."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message, unknown
from tasuki.domain.sheets import column_key
from tasuki.domain.states import Status
from tasuki.domain.text import folded, one_line

# A cell with one of these counts as empty.
NOTHING = ("-", "—", "–", "ー", "−", "none", "n/a", "null", "なし")

# A task that is `todo` waits for a retry. None means that nobody has begun it, so it may start.
_STATUS_WORDS = {
    Status.DONE: """
        done closed complete completed finished resolved
        完了 完 完了済 完了済み 済 済み 終了 処理済み 対応済み
    """,
    Status.CANCELLED: "cancelled canceled dropped 中止 取消 キャンセル",
    Status.TODO: """
        triage running in_progress wip doing started blocked waiting review in_review on_hold
        backlog 処理中 進行中 対応中 作業中 途中 保留 レビュー
    """,
    None: """
        todo to_do ready open new reopened pending not_started not_yet not_done undone incomplete
        unfinished not_complete not_completed unresolved
        未 未完 未完了 未了 未済 未着手 未対応 未処理 未実施 まだ 新規
    """,
}
_YES_WORDS = "yes y true 1 1.0 ok checked [x] はい ○ 〇 ◯ ◎ ⭕ ✓ ✔ ☑ ✅"
_NO_WORDS = "no n false 0 0.0 unchecked [] [_] いいえ × ✕ ✖ ✗ ✘ ❌ ☐ □ ⬜"
_EMOJI_SELECTOR = "\ufe0f"  # This character asks for a mark to be drawn in colour.

_CLOCK = r"[t ]?\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|jst)? ?([+-]\d\d(:?\d\d)?)?$"
_WEEKDAY = r"\([月火水木金土日]\)|\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b"
_DATE_FORMATS = (
    "%Y %m %d",
    "%m %d %Y",
    "%d %m %Y",
    "%y %m %d",
    "%m %d %y",
    "%d %m %y",
    "%Y%m%d",
    "%d %b %Y",
    "%d %b %y",
    "%b %d %Y",
    "%b %d %y",
    "%d %B %Y",
    "%B %d %Y",
)
_DATE_COLUMN_ENDINGS = ("_at", "_on", "date", "日")
_LONGEST_DATE = 60
_YEAR_BEFORE_REIWA = 2018
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_UNIX_EPOCH_YEAR = 1970  # A date up to this year is a program's way to say "no date".

Cell = tuple[str, str]  # A cell is the name of its column, and its text.


def status_of(status_cell: Cell | None, done_cells: list[Cell], now: int) -> Status | None:
    """Return what a row's status column and its columns such as `done` say together."""
    statuses: dict[Cell, Status | None] = {}
    if status_cell and folded(status_cell[1]) not in NOTHING:
        statuses[status_cell] = _read_status(status_cell[1])
    for name, text in done_cells:
        if folded(text) not in NOTHING:
            statuses[name, text] = _read_done_cell(name, text, now)

    if Status.CANCELLED in statuses.values():
        return Status.CANCELLED
    done = [cell for cell, status in statuses.items() if status is Status.DONE]
    not_done = [cell for cell, status in statuses.items() if status is not Status.DONE]
    if done and not_done:
        raise Invalid(
            "importers.cells_disagree", done=_describe(done[0]), not_done=_describe(not_done[0])
        )
    if done:
        return Status.DONE
    if Status.TODO in statuses.values():
        return Status.TODO
    return None


def answer(text: str) -> bool | None:
    """Return the meaning of a word or a mark for yes or no, or None if the text is neither."""
    word = column_key(text).removesuffix(_EMOJI_SELECTOR)
    if word in _YES_WORDS.split():
        return True
    if word in _NO_WORDS.split():
        return False
    return None


def _read_status(text: str) -> Status | None:
    """Read a word or a percentage."""
    word = column_key(text)
    for status, words in _STATUS_WORDS.items():
        if word in words.split():
            return status

    match = re.fullmatch(r"(\d{1,3}(\.\d+)?) ?%", folded(text))
    if match:
        percentage = float(match[1])
        if percentage == 0:
            return None
        if percentage < 100:
            return Status.TODO
        if percentage == 100:
            return Status.DONE
    examples = ["todo", "in progress", "done", "cancelled"]
    raise Invalid(unknown("status", one_line(folded(text)), examples))


def _read_done_cell(name: str, text: str, now: int) -> Status | None:
    """Read a status, a yes or a no, or the date on which the task was done."""
    with suppress(Invalid):
        return _read_status(text)

    is_done = answer(text)
    if is_done is False:
        return None
    # An x is a tick in English, but in Japanese it usually means no.
    if is_done or (folded(text) == "x" and name.isascii()):
        return Status.DONE

    tomorrow = datetime.fromtimestamp(now / 1000, UTC).date() + timedelta(days=1)
    days = _possible_days(text, tomorrow.year, holds_dates=name.endswith(_DATE_COLUMN_ENDINGS))
    if not days:
        raise Invalid("importers.unclear_done_cell", cell=_describe((name, text)))
    if min(days) > tomorrow:
        raise Invalid("importers.done_in_future", cell=_describe((name, text)))
    return Status.DONE


def _possible_days(text: str, year: int, *, holds_dates: bool) -> list[date]:
    """Return every day that the text could mean. Only whether it is a past day matters here."""
    if len(text) > _LONGEST_DATE:
        return []
    # A spreadsheet may show a date as its number of days.
    serial_number = re.fullmatch(r"([45]\d{4})([.,]\d+)?", text)
    if serial_number:
        return [_SPREADSHEET_EPOCH + timedelta(days=int(serial_number[1]))]

    typed = re.sub(_WEEKDAY, "", folded(text))
    typed = re.sub(_CLOCK, "", typed)
    typed = re.sub(r"^(?:令和|r)(\d+)", _year_of_reiwa, typed)
    parts = re.findall(r"[^-/.,年月日\s]+", typed)
    # The year may be missing only from what is surely a date, since 3/10 can be three steps of ten.
    if len(parts) == 2 and (holds_dates or re.search("[a-z月]", typed)):
        parts.append(str(year - 1))

    days = []
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            days.append(datetime.strptime(" ".join(parts), date_format).replace(tzinfo=UTC).date())
    return [day for day in days if day.year > _UNIX_EPOCH_YEAR]


def _year_of_reiwa(match: re.Match[str]) -> str:
    """Convert a year of the Japanese era Reiwa."""
    return str(_YEAR_BEFORE_REIWA + int(match[1]))


def _describe(cell: Cell) -> Message:
    name, text = cell
    return Message("importers.cell", text=one_line(text, 60), column=name)
