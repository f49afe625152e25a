"""Parses and shows times and durations.

A time is a number of milliseconds since 1970, and a duration is a number of seconds.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from tasuki.domain.errors import Invalid

_SECONDS_PER_UNIT = {
    "": 1,
    "ms": 0.001,
    "s": 1,
    "sec": 1,
    "second": 1,
    "秒": 1,
    "m": 60,
    "min": 60,
    "minute": 60,
    "分": 60,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
    "時間": 3600,
    "d": 86400,
    "day": 86400,
    "日": 86400,
}
_AMOUNT_AND_UNIT = r"(\d+(?:\.\d+)?)\s*([a-z秒分時間日]*)\s*"
_DATE = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?(?:[T\s]*(\d{1,2})(:\d\d.*))?"
_LONGEST_DURATION = 100 * 365 * 86400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# These years are so far from the calendar's ends that no time zone or schedule leads past those.
_YEARS = range(1000, 9000)


def parse_duration(text: str) -> float:
    """Read a duration such as `90s`, `30m` or `1h30m`. A number on its own means seconds."""
    typed = unicodedata.normalize("NFKC", text).strip().lower()
    parts = re.findall(_AMOUNT_AND_UNIT, typed)
    leftover = re.sub(_AMOUNT_AND_UNIT, "", typed)
    if not parts or leftover:
        raise Invalid("times.not_a_duration", text=text)

    amounts = []
    for amount, unit in parts:
        if unit not in _SECONDS_PER_UNIT:
            unit = unit.removesuffix("s")
        is_ambiguous = not unit and len(parts) > 1  # The 30 in `1h30` hardly means seconds.
        if unit not in _SECONDS_PER_UNIT or is_ambiguous:
            raise Invalid("times.not_a_duration", text=text)
        amounts.append(float(amount) * _SECONDS_PER_UNIT[unit])

    seconds = sum(amounts)
    if seconds > _LONGEST_DURATION:
        raise Invalid("times.duration_too_long", text=text)
    return seconds


def parse_time(text: str, now: int, zone: tzinfo | None = None) -> int:
    """Read a date with the year first, the next `HH:MM`, or a duration from now.

    A time that names no time zone is in `zone`, or else in local time.
    """
    typed = unicodedata.normalize("NFKC", text).strip().upper()
    date = re.fullmatch(_DATE, typed)
    if date and int(date[1]) not in _YEARS:
        raise Invalid("times.year_out_of_range", text=text, first=_YEARS[0], last=_YEARS[-1])

    with suppress(ValueError, OverflowError, Invalid):
        if date:
            return _time_of_date(date, zone)

        clock = re.fullmatch(r"(\d{1,2}):(\d\d)", typed)
        if clock:
            return _next_time_of_day(int(clock[1]), int(clock[2]), now, zone)

        # A number on its own is refused, because a spreadsheet may have turned a date into it.
        if not re.fullmatch(r"[\d.]+", typed):
            seconds = parse_duration(typed.removeprefix("+").removeprefix("IN "))
            return now + int(seconds * 1000)
    raise Invalid("times.not_a_time", text=text)


def iso(time: int | None) -> str | None:
    """Return a time in ISO 8601 and UTC, as JSON output has it."""
    if time is None:
        return None
    return _utc_datetime(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(time: int) -> str:
    """Return a time as the local clock shows it, or in UTC if the local calendar lacks that day."""
    moment = _local_datetime(time)
    text = moment.strftime("%Y-%m-%d %H:%M:%S")
    if moment.tzinfo:
        return f"{text} UTC"
    return text


def day(time: int, zone: tzinfo | None = None) -> str:
    """Return the date of a time, such as 2027-03-01."""
    return _local_datetime(time, zone).date().isoformat()


def next_midnight(time: int, zone: tzinfo | None = None) -> int:
    start_of_day = _local_datetime(time, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    return _milliseconds(start_of_day + timedelta(days=1))


def span(seconds: float) -> str:
    """Return a duration in at most two units, such as `1h05m` or `45s`."""
    total_minutes, whole_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(total_minutes, 60)
    if hours and minutes:
        return f"{hours}h{minutes:02}m"
    if hours:
        return f"{hours}h"
    if minutes and whole_seconds:
        return f"{minutes}m{whole_seconds:02}s"
    if minutes:
        return f"{minutes}m"
    if seconds < 1:
        return f"{round(seconds, 1):g}s"
    return f"{whole_seconds}s"


def _time_of_date(date: re.Match[str], zone: tzinfo | None) -> int:
    year, month, day_of_month, hour, after_hour = date.groups()
    clock = "00:00"
    if hour:
        clock = hour.zfill(2) + after_hour.replace("UTC", "Z").replace(" ", "")

    moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day_of_month:0>2}T{clock}")
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone)
    return _milliseconds(moment.astimezone(UTC))


def _next_time_of_day(hour: int, minute: int, now: int, zone: tzinfo | None) -> int:
    moment = _local_datetime(now, zone).replace(hour=hour, minute=minute, second=0, microsecond=0)
    if _milliseconds(moment) <= now:
        moment += timedelta(days=1)
    return _milliseconds(moment)


def _local_datetime(time: int, zone: tzinfo | None = None) -> datetime:
    # Without a zone the result is naive on purpose: adding a day must follow the wall clock
    # across a change of daylight saving.
    try:
        return datetime.fromtimestamp(time / 1000, zone)
    except (ValueError, OverflowError, OSError):
        return _utc_datetime(time)


def _utc_datetime(time: int) -> datetime:
    """Return the nearest time that the calendar has.

    This way, no stored number can keep a board from being shown.
    """
    try:
        return _EPOCH + timedelta(milliseconds=time)
    except OverflowError:
        if time > 0:
            return datetime.max.replace(tzinfo=UTC)
        return _EPOCH


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
