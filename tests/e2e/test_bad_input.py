"""Input that is too large, endless or malformed gets a quick refusal that names its cause."""

import json
import os
import resource
import sys

import pytest
from support.files import write

from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain import fields, times
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits

pytestmark = [pytest.mark.sqlite, pytest.mark.timeout(120)]

DIGITS = "9" * 5000
ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 10)
)


@pytest.fixture
def capped(tasuki):
    """Every command gets 20 seconds of processor time and, on Linux, 1 GB of memory."""
    tasuki.resource_limits[resource.RLIMIT_CPU] = (20, 20)
    if sys.platform == "linux":
        tasuki.resource_limits[resource.RLIMIT_AS] = (1_024_000_000, 1_024_000_000)
    return tasuki


def make_sparse(path, beginning=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(beginning)
    os.truncate(path, 2 << 30)


def test_unusable_profiles_in_a_repository_are_named_and_stop_nothing_else(capped):
    repo = capped.repo()
    reasons = {}
    for folder in (repo / ".tasuki/agents", repo / ".claude/agents"):
        texts = {
            "aliases": (f"{ALIASES}description: *a9\n", "each use of an alias"),
            "deep": (f"description: {'[' * 2000}\n", "nested too deeply"),
            "long": (f"description: {'x' * 70_000}\n", "front matter is longer"),
        }
        for name, (text, reason) in texts.items():
            write(folder, {f"{name}.md": f"---\n{text}---\n"})
            reasons[folder / f"{name}.md"] = reason
        make_sparse(folder / "huge.md")
        os.mkfifo(folder / "pipe.md")
        reasons |= {
            folder / "huge.md": "larger than the limit of 1,048,576 bytes",
            folder / "pipe.md": "not a regular file",
        }
    (repo / ".tasuki/agents/zero.md").symlink_to("/dev/zero")
    reasons[repo / ".tasuki/agents/zero.md"] = "not a regular file"

    assert capped.json("add", "t", "--to", "explorer")["assignee"] == "explorer"

    skipped = {item["source"]: json.dumps(item) for item in capped.json("profiles", "--skipped")}
    assert skipped.keys() == set(map(str, reasons))
    assert [path for path, reason in reasons.items() if reason not in skipped[str(path)]] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a." * 20_000 + "a = 1", "more than 32 parts"),
        ("[" + '"a" . ' * 20_000 + "a]", "more than 32 parts"),
        (f"env = {DIGITS}", "more than 200 characters"),
        (f"env = 0x{DIGITS}", "more than 200 characters"),
        ("env = " + "[" * 5000, "nested too deeply"),
        ('[worktree]\ncopy = ["**.env"]', "write it like '**/*.env'"),
        ('[worktree]\ncopy = ["**/**/**/x"]', "at most twice"),
        (f'[worktree]\ncopy = ["{"a/" * 5000}"]', "more than 255 bytes"),
    ],
    ids=lambda value: value[:24],
)
def test_a_repositorys_settings(capped, text, said):
    capped.repo({".tasuki/config.toml": text})
    refusal = capped.refused("add", "t", "--repo", ".")
    assert ".tasuki/config.toml: " in refusal
    assert said in refusal


def test_a_workflow_with_thousands_of_steps(capped):
    steps = "".join(f'[steps.s{number}]\nrun = "true"\n' for number in range(5000))
    write(capped.home, {"workflows/long.toml": steps})
    assert "more than 200 steps" in capped.refused("run", "long", "goal", "--timeout=1s")


@pytest.mark.parametrize(
    "arguments",
    [
        ("import", "huge.csv"),
        ("import", "huge.jsonl"),
        ("import", "/dev/zero"),
        ("add", "{title}", "--each=huge.csv"),
    ],
    ids=" ".join,
)
def test_a_line_of_two_gigabytes(capped, arguments):
    make_sparse(capped.folder / "huge.csv", "title\n")
    make_sparse(capped.folder / "huge.jsonl", '{"title": "a"}\n')
    assert "is longer than the limit of 8,388,608 characters" in capped.refused(*arguments)


def test_an_export_may_have_longer_lines_but_no_endless_one(capped):
    make_sparse(capped.folder / "board.jsonl", '\n{"tasuki_format": 1}\n')
    assert "Line 3 is longer than the limit of 60,817,408 characters" in capped.refused(
        "import", "board.jsonl"
    )


@pytest.mark.parametrize(
    ("line", "limit"), [("", "limits.file_lines"), ("a,b" * 100, "limits.file ")]
)
def test_an_endless_stream(tasuki, line, limit):
    tasuki.limits(file="5MB", file_lines=100_000)
    said = tasuki.shell(f"ulimit -t 20; yes '{line}' | tasuki import - --format csv 2>&1", status=1)
    assert limit in said


def test_an_endless_message_to_the_mcp_server(capped):
    capped.program = ["sh", "-c", 'exec "$@" < /dev/zero', "sh", *capped.program]
    assert "can have at most" in capped.refused("mcp")


def test_a_cell_for_a_word_that_holds_a_long_text(capped):
    marks = "\u0301\u0316" * 200_000  # Unicode takes quadratic time to put these in order
    refusal = capped.refused(
        "import", "-", "--format=csv", stdin=f"title,done,{marks}\na,{marks}\n"
    )
    assert "Line 2: The cell in the column done is longer than 1,000 characters" in refusal


def test_a_pipe_serves_a_fleet_but_not_a_schedule_or_a_database(capped):
    assert len(capped.json("add", "Check {name}", "--each=/dev/stdin", stdin="name\na\nb\n")) == 2
    os.mkfifo(capped.folder / "pipe")
    assert "not a regular file" in capped.refused(
        "schedule", "add", "s", "@daily", "{name}", "--each=pipe"
    )
    assert "not a regular file" in capped.refused("import", "pipe", "--format=hermes")


def test_a_run_that_delegates_from_an_endless_file(tasuki):
    task = tasuki.add(
        "t", "--run", "ulimit -v 1000000; tasuki delegate --summary s --file /dev/zero; true"
    )
    assert "/dev/zero: The file is longer than" in tasuki.json("wait", task)["runs"][0]["report"]


def test_numbers_of_thousands_of_digits(capped):
    assert "at most 1000 characters" in capped.refused(
        "schedule", "add", "s", f"{DIGITS} * * * *", "t"
    )
    assert "not in the range" in capped.refused("dispatch", "--once", "--jobs", "9" * 30, status=2)
    with pytest.raises(Invalid, match="batch is a number that is too long"):
        fields.read(Limits, {"batch": 10**5000})


def test_a_time_at_the_end_of_the_calendar_is_refused_and_one_that_is_stored_is_shown(
    tasuki, board
):
    tasuki.env["TZ"] = "Asia/Tokyo"
    assert "Give a year from 1000 to 8999" in tasuki.refused(
        "add", "t", "--at", "9999-12-31T23:59:59Z"
    )
    task = add_task(board, NewTask("far", start_at=253_402_300_799_000))
    assert "until 9999-12-31 23:59:59 UTC" in tasuki("list").stdout
    assert "until 9999-12-31 23:59:59 UTC" in tasuki("show", task).stdout
    assert times.iso(2**62) == "9999-12-31T23:59:59.999Z"
