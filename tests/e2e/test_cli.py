"""The commands as scripts and people meet them."""

import json
import re
import subprocess
import unicodedata

import pytest
from support.files import write

from tasuki.board.read.serializers import list_events
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask


def test_a_task_in_json_has_the_documented_fields(tasuki):
    task = tasuki.json(
        "add",
        "題",
        "--body-file",
        "-",
        "--run",
        "echo hi",
        "--tenant",
        "acme",
        "--priority",
        -2,
        stdin="本文",
    )
    tasuki("comment", task["id"], "note")
    shown = tasuki.json("wait", task["id"])

    [listed] = tasuki.json("list")
    outline = {
        "id",
        "title",
        "status",
        "waiting",
        "assignee",
        "priority",
        "tenant",
        "after",
        "part_of",
        "workspace",
        "question",
    }
    assert outline <= listed.keys()
    assert {"body", "steps", "comments", "runs"} <= shown.keys() - listed.keys()
    assert (shown["title"], shown["body"], shown["tenant"], shown["priority"]) == (
        "題",
        "本文",
        "acme",
        -2,
    )
    [run] = shown["runs"]
    assert (
        run["outcome"],
        run["summary"],
        run["metadata"],
        run["error"],
        run["tokens"],
        run["cost_usd"],
    ) == (
        "completed",
        "hi",
        {},
        None,
        0,
        None,
    )
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", run["ended_at"])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("show 99", 1, "no task #99"),
        ("show seven", 2, "not a task's id"),
        ("profiles grants --revoke example.com", 2, "'example.com' is not an id"),
        ("restore 1 --run last", 2, "'last' is not an id"),
        ("add t --to implementor", 1, "Did you mean 'implementer'?"),
        ("add t --after 99", 1, "no task #99"),
        ("add t --to planner --run x", 2, "not both"),
        ("add t --workspace dir:no/such/folder", 1, "no folder"),
        ("add t --workspace worktree", 1, "not a git repository"),
        ("add t --workspace attic", 1, "scratch, worktree or dir:PATH"),
        ("add t --max-runtime soon", 2, "90s, 30m or 2h"),
        ("add t --at 01/02/2027", 1, "year first"),
        ("add t --budget nan", 2, "US dollars"),
        ("add t --board ../escape", 1, "cannot name a board"),
        ("link 1 --after 1", 1, "#1 → #1"),
        ("answer 1 retry", 1, "has no open question"),
        ("commit 1", 1, "not a workflow"),
        ("diff 1", 1, "does not work in a repository"),
        ("attach 1 missing.txt", 1, "no file"),
        ("complete 1 --summary s --metadata [1]", 2, "JSON object"),
        ("run nothing goal", 1, "Unknown workflow"),
        ("lst", 2, "Did you mean 'list'?"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(tasuki, board, arguments, status, said):
    add_task(board, NewTask("only"))
    done = tasuki(*arguments.split(), "--json", status=status)
    assert said in done.stderr
    assert done.stdout == ""
    assert len(list_events(board, None)) == 2


def test_racing_adds_with_one_key_make_one_task_on_one_new_board(tasuki):
    racers = [
        tasuki.start("add", "t", "--key", "k", "--json", stdout=subprocess.PIPE) for _ in range(8)
    ]
    assert {json.load(racer.stdout)["id"] for racer in racers} == {1}


@pytest.mark.smoke
def test_list_shows_fifty_unfinished_first_and_filters(tasuki):
    lines = [
        {"title": f"task {n}", "tenant": "ab"[n % 2], "body": "再試行 100%" * (n == 7)}
        for n in range(1, 61)
    ]
    tasuki("import", "-", stdin="\n".join(map(json.dumps, lines)))
    tasuki("complete", 1, "--summary", "by hand")
    tasuki("assign", 9, "planner")

    def ids(*options):
        return [task["id"] for task in tasuki.json("list", *options)]

    assert "and 10 more" in tasuki("list").stdout
    assert ids("--all") == [*range(2, 61), 1]
    assert ids("--search", "再試行") == ids("--search", "%") == [7]
    assert (
        ids("--status", "DONE"),
        ids("--to", "planner"),
        ids("--tenant", "a", "--limit", 2),
    ) == ([1], [9], [2, 4])
    tasuki("archive", 1)
    assert (ids("--status", "done"), ids("--archived")) == ([], [1])


def test_tables_align_japanese(tasuki):
    for title in ("ログイン画面を直す", "plain", "ﾊﾝｶｸと全角"):
        tasuki.add(title)
    rows = tasuki("list").stdout.splitlines()[1:]
    columns = {
        sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in row.partition("for a person")[0])
        for row in rows
    }
    assert len(columns) == 1


@pytest.mark.smoke
def test_no_text_reaches_the_terminal_as_an_escape(tasuki):
    evil = "a\x1b]0;title\x07b\x1b[2Jc\x9b31md\u202ee\x08f"
    task = tasuki.add(
        evil, "--body", evil, "--run", f"echo '{evil}'; tasuki block '{evil}' --choice '{evil}'"
    )
    tasuki("comment", task, evil)
    said = [
        tasuki("wait", task, status=1),
        *(
            tasuki(command, *ids)
            for command, *ids in (
                ["show", "1"],
                ["list"],
                ["inbox"],
                ["logs", 1],
                ["events"],
                ["context", 1],
                ["show", 1, "--json"],
            )
        ),
    ]
    for done in said:
        assert not set(done.stdout + done.stderr) & set("\x1b\x9b\x07\x08\u202e"), done.args
    assert tasuki.show(task)["title"] == evil


@pytest.mark.smoke
def test_boards_are_apart_and_a_misspelt_one_is_not_created_by_looking(tasuki):
    tasuki("add", "t", "--board", "work")
    assert (len(tasuki.json("list", env={"TASUKI_BOARD": "work"})), tasuki.json("list")) == (1, [])
    assert "Did you mean 'work'?" in tasuki("--board", "wrok", "list").stderr
    assert [board["name"] for board in tasuki.json("boards")] == ["default", "work"]


@pytest.mark.smoke
def test_edit_link_and_unlink(tasuki):
    first, second = tasuki.add("first"), tasuki.add("second")
    assert tasuki.json("link", second, "--after", first)["status"] == "todo"
    assert tasuki.json("unlink", second, "--after", first)["status"] == "ready"
    assert (
        tasuki.json("edit", second, "--at", "2h", "--title", "renamed", "--run", "echo edited")[
            "status"
        ]
        == "todo"
    )
    tasuki("edit", second, "--at", "2020-01-01")
    done = tasuki.json("wait", second)
    assert (done["title"], done["runs"][0]["summary"]) == ("renamed", "edited")


def test_following_streams_one_object_a_line(tasuki):
    task = tasuki.add("t", "--run", "echo one; sleep 0.6; echo two")
    events = tasuki.start("events", task, "--follow", "--json", stdout=subprocess.PIPE)
    logs = tasuki.start("logs", task, "--follow", "--json", stdout=subprocess.PIPE)
    tasuki.dispatch_until_idle()
    assert "\n".join(json.loads(line)["text"] for line in logs.stdout) == "one\ntwo"
    assert (
        next(event for event in map(json.loads, events.stdout) if event["kind"] == "run_ended")[
            "run"
        ]
        == 1
    )


@pytest.mark.smoke
def test_completion_offers_commands_ids_profiles_and_choices(tasuki):
    tasuki("block", tasuki.add("t"), "Which?", "--choice", "left", "--choice", "right")

    def offered(line):
        env = {
            "_TASUKI_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        return [item.partition(",")[2] for item in tasuki(env=env).stdout.split()]

    assert (offered("tasuki orch"), offered("tasuki show "), offered("tasuki add t --to pl")) == (
        ["orchestrate"],
        ["1"],
        ["planner"],
    )
    assert offered("tasuki answer 1 ") == ["left", "right"]
    assert "_TASUKI_COMPLETE=zsh_complete" in tasuki("completion", "zsh").stdout


@pytest.mark.smoke
def test_a_negation_does_nothing_and_lists_what_is_understood(tasuki, project):
    before = tasuki.json("orchestrate", "Change the app")
    assert "コミットして" in tasuki.refused("say", "コミットしないで")
    assert tasuki.show(1) == before


def test_a_time_without_a_zone_is_local(tasuki):
    assert (
        tasuki.json("add", "t", "--at", "2099-03-01 09:00", env={"TZ": "JST-9"})["start_at"]
        == "2099-03-01T00:00:00.000Z"
    )


def test_import_takes_adds_options_and_keys_in_any_order(tasuki):
    later = '{"Key": "b", "title": "二", "run": "cat", "after": "a", "max-runtime": "5m"}'
    first = '{"key": "a", "title": "一", "run": "echo first", "priority": "3", "tenant": null}'
    write(tasuki.folder, {"tasks.jsonl": f"\ufeff{later}\r\n\r\n{first}\r\n"})

    assert tasuki.json("import", "tasks.jsonl") == {
        "added": 2,
        "existing": 0,
        "ids": [1, 2],
        "dry_run": False,
    }
    assert tasuki.json("import", "tasks.jsonl") == {
        "added": 0,
        "existing": 2,
        "ids": [1, 2],
        "dry_run": False,
    }
    assert "first" in tasuki.json("wait", 1)["runs"][0]["report"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"title": "x"', "Line 2 is not valid JSON"),
        ('[{"title": "x"}]', "Line 2 should be one object"),
        ('{"titel": "x"}', "Line 2: Unknown key 'titel'. Did you mean 'title'?"),
        ('{"title": "x", "to": "nobody"}', "Line 2: Unknown profile"),
        ('{"title": "x", "priority": true}', "Line 2: priority should be a whole number"),
        ('{"title": "x", "key": "a"}', "Line 2: an earlier line has the key"),
        ('{"title": "x", "key": "b", "after": ["c"]}', "Line 2: `after` names 'c'"),
        ('{"title": "x", "key": "b", "after": ["a"]}', "a (Line 1) → b (Line 2) → a (Line 1)"),
        ('{"title": "x"}\n{"title": "y"}\n{"title": "z"}', "limits.batch"),
        (json.dumps({"title": "x" * 501}), "Line 2: The title has more"),
    ],
)
def test_an_import_is_all_or_nothing_and_names_the_line(tasuki, line, said):
    tasuki.limits(batch=3)
    assert said in tasuki.refused(
        "import", "-", stdin='{"title": "t", "key": "a", "after": ["b"]}\n' + line
    )
    assert tasuki.json("list") == tasuki.json("events") == []


def test_japanese_is_printed_whatever_the_locale(tasuki):
    tasuki.add("日本語", "--to", " Ｐｌａｎｎｅｒ ")
    assert (
        "日本語" in tasuki("list", env={"LANG": "C", "LC_ALL": "POSIX", "PYTHONUTF8": "0"}).stdout
    )
