"""A schedule, and its slots, which are the times at which it creates tasks."""

import unicodedata
from collections.abc import Iterator
from datetime import datetime
from itertools import dropwhile, takewhile
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable, stored_as
from tasuki.domain.messages import unknown

_CRON_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LONGEST_CRON = 1000
_LAST_YEAR = 9900  # cronsim looks up to 50 years ahead, and fails past the year 9999.


@immutable
class Schedule:
    id: int
    name: str
    cron: str
    zone: str
    next_at: int | None  # This is None while the schedule is paused.
    skipped_at: int | None  # This is the last slot at which the previous task had not ended.
    request: dict[str, Any] = stored_as("template")  # What to create, as the person asked for it.
    host: str = ""  # On a shared board, the person asked on this host.

    def slots(self, after: int) -> Iterator[int]:
        """Return the slots that follow the time `after`, in order."""
        # When clocks go back, cron's next time can be one that has passed.
        return dropwhile(lambda slot: slot <= after, self._cron_times(after, reverse=False))

    def latest_slot(self, now: int) -> int:
        """Return the last slot that is due. It stands for all the slots that were missed."""
        assert self.next_at
        # The search leaves out the second at which it starts, and that may be a slot.
        for slot in self._cron_times(now + 1000, reverse=True):
            if slot <= now:
                return max(self.next_at, slot)
        return self.next_at

    def local(self, time: int) -> datetime:
        """Return a time in the schedule's time zone."""
        from zoneinfo import ZoneInfo

        return datetime.fromtimestamp(time // 1000, ZoneInfo(self.zone))

    def _cron_times(self, start: int, *, reverse: bool) -> Iterator[int]:
        from cronsim import CronSim, CronSimError

        if len(self.cron) > _LONGEST_CRON:
            raise Invalid("times.cron_too_long", most=_LONGEST_CRON)
        expression = _CRON_SHORTHANDS.get(self.cron, self.cron)
        try:
            moments = CronSim(expression, self.local(start), reverse=reverse)
        except CronSimError as error:
            problem = str(error).lower()
            raise Invalid("times.invalid_cron", cron=self.cron, problem=problem) from None

        within_calendar = takewhile(lambda moment: moment.year < _LAST_YEAR, moments)
        return (int(moment.timestamp()) * 1000 for moment in within_calendar)


def normalize_cron(typed: str) -> str:
    """Return a cron expression in lower case and with single spaces."""
    words = unicodedata.normalize("NFKC", typed).lower().split()
    # Sunday is day 0, so a range such as fri-sun would run backwards. Day 7 is Sunday too.
    return " ".join(words).replace("-sun", "-7")


def zone_named(typed: str) -> str:
    """Return the exact name of a time zone that may be typed in any case and with spaces."""
    from zoneinfo import available_timezones

    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    zone = zones.get(typed.strip().lower().replace(" ", "_"))
    if not zone:
        places = [name for name in zones if "/" in name]
        hint = unknown("time_zone", typed, places, list_known=False)
        raise Invalid("times.unknown_zone", hint=hint)
    return zone
