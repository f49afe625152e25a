"""The status and done columns of a sheet are read as their author meant them."""

import pytest

from tasuki.domain.errors import Invalid
from tasuki.domain.states import Status
from tasuki.importers import sheet_status

NOW = 1_798_761_600_000  # the first of January 2027


def status_of(name, text):
    return sheet_status.status_of(None, [(name, text)], NOW)


@pytest.mark.parametrize(
    "text",
    [
        *[
            "yes",
            "TRUE",
            "Ｙ",
            "1",
            "はい",
            "○",
            "✔️",
            "☑",
            "x",
            "[x]",
            "100%",
            "完了",
            "Done",
            "46357",
        ],
        *[
            "2026-12-01",
            "2026/12/1 9:05",
            "2026-12-01T09:00:00.000+09:00",
            "12/31/2026",
            "31.12.26",
            "20261201",
        ],
        *[
            "01/Dec/26 9:00 AM",
            "December 1, 2026",
            "Tue Dec 1 2026",
            "2026年12月1日(火)",
            "令和8年12月1日",
            "12月1日",
        ],
    ],
)
def test_done(text):
    assert status_of("done", text) is Status.DONE


@pytest.mark.parametrize(
    "text", ["no", "FALSE", "0", "0%", "未", "[ ]", "□", "❌", "Not  Done", "open", "-", "N/A"]
)
def test_not_done(text):
    assert status_of("done", text) is None


@pytest.mark.parametrize(
    "text",
    [
        "△",
        "?",
        "x",
        "0.5",
        "3/10",
        "150%",
        "12345",
        "2026-12-01 予定",
        "2027-03-01",
        "0000-00-00",
        "1970-01-01",
    ],
)
def test_unclear(text):
    with pytest.raises(Invalid) as refusal:
        status_of("完了", text)
    assert f"{text!r} in the column 完了" in str(refusal.value)


def test_a_day_without_its_year_counts_in_a_column_of_dates():
    assert status_of("完了日", "3/10") is Status.DONE
