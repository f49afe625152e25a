"""People choose the sandbox, open things in it and take that back, through the real commands."""

import socket

import pytest
from support.files import write
from support.requirements import require_program

pytestmark = pytest.mark.sqlite


@pytest.fixture(autouse=True)
def bubblewrap():
    require_program("bwrap")


@pytest.fixture
def data(tasuki):
    """Return a file of the user's, which the sandbox hides."""
    write(tasuki.folder, {"home/datasets/rows.txt": "three rows\n"})
    return tasuki.folder / "home/datasets/rows.txt"


def question_of(tasuki, task):
    return tasuki.json("wait", task, status=1)["question"]


def test_one_answer_opens_a_file_and_a_port_until_the_grants_are_revoked(tasuki, data):
    repo = tasuki.repo()
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        check = f"cat {data}; bash -c ': > /dev/tcp/127.0.0.1/{port}' && cat {data}"
        task = tasuki.add("t", "--repo", ".", "--sandbox", "--run", "true", "--check", check)

        question = question_of(tasuki, task)
        assert question["kind"] == "check_failed"
        assert question["access"] == [
            {"kind": "port", "target": str(port)},
            {"kind": "read", "target": str(data)},
        ]
        [run] = tasuki.show(task)["runs"]
        assert (run["sandbox"], run["refused"]) == ("tasuki", question["access"])
        shown = tasuki("show", task).stdout
        assert "in Tasuki's sandbox" in shown
        assert f"Denied: read {data}" in shown

        tasuki("answer", task, "allow")
        tasuki("wait", task)

    assert str(data) in tasuki("profiles").stdout
    grants = tasuki.json("profiles", "grants")
    assert [grant["repo"] for grant in grants] == [str(repo)] * 2
    tasuki("export", tasuki.folder / "board.jsonl")
    tasuki("--board", "copy", "import", tasuki.folder / "board.jsonl")
    assert tasuki.json("--board", "copy", "profiles", "grants") == grants

    tasuki("profiles", "grants", "--revoke", grants[1]["id"])
    again = tasuki.add("t", "--repo", ".", "--sandbox", "--run", f"cat {data}")
    assert "allow" in question_of(tasuki, again)["choices"]


def test_a_run_asks_for_access_with_block(tasuki, data):
    script = f"""
        test -e {data} && exit
        tasuki block 'May I?' --read '~' && exit 1
        tasuki block 'May I?' --read '~/datasets' --host API.example.invalid
    """
    task = tasuki.add("t", "--sandbox", "--run", script)
    targets = [access["target"] for access in question_of(tasuki, task)["access"]]
    assert targets == ["api.example.invalid", str(data.parent)]
    tasuki("answer", task, "allow-everywhere")
    tasuki("wait", task)


def test_a_request_for_access_says_how_to_refuse_it(tasuki, data):
    script = f"""
        test -e asked && exec test ! -e {data}
        touch asked
        tasuki block 'May I?' --read '~/datasets'
    """
    task = tasuki.add("t", "--sandbox", "--run", script)
    assert "To refuse, give any other answer." in question_of(tasuki, task)["text"]

    tasuki("answer", task, "No, do without it.")

    assert tasuki.json("wait", task)["status"] == "done"
    assert tasuki.json("profiles", "grants") == []


def test_a_repository_widens_the_sandbox_only_with_trust(tasuki, data):
    repo = tasuki.repo(
        {
            ".tasuki/config.toml": '[sandbox]\nread = ["~/datasets"]\n',
            ".tasuki/agents/free.md": "---\nsandbox: false\n---\n",
            ".tasuki/workflows/free.toml": '[steps.a]\nprofile = "planner"\nsandbox = false\n',
        }
    )
    adding = ("add", "t", "--repo", ".", "--sandbox", "--run", f"cat {data}")
    assert "may read ~/datasets" in tasuki(*adding).stderr
    assert question_of(tasuki, 1)["kind"] == "failed"
    assert "step a runs outside the sandbox" in tasuki.refused("run", "free", "t")

    assert "profile free runs outside the sandbox" in tasuki("trust").stdout
    tasuki("answer", 1, "retry")
    tasuki("wait", 1)

    write(repo, {".tasuki/config.toml": '[sandbox]\nmode = "off"\n'})
    assert "your own config.toml" in tasuki.refused(*adding)


def test_the_choice_comes_through_every_kind_of_request(tasuki, gateway):
    write(tasuki.cwd, {"rows.csv": "name\na\n", "tasks.csv": "title,Sandbox\nt,No\n"})
    tasuki.add("t", "--no-sandbox")
    tasuki("add", "{name}", "--each", "rows.csv", "--no-sandbox")
    tasuki("import", "tasks.csv")
    tasuki("schedule", "add", "yearly", "0 0 1 1 *", "--no-sandbox")
    tasuki("schedule", "run", "yearly")
    gateway("POST", "/api/tasks", {"title": "t", "sandbox": False})
    gateway("POST", "/api/tasks", {"title": "t"})
    assert [tasuki.show(task)["sandbox"] for task in range(1, 7)] == [False] * 5 + [None]


def test_a_sandbox_that_cannot_start_is_mentioned_once_and_by_doctor(tasuki):
    def finding():
        [found] = [item for item in tasuki.json("doctor") if item["name"] == "sandbox"]
        return found

    assert finding()["status"] == "ok"
    write(tasuki.bin, {"bwrap": "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n"})
    (tasuki.bin / "bwrap").chmod(0o755)

    assert "sandbox" not in tasuki("add", "t", "--run", "true").stderr
    assert "bwrap: no namespaces" in tasuki("add", "t", "--to", "implementer").stderr
    assert "sandbox" not in tasuki("add", "t", "--to", "implementer").stderr
    assert "bwrap: no namespaces" in finding()["detail"]
    assert finding()["remedy"]

    write(tasuki.home, {"config.toml": '[sandbox]\nmode = "off"\n'})
    assert finding()["detail"].startswith("off")
