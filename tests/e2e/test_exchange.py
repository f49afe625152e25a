"""Work in and out: sheets, Hermes Kanban, exports and the Python API."""

import csv
import io
import json
import re
import subprocess
import sys
from contextlib import closing

import apsw
import pytest
from support.files import write
from support.paths import ROOT
from support.requirements import require_program

import tasuki as package
from tasuki.domain.errors import Invalid, Refused

SHEETS = {
    "clean": 'key,title,after,priority\na,調べる,,2\nb,"Write, then send",a,\nc,Ship,"a,b",\n',
    "excel": "\ufeffQ1 backlog;;;\r\n;;;\r\nKey;Title;Depends on;Priority\r\na;調べる;;2.0\r\n"
    + ';;;\r\nb;Write, then send;a;\r\nc;Ship;"a; b";\r\n',
    "japanese": "ＩＤ\t件名\t先行タスク\t優先度\n1\t調べる\t\t２\n2\tWrite, then send\t#1\n3\tShip\t1、2\t\n",
    "typed": "title | key | after | priority\n調べる | a | | 2\n\nWrite, then send | b | a\nShip | c | a b\n",
}


@pytest.mark.parametrize("way", SHEETS)
def test_a_sheet_reads_the_same_however_it_was_saved(tasuki, way):
    (tasuki.folder / "tasks.CSV").write_text(SHEETS[way], "utf-8", newline="")
    tasuki("import", "tasks.CSV")
    found = [(task["title"], task["after"], task["priority"]) for task in tasuki.json("list")]
    assert found == [("調べる", [], 2), ("Write, then send", [1], 0), ("Ship", [1, 2], 0)]


def test_a_sheet_that_is_unclear_names_its_cause_and_adds_nothing(tasuki):
    for text, cause in {
        "title,priorty\nt,1\n": "a typo for 'priority'",
        "title,after\nt,\nu,nothing\n": "Line 3: `after` names 'nothing'",
        "title,at\nt,3/1/2027\n": "Line 2: '3/1/2027' is not a time",
        "title,status\nt,parked\n": "Line 2: Unknown status",
        "name,summary\nt,u\n": "could each be the title",
        "key,title,after\na,t,b\nb,u,a\n": "cycle",
        'title,body,at\nt,"a\nb",\nu,,46023.5\n': "Line 4 (row 3): '46023.5' is not a time",
        "id,title\n1,t\n1,u\n": "Line 3: An earlier line has the id",
        "key,title\na,t\nb,\n": "Line 3: title is missing",
    }.items():
        assert cause in tasuki.refused("import", "-", "--format=csv", stdin=text)
    (tasuki.folder / "old.csv").write_bytes("title\n調べる\n".encode("shift_jis"))
    assert "CSV UTF-8" in tasuki.refused("import", "old.csv")
    assert tasuki.json("events") == []


def test_finished_rows_do_not_run_and_other_columns_are_kept(tasuki):
    text = "Key,Title,Status,Run,After,Due\na,Old,Done,false,,\nb,Next,Open,true,a,May\nc,Taken,In progress,false,,\n"
    dry = tasuki("import", "-", "--format=csv", "--dry-run", "--board=new", stdin=text)
    assert (
        "Would import 3" in dry.stdout
        and "into its body: due" in dry.stderr
        and not tasuki.home.exists()
    )
    tasuki("import", "-", "--format=csv", stdin=text)
    tasuki.dispatch_until_idle()
    assert [tasuki.outcomes(task) for task in (1, 2, 3)] == [[], ["completed"], []]
    assert tasuki.show(2)["body"] == "due: May" and "imported" in tasuki.show(3)["waiting"]


def test_a_trackers_export_comes_in(tasuki):
    text = """Issue key,Summary,Assignee,Priority,Resolved,Description,Notes,Blocked by
        P-1,A 5" pipe,implementer,High,2026-12-01,,,-
        P-2,Second,Taro Yamada,Low,,"he said ""a"" , ok",soon,P-1
    """
    assert "Taro Yamada" in tasuki("import", "-", "--format=csv", stdin=text).stderr
    found = [
        [task[name] for name in ("key", "status", "priority", "body")]
        for task in map(tasuki.show, (1, 2))
    ]
    assert found == [
        ["P-1", "done", 1, ""],
        ["P-2", "ready", -1, 'he said "a" , ok\n\nnotes: soon'],
    ]


@pytest.mark.smoke
def test_no_exported_cell_is_a_formula_and_the_sheet_comes_back(tasuki):
    titles = ["=1+1", "+x", "-x", "@SUM(A1)", "＝1", "'=quoted", "a;=1", 'a;"=1', "plain 'text'"]
    lines = [
        {"title": title, "body": f" \t{title}", "key": title, "tenant": title} for title in titles
    ]
    tasuki(
        "import",
        "-",
        stdin="\n".join(map(json.dumps, [*lines, {"title": "last", "after": titles[:2]}])),
    )
    tasuki("complete", 1, "--summary", "s")
    tasuki("export", "tasks.csv")
    text = (tasuki.folder / "tasks.csv").read_text("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[-=+@＝]", cell)]
    tasuki("import", "tasks.csv", "--board=copy")
    first, second = (
        [
            [task["status"] == "done", *(task[name] for name in ("title", "after", "key"))]
            for task in tasuki.json("list", *board)
        ]
        for board in ([], ["--board=copy"])
    )
    assert not tasuki.json("list", "--board=copy", "--status=ready")
    assert first == second and "exists" in tasuki.refused("export", "tasks.csv")


@pytest.mark.cluster
def test_a_board_moves_to_postgresql_and_goes_on_there(tasuki, project, postgres):
    del tasuki.env["TASUKI_DATABASE_URL"]
    tasuki("orchestrate", "Change the app")
    notes = tasuki.add("notes", "--run", "cat kept || { echo mine > kept; tasuki block Which?; }")
    tasuki("wait", notes, status=1)
    whole, before = tasuki("export").stdout, tasuki.json("events")
    tasuki.env["TASUKI_DATABASE_URL"] = postgres.new_database()
    lines = whole.splitlines(keepends=True)
    for harmed, cause in [
        (lines[:-3], "is incomplete"),
        ([*lines[:9], lines[9].replace('"id"', '"id); --"'), *lines[10:]], "Line 10"),
        ([whole.replace('"status": "review"', '"status": "odd"')], "is not valid"),
        (['{"tasuki_format": 99}\n'], "Upgrade"),
    ]:
        assert cause in tasuki.refused("import", "-", stdin="".join(harmed))
    assert "Would restore" in tasuki("import", "-", "--dry-run", stdin=whole).stdout

    tasuki("import", "-", stdin=whole)

    assert tasuki.json("events") == before and "an empty board" in tasuki.refused(
        "import", "-", stdin=whole
    )
    tasuki("commit", 1)
    branch = tasuki.show(1)["workspace"]["branch"]  # The original board keeps its own branch.
    assert tasuki.git("show", f"{branch}:app.txt") == "new"
    tasuki("answer", notes, "That.")
    assert tasuki.json("wait", notes)["runs"][-1]["summary"] == "mine"
    tasuki("backup", tasuki.folder / "copy.db")
    with closing(apsw.Connection(str(tasuki.folder / "copy.db"))) as copy:
        assert copy.execute("SELECT count(*) FROM events").get == len(tasuki.json("events"))


@pytest.mark.trial
def test_a_board_that_the_real_hermes_made_comes_in_whole(tasuki, offline):
    program, home = require_program("hermes", ROOT / ".tools/hermes/bin"), tasuki.folder / "hermes"
    env = {
        "HOME": str(tasuki.folder),
        "HERMES_HOME": str(home),
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
    }

    def hermes(*args):
        return subprocess.run(
            [program, "kanban", *map(str, args)],
            env=env,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def create(*args):
        return json.loads(hermes("create", *args, "--json"))["id"]

    write(tasuki.folder, {"資料.txt": "中身"})
    done = create(
        "市場を調べる",
        "--body",
        "本文です",
        "--assignee",
        "researcher",
        "--tenant",
        "顧客A",
        "--priority",
        3,
    )
    after = create("報告書を書く", "--assignee", "writer", "--parent", done, "--tenant", "顧客A")
    blocked, dropped, running = (
        create(title, "--assignee", "ops-bot") for title in ("確認", "やめた", "作業中")
    )
    create("思いつき", "--triage")
    (
        hermes("comment", done, "よろしく", "--author", "person"),
        hermes("attach", done, tasuki.folder / "資料.txt"),
    )
    (
        hermes("claim", done),
        hermes(
            "complete",
            done,
            "--summary",
            "三社あった",
            "--result",
            "詳細",
            "--metadata",
            '{"社": 3}',
        ),
    )
    hermes("claim", blocked), hermes("block", blocked, "どちらにしますか")
    hermes("archive", dropped), hermes("claim", running)
    path = home / "kanban.db"
    files = {file: file.read_bytes() for file in home.glob("kanban.db*")}

    said = tasuki("import", path)

    assert (
        files == {file: file.read_bytes() for file in home.glob("kanban.db*")}
        and "ops-bot" in said.stderr
    )
    tasuki.dispatch_until_idle()
    tasks = [tasuki.show(number) for number in range(1, 7)]
    assert [task["status"] for task in tasks] == [
        "done",
        "todo",
        "blocked",
        "cancelled",
        "todo",
        "triage",
    ]
    first = tasks[0]
    assert [first[name] for name in ("title", "body", "tenant", "priority")] == [
        "市場を調べる",
        "本文です",
        "顧客A",
        3,
    ]
    assert [(run["summary"], run["report"], run["metadata"]) for run in first["runs"]] == [
        ("三社あった", "詳細", {"社": 3})
    ]
    assert [(note["author"], note["body"]) for note in first["comments"]] == [
        ("hermes:person", "よろしく")
    ]
    assert tasuki("show", 1, "--attachment", "資料.txt").stdout == "中身"
    assert (tasks[1]["after"], tasks[1]["runs"]) == ([1], []) and "三社あった" in tasuki(
        "context", 2
    ).stdout
    assert (tasks[2]["assignee"], tasks[2]["question"]["text"], tasks[3]["archived"]) == (
        "ops-bot",
        "どちらにしますか",
        True,
    )
    with closing(
        apsw.Connection(str(path))
    ) as live:  # in use, with a write that is only in its log
        kinds = [f"hermes:{kind}" for (kind,) in live.execute("SELECT kind FROM task_events")]
        ours = [
            event["kind"] for event in tasuki.json("events") if event["kind"].startswith("hermes:")
        ]
        assert sorted(ours) == sorted([*kinds, *["hermes:imported"] * 6])
        (
            hermes("comment", after, "追記"),
            hermes("link", create("あとから", "--workspace", f"worktree:{tasuki.repo()}"), running),
        )
        live.execute("BEGIN IMMEDIATE; DELETE FROM task_links")
        again = tasuki.json("import", path, "--format", "hermes")
    assert (again["added"], again["existing"], tasuki.show(5)["after"]) == (1, 6, [7])
    assert tasuki.show(7)["workspace"]["kind"] == "worktree"
    assert [len(tasuki.show(task)["comments"]) for task in (1, 2)] == [1, 1]
    assert tasuki.json("retry", 2)["status"] == "ready"
    (tasuki.cwd / "empty.db").touch()
    assert "not a Hermes Kanban board" in tasuki.refused("import", "empty.db")


def test_the_manuals_python_program_runs_and_its_types_hold(tasuki):
    [program] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/exchange.md").read_text("utf-8"), re.DOTALL
    )
    write(tasuki.folder, {"program.py": program})
    done = subprocess.run(
        [sys.executable, "program.py"],
        cwd=tasuki.folder,
        env=tasuki.env,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[:3] == ["Which colour?", "Painted.", "created"], done.stderr
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", tasuki.folder / "program.py"],
        cwd=ROOT,
        capture_output=True,
    )
    assert not checked.returncode, checked.stdout


@pytest.mark.sqlite
def test_the_python_api_refuses_as_the_command_line_does(tasuki):
    with package.Board(home=tasuki.home) as api:
        task = api.add("@implementer is only text")
        assert (
            task == tasuki.show(1)
            and api.list("ready") == tasuki.json("list")
            and not task["assignee"]
        )
        with pytest.raises(Invalid, match="priority"):
            api.add("t", priorty=1)
        with pytest.raises(Refused):
            api.answer(1, "yes")
        with pytest.raises(TimeoutError):
            api.wait(1, timeout=0.01)
        events = api.events(after=2, follow=True)
        tasuki("comment", 1, "later")
        assert next(events)["kind"] == "commented"
        events.close()
    inside = tasuki.add("t", "--run", f"{sys.executable} -c 'import tasuki; tasuki.Board()'")
    assert "A run may not use the Python API" in tasuki.refused("wait", inside)
