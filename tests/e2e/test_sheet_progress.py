"""What a sheet's status and done columns mean."""

import pytest

from tasuki.domain.errors import Invalid
from tasuki.domain.states import Status
from tasuki.importers import sheet_status

NOW = 1_798_761_600_000  # the first of January 2027


def status_of(name, text):
    return sheet_status.status_of(None, [(name, text)], NOW)


def test_rows_that_are_not_done_do_not_release_their_dependants(tasuki):
    words = ["未完了", "いいえ", "×", "☐", "N", "not yet", "50%", "済"]
    rows = "".join(f"a{number},先,{word},\nb{number},後,,a{number}\n" for number, word in enumerate(words))
    tasuki("import", "-", "--format=csv", stdin=f"キー,件名,完了,先行タスク\n{rows}")
    found = {task["key"]: task["status"] for task in tasuki.json("list", "--all")}
    assert [found[f"a{number}"] for number in range(8)] == [*["ready"] * 6, "todo", "done"]
    assert [found[f"b{number}"] for number in range(8)] == [*["todo"] * 7, "ready"]


def test_an_unknown_or_contradictory_value_is_refused_by_name(tasuki):
    for text, cause in {
        "件名,完了\na,済\nb,たぶん\n": "Line 3: 'たぶん' in the column 完了 does not say",
        "title,status,done\na,Done,no\n": "status says that it is done, but 'no' in the column done",
        "件名,完了,完了日\na,未完了,2020/1/5\n": "but '未完了' in the column 完了",
        "title,triage\na,perhaps\n": "triage should be true or false, not 'perhaps'",
    }.items():
        assert cause in tasuki.refused("import", "-", "--format=csv", stdin=text)
    assert tasuki.json("list", "--all") == []


def test_the_status_and_triage_columns_know_the_same_words(tasuki):
    tasuki("import", "-", "--format=csv", stdin="件名,状態,triage\na,未完了,いいえ\nb,100%,N\nc,－,はい\n")
    assert [tasuki.show(task)["status"] for task in (1, 2, 3)] == ["ready", "done", "triage"]


@pytest.mark.parametrize(
    "text",
    [
        *["yes", "TRUE", "Ｙ", "1", "はい", "○", "✔️", "☑", "x", "[x]", "100%", "完了", "Done", "46357"],
        *["2026-12-01", "2026/12/1 9:05", "2026-12-01T09:00:00.000+09:00", "12/31/2026", "31.12.26", "20261201"],
        *["01/Dec/26 9:00 AM", "December 1, 2026", "Tue Dec 1 2026", "2026年12月1日(火)", "令和8年12月1日", "12月1日"],
    ],
)
def test_done(text):
    assert status_of("done", text) is Status.DONE


@pytest.mark.parametrize("text", ["no", "FALSE", "0", "0%", "未", "[ ]", "□", "❌", "Not  Done", "open", "-", "N/A"])
def test_not_done(text):
    assert status_of("done", text) is None


@pytest.mark.parametrize(
    "text", ["△", "?", "x", "0.5", "3/10", "150%", "12345", "2026-12-01 予定", "2027-03-01", "0000-00-00", "1970-01-01"]
)
def test_unclear(text):
    with pytest.raises(Invalid) as refusal:
        status_of("完了", text)
    assert f"{text!r} in the column 完了" in str(refusal.value)


def test_a_day_without_its_year_counts_in_a_column_of_dates():
    assert status_of("完了日", "3/10") is Status.DONE
