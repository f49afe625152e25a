"""A profile's notes can be searched."""

import pytest

from tasuki.domain.memory import Note, search

NOTES = [
    "請求書の締め日は毎月25日。",
    "本番サーバへのデプロイは金曜日を避ける。",
    "The staging database is reset on Mondays.",
    "経理の担当は別の部署。ＰＤＦで送る。",
    "猫の写真は 100% 不要",
    "りんごは青森から仕入れる",
    "Deploy policy: the C++ library, from the Café. ねこが好き",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("請求の締め切りはいつ？", [0]),
        ("締め日", [0, 1]),
        ("サーバー", [1]),
        ("ﾃﾞﾌﾟﾛｲ", [1]),
        ("リンゴ", [5]),
        ("りんご", [5]),
        ("猫", [4]),
        ("pdf", [3]),
        ("what are the databases", [2]),
        *(
            (query, [6])
            for query in ("policies", "libraries", "deployment", "cafe", "C++", "ねこの話")
        ),
        ("base", []),
        ("%", []),
        ("旅行", []),
    ],
)
def test_search(query, found):
    notes = [Note(index, "p", "", text, None, 0) for index, text in enumerate(NOTES)]
    assert [note.id for note in search(notes, query)] == found
