"""Times are milliseconds since 1970; durations are seconds."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, tzinfo

from tasuki.domain.errors import Invalid

_SECONDS = {
    "": 1,
    "ms": 0.001,
    "s": 1,
    "sec": 1,
    "m": 60,
    "min": 60,
    "h": 3600,
    "hr": 3600,
    "d": 86400,
}
_SECONDS |= {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86400,
    "秒": 1,
    "分": 60,
    "時間": 3600,
    "日": 86400,
}
_PART = r"(\d+(?:\.\d+)?)\s*([a-z秒分時間日]*)\s*"
_DATE = r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})日?(?:[T\s]*(\d{1,2})(:\d\d.*))?"
_LONGEST = 100 * 365 * 86400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS = range(
    1000, 9000
)  # so far from the calendar's ends that no zone or schedule leads past them


def parse_duration(text: str) -> float:
    """`90s`, `30m`, `1h30m`; a bare number is seconds."""
    typed = unicodedata.normalize("NFKC", text).strip().lower()
    parts = re.findall(_PART, typed)
    units = [_SECONDS.get(unit, _SECONDS.get(unit.removesuffix("s"))) for _, unit in parts]
    bare_tail = len(parts) > 1 and any(not unit for _, unit in parts)
    if not parts or re.sub(_PART, "", typed) or None in units or bare_tail:
        raise Invalid(f"{text!r} is not a duration. Write it like 90s, 30m or 2h.")
    seconds = sum(
        float(amount) * (unit or 0) for (amount, _), unit in zip(parts, units, strict=True)
    )
    if seconds > _LONGEST:
        raise Invalid(f"{text!r} is more than 100 years.")
    return seconds


def parse_time(text: str, now: int, zone: tzinfo | None = None) -> int:
    """A date with the year first, the next `HH:MM`, or a duration from now. By default in `zone`, or local."""
    typed = unicodedata.normalize("NFKC", text).strip().upper()
    date = re.fullmatch(_DATE, typed)
    if date and int(date[1]) not in _YEARS:
        raise Invalid(f"{text!r} is too far away. Give a year from {_YEARS[0]} to {_YEARS[-1]}.")
    try:
        if date:
            year, month, day, hour, rest = date.groups()
            clock = f"{hour or 0:0>2}{(rest or ':00').replace('UTC', 'Z').replace(' ', '')}"
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{clock}")
            return _millis(moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC))
        if time := re.fullmatch(r"(\d{1,2}):(\d\d)", typed):
            today = _local(now, zone).replace(
                hour=int(time[1]), minute=int(time[2]), second=0, microsecond=0
            )
            return _millis(today if _millis(today) > now else today + timedelta(days=1))
        if not re.fullmatch(
            r"[\d.]+", typed
        ):  # such as a date that a spreadsheet has turned into a number
            return now + int(parse_duration(typed.removeprefix("+").removeprefix("IN ")) * 1000)
    except (ValueError, OverflowError, Invalid):
        pass
    raise Invalid(
        f"{text!r} is not a time. Write the year first (2027-03-01 09:00), or 09:00, or 30m from now."
    )


def iso(time: int | None) -> str | None:
    if time is None:
        return None
    return _utc(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(time: int) -> str:
    """Return a time as the local clock shows it, or in UTC where the local calendar has no such day."""
    moment = _local(time)
    return moment.strftime("%Y-%m-%d %H:%M:%S") + (" UTC" if moment.tzinfo else "")


def day(time: int, zone: tzinfo | None = None) -> str:
    return _local(time, zone).date().isoformat()


def next_midnight(time: int, zone: tzinfo | None = None) -> int:
    return _millis(
        _local(time, zone).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    )


def span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    if minutes:
        return f"{minutes}m{rest:02}s" if rest else f"{minutes}m"
    return f"{round(seconds, 1):g}s" if seconds < 1 else f"{rest}s"


def _local(time: int, zone: tzinfo | None = None) -> datetime:
    # Naive on purpose: adding a day must follow the wall clock across a change of daylight saving.
    try:
        return datetime.fromtimestamp(time / 1000, zone)
    except (ValueError, OverflowError, OSError):
        return _utc(time)


def _utc(time: int) -> datetime:
    """Return the nearest time that the calendar has, so that no stored number can keep a board from being shown."""
    try:
        return _EPOCH + timedelta(milliseconds=time)
    except OverflowError:
        return datetime.max.replace(tzinfo=UTC) if time > 0 else _EPOCH


def _millis(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
