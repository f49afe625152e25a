"""A cron expression gives the right times in its time zone."""

from datetime import datetime
from itertools import islice

import pytest

from tasuki.domain.schedules import Schedule
from tasuki.domain.times import iso


def at(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("cron", "zone", "start", "expected"),
    [
        ("0 7 * * *", "Asia/Tokyo", "2027-01-01T00:00Z", ["01-01T22:00", "01-02T22:00"]),
        ("30 2 * * *", "America/New_York", "2027-03-13T12:00Z", ["03-14T07:00", "03-15T06:30"]),
        ("30 1 * * *", "America/New_York", "2027-11-06T12:00Z", ["11-07T05:30", "11-08T06:30"]),
        ("30 1 * * *", "America/New_York", "2027-11-07T06:15Z", ["11-08T06:30", "11-09T06:30"]),
        ("@hourly", "America/New_York", "2027-11-07T04:30Z", ["11-07T05:00", "11-07T06:00"]),
    ],
)
def test_times_follow_the_zone_across_changes_of_the_clock(cron, zone, start, expected):
    schedule = Schedule(1, "s", cron, zone, None, None, {})
    assert [iso(slot)[5:16] for slot in islice(schedule.slots(at(start)), 2)] == expected
