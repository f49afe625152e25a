"""What a sheet's status and done columns mean."""


def test_rows_that_are_not_done_do_not_release_their_dependants(tasuki):
    words = ["未完了", "いいえ", "×", "☐", "N", "not yet", "50%", "済"]
    rows = "".join(
        f"a{number},先,{word},\nb{number},後,,a{number}\n" for number, word in enumerate(words)
    )
    tasuki("import", "-", "--format=csv", stdin=f"キー,件名,完了,先行タスク\n{rows}")
    found = {task["key"]: task["status"] for task in tasuki.json("list", "--all")}
    assert [found[f"a{number}"] for number in range(8)] == [*["ready"] * 6, "todo", "done"]
    assert [found[f"b{number}"] for number in range(8)] == [*["todo"] * 7, "ready"]


def test_an_unknown_or_contradictory_value_is_refused_by_name(tasuki):
    for text, cause in {
        "件名,完了\na,済\nb,たぶん\n": "Line 3: 'たぶん' in the column 完了 does not say",
        "title,status,done\na,Done,no\n": "status says that the task is done, but 'no' in the column done",
        "件名,完了,完了日\na,未完了,2020/1/5\n": "but '未完了' in the column 完了",
        "title,triage\na,perhaps\n": "triage should be true or false, not 'perhaps'",
    }.items():
        assert cause in tasuki.refused("import", "-", "--format=csv", stdin=text)
    assert tasuki.json("list", "--all") == []


def test_the_status_and_triage_columns_know_the_same_words(tasuki):
    tasuki(
        "import",
        "-",
        "--format=csv",
        stdin="件名,状態,triage\na,未完了,いいえ\nb,100%,N\nc,－,はい\n",
    )
    assert [tasuki.show(task)["status"] for task in (1, 2, 3)] == ["ready", "done", "triage"]
