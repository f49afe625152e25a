"""A row that creates tasks, and the times at which it does."""

import unicodedata
from collections.abc import Iterator
from datetime import datetime
from itertools import dropwhile, takewhile
from typing import Any

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import unknown

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_NAMED |= {"@midnight": "0 0 * * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *"}
_LONGEST_CRON = 1000
_LAST_YEAR = 9900  # cronsim looks up to 50 years ahead, and fails past the year 9999


@immutable
class Schedule:
    id: int
    name: str
    cron: str
    zone: str
    next_at: int | None  # None while it is paused
    skipped_at: int | None  # the last slot that found the one before it still at work
    request: dict[str, Any]  # what to create, as it was asked for
    host: str = ""  # on a shared board: where that was

    def slots(self, after: int) -> Iterator[int]:
        # When clocks go back, cron's next time can be one that has passed.
        return dropwhile(lambda slot: slot <= after, self._ticks(after, reverse=False))

    def latest_slot(self, now: int) -> int:
        """Slots that were missed fold into the last of them."""
        assert self.next_at
        return max(
            self.next_at,
            next((slot for slot in self._ticks(now + 1000, reverse=True) if slot <= now), 0),
        )

    def local(self, time: int) -> datetime:
        from zoneinfo import ZoneInfo

        return datetime.fromtimestamp(time // 1000, ZoneInfo(self.zone))

    def _ticks(self, start: int, *, reverse: bool) -> Iterator[int]:
        from cronsim import CronSim, CronSimError

        if len(self.cron) > _LONGEST_CRON:
            raise Invalid(f"A cron expression may have at most {_LONGEST_CRON} characters.")
        try:
            ticks = CronSim(_NAMED.get(self.cron, self.cron), self.local(start), reverse=reverse)
        except CronSimError as error:
            example = 'Write minute, hour, day, month and weekday, such as "0 7 * * mon-fri".'
            raise Invalid(
                f"{self.cron!r} is not a cron expression: {str(error).lower()}. {example}"
            ) from None
        within_calendar = takewhile(lambda tick: tick.year < _LAST_YEAR, ticks)
        return (int(tick.timestamp()) * 1000 for tick in within_calendar)


def tidy_cron(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", typed).lower().split()).replace("-sun", "-7")


def zone_named(typed: str) -> str:
    from zoneinfo import available_timezones

    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if not (zone := zones.get(typed.strip().lower().replace(" ", "_"))):
        places = [name for name in zones if "/" in name]
        raise Invalid(
            f"{unknown('time_zone', typed, places, list_known=False)} Name one such as Asia/Tokyo."
        )
    return zone
