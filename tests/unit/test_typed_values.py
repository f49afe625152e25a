"""Phrases, durations and times are understood as people type them."""

import pytest

from tasuki.domain.errors import Invalid
from tasuki.domain.times import iso, parse_duration, parse_time
from tasuki.services.step_phrases import find_step


@pytest.mark.parametrize(
    ("said", "step"),
    [
        ("テスト実行して", "test"),
        ("ﾃｽﾄ　実行して。", "test"),
        ("ＬＩＮＴ実行して！", "lint"),
        ("「コミットして」", "commit"),
        ("ｐｒ 作って", "pr"),
        ("Run the Tests.", "test"),
        ("create a pull request!", "pr"),
        *(
            (said, None)
            for said in (
                "コミットしないで",
                "コミットしてはだめ",
                "まだPR作ってない",
                "don't commit",
                "no commit",
                "commit later",
                "",
            )
        ),
    ],
)
def test_only_a_whole_phrase_is_understood(said, step):
    assert find_step(said) == step


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("1h30m", 5400), ("２Ｈ", 7200), ("5 minutes", 300), ("30分", 1800), ("45", 45)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-5m", "1h30", "5 months", "1e9s", "9" * 400 + "d"])
def test_bad_durations(text):
    with pytest.raises(Invalid):
        parse_duration(text)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01T00:00:00.000Z",
        "2027/3/1 9:00+09:00",
        "2027年3月1日 09:00 +0900",
        "2027-03-01 00:00 UTC",
    ],
)
def test_spellings_of_one_time(text):
    assert iso(parse_time(text, 0)) == "2027-03-01T00:00:00.000Z"
