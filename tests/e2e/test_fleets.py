"""`add --each`: the file, the cells, fairness, and verbs in bulk."""

import subprocess

import pytest
from support.boards import HOUR, fire_due_schedules, own_hosts
from support.files import write

from tasuki.board.runs.claims import claim_next
from tasuki.config import fleets, templating
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits
from tasuki.domain.task_input import TaskInput, TaskTemplate

CLEAN = 'account,region\nacme,east\n"見本, 商事",west\n'
CELLS = [
    "a b",
    "$(touch owned)",
    "`touch owned`",
    "'; touch owned; '",
    '"; touch owned; "',
    "*",
    "{x}",
    "a\nb",
    "\\",
    "",
]


def tasks(tmp_path, data, title="Check {account} in {region}", **more):
    (path := tmp_path / "accounts.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    order = TaskTemplate(TaskInput(title, **more), str(path))
    plans = list(fleets.expand(order, TaskBuilder(tmp_path, 0, tmp_path), Limits(batch=5)))
    return [(plan.title, plan.tenant) for plan in plans]


@pytest.mark.parametrize(
    "saved",
    [
        "account;region\nacme;east\n見本, 商事;west\n",
        "account\tregion\nacme\teast\n見本, 商事\twest",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("account,region", " ACCOUNT , Ｒｅｇｉｏｎ "),
        "\n,\n" + CLEAN.replace("east\n", "east\n\n , \n") + ",,,\n",
        "Account\n\n" + CLEAN,
        "Accounts, by region; 2027,,\nexported today,,\n" + CLEAN.replace("\n", ",\n"),
        "\ufeffsep=;\r\nOur accounts;\r\nAccount;Region\r\n;\r\nacme;east\r\n見本, 商事;west\r\n",
        '"account" , "region"\n"acme" , "east"\n"見本, 商事" , "west" \n',
        'region,account\neast,acme\nwest,"見本, 商事"\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_same_tasks(tmp_path, saved):
    assert tasks(tmp_path, saved) == [
        ("Check acme in east", "acme/east"),
        ("Check 見本, 商事 in west", "見本, 商事/west"),
    ]


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (CLEAN.encode("cp932"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        ("", "empty"),
        ("account,region\n", "no rows"),
        ("acme,east\nglobex,west\n", "no header"),
        ("account,regoin\nacme,east\n", "Unknown column 'region'. Did you mean 'regoin'"),
        ("account,Account,region\na,b,c\n", "two columns are called account"),
        ("account,region\nAcme, Inc,east\n", "line 2 has more cells"),
        ("account,region\nacme;east\n", "line 2 is not separated"),
        ('account,region\n"acme,east\nglobex,west\n', "line 2 has a quote"),
        ("account,region\nacme,east\nExported today\n", "line 3 is not separated"),
        ("region,account\nQ4,all\n\naccount,region,plan\na,b,c\n", "both line 1 and line 4"),
        ("account,region\n" + "a,b\n" * 6, "limits.batch"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, saved, said):
    with pytest.raises(Invalid, match=said):
        tasks(tmp_path, saved)


@pytest.mark.parametrize(
    "command",
    [
        "printf '[%s]' {x}",
        'printf "[%s]" "{x}"',
        "printf '[%s]' '{x}'",
        'printf "%s" "[$(printf %s {x})]"',
        "printf \"%s\" \"$(printf '[%s]' '{x}')\"",
        "# don't {x}\nprintf '[%s]' {x}",
        'sh -c \'printf "[%s]" "$1"\' eval.sh {x}',
        "true \\' \"'\"; (printf '[%s]' ${HOME:+}{x} | awk '{print}')",
    ],
)
@pytest.mark.parametrize("cell", CELLS)
def test_a_cell_stays_text_in_a_command(tmp_path, command, cell):
    done = subprocess.run(["sh", "-c", templating.command(command, {"x": cell})], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == f"[{cell}]"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "bash -e -c 'echo {x}'",
        "echo {x} | sh",
        "python3 -c \"print('{x}')\"",
        "eval {x}",
        "echo $(({x}))",
        "cat <<E\n{x}\nE",
    ],
)
def test_a_command_that_would_misread_a_cell_is_refused(command):
    with pytest.raises(Invalid, match=r"as code|here-document"):
        templating.command(command, {"x": "a"})


def test_any_column_can_be_named_and_rows_that_cannot_be_told_apart_are_refused(tasuki):
    write(tasuki.folder, {"a.csv": 'ID (internal),金額(円),name\n1,5,"said ""no"" , then"\n2,6,"said ""no"" , then"\n'})
    title = "{ID (internal)}: ${金額(円)} ｛name｝"
    first, _ = tasuki.json(
        "add", title, "--each", "a.csv", "--run", "echo $(({金額(円)} + 1))", "--key", "{id (internal)}"
    )
    assert (first["title"], first["tenant"]) == ('1: $5 said "no" , then', "1")
    assert tasuki.json("wait", 1)["runs"][0]["summary"] == "6"
    assert "lines 2 and 3 would be one subject" in tasuki.refused("add", "{name}", "--each", "a.csv")
    assert "no fleet 2" in tasuki.refused("cancel", "--fleet", 2)


def test_a_cell_cannot_climb_out_of_a_path_and_each_subject_has_its_own_folder(tasuki):
    write(tasuki.folder, {"a.csv": "name\n..\n../x\n/etc\n~\na/b\na%2Fb\n@planner\n"})
    made = tasuki.json("add", "{name}", "--each", "a.csv", "--workspace", "dir:out/{name}/work", "--run", "touch here")
    tasuki.dispatch_until_idle()
    assert len(list((tasuki.folder / "out").glob("*/work/here"))) == len(made) == 7
    assert {task["assignee"] for task in made} == {None}

    write(tasuki.folder, {"a.csv": "id,name\n1,a\n2,\n"})
    assert "line 3: name is empty" in tasuki.refused("add", "{id}", "--each", "a.csv", "--workspace", "dir:out/{name}")
    assert len(tasuki.json("list")) == 7


def test_a_large_fleet_starves_neither_other_work_nor_another_fleet(tasuki, board, clock):
    write(tasuki.folder, {"a.csv": "n\n" + "".join(f"{number}\n" for number in range(50))})
    tasuki("add", "a{n}", "--each", "a.csv", "--run", "true")
    tasuki("add", "b{n}", "--each", "a.csv", "--run", "true")
    tasuki.add("single", "--run", "true")
    clock(3600)
    order = []
    for number in range(7):
        clock(1)
        order.append(board.task(claim_next(board, f"{number:040}", 99, own_hosts(board)).task).title)
    assert order == ["a0", "b0", "single", "a1", "b1", "a2", "b2"]


def test_concurrency_holds_a_bad_subject_stops_no_other_and_filters_act_in_bulk(tasuki):
    tasuki.role("clerk", "mkdir ~/busy; sleep 0.1; rmdir ~/busy; if grep -q '^# .*bad'; then exit 1; fi", concurrency=1)
    write(tasuki.folder, {"a.csv": "n\nbad1\nok1\nbad2\nok2\n"})
    tasuki("add", "@clerk {n}", "--each", "a.csv")
    tasuki("add", "@clerk more-{n}", "--each", "a.csv", "--reviewer", "me")
    other = tasuki.add("not in a fleet")
    tasuki.dispatch_until_idle()

    def states(fleet):
        return [task["status"] for task in sorted(tasuki.json("list", "--fleet", fleet), key=lambda task: task["id"])]

    assert (states(1), states(5)) == (["blocked", "done"] * 2, ["blocked", "review"] * 2)
    assert len(tasuki.json("retry", "--fleet", 1, "--dry-run")) == 2
    assert [task["title"] for task in tasuki.json("retry", "--fleet", 1, "--search", "bad2")] == ["bad2"]
    assert len(tasuki.json("cancel", "--fleet", 5)) == 4
    assert (states(1), states(5)) == (["blocked", "done", "ready", "done"], ["cancelled"] * 4)
    for careless in ([], ["--tenant", ""], [1, "--fleet", 1]):
        tasuki.refused("cancel", *careless, status=2)
    assert tasuki.show(other)["status"] == "ready"


def test_on_a_schedule_the_file_is_read_anew_and_each_subject_goes_its_own_way(tasuki, board, clock):
    write(tasuki.folder, {"a.csv": "id,name\n1,a\n2,b\n"})
    options = ["--each", "a.csv", "--workspace", "dir:out/{name}", "--run", "echo about {name}"]
    tasuki("schedule", "add", "s", "@hourly", "Check {id}", *options)
    clock(HOUR + 5)
    first, slow = fire_due_schedules(board)
    tasuki("edit", slow, "--at", "2099-01-01")
    tasuki("wait", first)
    write(tasuki.folder, {"a.csv": "id,name\n3,\n2,b\n1,a\n4,d\n"})
    clock(HOUR)

    again, new, bad = map(tasuki.show, fire_due_schedules(board))

    assert "line 2: name is empty" in bad["question"]["text"]
    assert (again["title"], new["title"]) == ("Check 1", "Check 4")
    assert "about a" in tasuki("context", again["id"]).stdout
    assert "about a" not in tasuki("context", new["id"]).stdout
