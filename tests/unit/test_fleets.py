"""`add --each` reads a file as people save it, and keeps each cell as plain text."""

import pytest

from tasuki.config import fleets, templating
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits
from tasuki.domain.task_input import TaskInput, TaskTemplate

CLEAN = 'account,region\nacme,east\n"見本, 商事",west\n'


def tasks(tmp_path, data, title="Check {account} in {region}", **more):
    (path := tmp_path / "accounts.csv").write_bytes(
        data if isinstance(data, bytes) else data.encode()
    )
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
