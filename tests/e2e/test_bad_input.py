"""Input that is too large, endless or malformed gets a quick refusal that names its cause."""

import json
import os
import sys

import pytest
from support.files import write

from tasuki.agent_tools import skills
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.config import install, profiles, templating, vendor_profiles
from tasuki.domain import fields, formats, sheets, times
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
    caps = "ulimit -t 20; ulimit -v 1000000" if sys.platform == "linux" else "ulimit -t 20"
    tasuki.program = ["sh", "-c", f'{caps}; exec "$@"', "sh", *tasuki.program]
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
        reasons |= {folder / "huge.md": "larger than the 1,048,576 bytes", folder / "pipe.md": "not a regular file"}
    (repo / ".tasuki/agents/zero.md").symlink_to("/dev/zero")
    reasons[repo / ".tasuki/agents/zero.md"] = "not a regular file"

    assert capped.json("add", "t", "--to", "explorer")["assignee"] == "explorer"

    skipped = {item["source"]: json.dumps(item) for item in capped.json("profiles", "--skipped")}
    assert skipped.keys() == set(map(str, reasons))
    assert [path for path, reason in reasons.items() if reason not in skipped[str(path)]] == []


def test_a_modest_alias_works(tmp_path):
    write(tmp_path, {"p.md": "---\nenv: &both [GPU]\nneeds: *both\n---\n"})
    assert profiles.read(tmp_path / "p.md").needs == ("GPU",)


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


def test_dots_and_digits_in_strings_and_comments_are_only_text():
    text = "." * 100 + DIGITS
    source = f"# {text}\na = \"\\\"{text}\"\nb = '{text}'\nc = '''\n'{text}''''\nd = \"\"\"\\\n{text}\"\"\"\"\n"
    assert formats.parse_toml(source) == {"a": f'"{text}', "b": text, "c": f"'{text}'", "d": f'{text}"'}


def test_a_workflow_with_thousands_of_steps(capped):
    steps = "".join(f'[steps.s{number}]\nrun = "true"\n' for number in range(5000))
    write(capped.home, {"workflows/long.toml": steps})
    assert "more than 200 steps" in capped.refused("run", "long", "goal", "--timeout=1s")


@pytest.mark.parametrize(
    "arguments",
    [("import", "huge.csv"), ("import", "huge.jsonl"), ("import", "/dev/zero"), ("add", "{title}", "--each=huge.csv")],
    ids=" ".join,
)
def test_a_line_of_two_gigabytes(capped, arguments):
    make_sparse(capped.folder / "huge.csv", "title\n")
    make_sparse(capped.folder / "huge.jsonl", '{"title": "a"}\n')
    assert "is longer than the 8,388,608 characters allowed" in capped.refused(*arguments)


def test_an_export_may_have_longer_lines_but_no_endless_one(capped):
    make_sparse(capped.folder / "board.jsonl", '\n{"tasuki_format": 1}\n')
    assert "Line 3 is longer than the 60,817,408 characters" in capped.refused("import", "board.jsonl")


@pytest.mark.parametrize(("line", "limit"), [("", "limits.file_lines"), ("a,b" * 100, "limits.file ")])
def test_an_endless_stream(tasuki, line, limit):
    tasuki.limits(file="5MB", file_lines=100_000)
    said = tasuki.shell(f"ulimit -t 20; yes '{line}' | tasuki import - --format csv 2>&1", status=1)
    assert limit in said


def test_an_endless_message_to_the_mcp_server(capped):
    capped.program = ["sh", "-c", 'exec "$@" < /dev/zero', "sh", *capped.program]
    assert "can have at most" in capped.refused("mcp")


def test_a_sheet_whose_short_rows_would_be_filled_up_to_a_wide_header():
    header = "title," + ",".join(f"c{number}" for number in range(4000))
    with pytest.raises(Invalid, match="more than 20,000,000 cells"):
        sheets.parse(header + "\na,b" * 6000, ["title"], Limits())
    with pytest.raises(Invalid, match="more than 5,000 columns"):
        sheets.parse(header * 2 + "\na,b", ["title"], Limits())


def test_a_cell_for_a_word_that_holds_a_long_text(capped):
    marks = "\u0301\u0316" * 200_000  # Unicode takes quadratic time to put these in order
    refusal = capped.refused("import", "-", "--format=csv", stdin=f"title,done,{marks}\na,{marks}\n")
    assert "Line 2: its done is longer than 1,000 characters" in refusal


def test_a_pipe_serves_a_fleet_but_not_a_schedule_or_a_database(capped):
    assert len(capped.json("add", "Check {name}", "--each=/dev/stdin", stdin="name\na\nb\n")) == 2
    os.mkfifo(capped.folder / "pipe")
    assert "not a regular file" in capped.refused("schedule", "add", "s", "@daily", "{name}", "--each=pipe")
    assert "not a regular file" in capped.refused("import", "pipe", "--format=hermes")


def test_a_run_that_delegates_from_an_endless_file(tasuki):
    task = tasuki.add("t", "--run", "ulimit -v 1000000; tasuki delegate --summary s --file /dev/zero; true")
    assert "/dev/zero: it is longer than" in tasuki.json("wait", task)["runs"][0]["report"]


def test_numbers_of_thousands_of_digits(capped):
    assert "at most 1000 characters" in capped.refused("schedule", "add", "s", f"{DIGITS} * * * *", "t")
    assert "not in the range" in capped.refused("dispatch", "--once", "--jobs", "9" * 30, status=2)
    with pytest.raises(Invalid, match="batch is a number that is too long"):
        fields.read(Limits, {"batch": 10**5000})


def test_a_time_at_the_end_of_the_calendar_is_refused_and_one_that_is_stored_is_shown(tasuki, board):
    tasuki.env["TZ"] = "Asia/Tokyo"
    assert "Give a year from 1000 to 8999" in tasuki.refused("add", "t", "--at", "9999-12-31T23:59:59Z")
    task = add_task(board, NewTask("far", start_at=253_402_300_799_000))
    assert "until 9999-12-31 23:59:59 UTC" in tasuki("list").stdout
    assert "until 9999-12-31 23:59:59 UTC" in tasuki("show", task).stdout
    assert times.iso(2**62) == "9999-12-31T23:59:59.999Z"


@pytest.mark.timeout(20)
def test_text_that_makes_a_careless_pattern_backtrack(tmp_path):
    blank = "\n" * 500_000
    write(tmp_path, {"blank.md": f"a{blank}b", "SKILL.md": f"---{blank}b"})
    write(tmp_path, {"spaces.md": f"---\ntools: 'Read{' ' * 60_000}Edit'\n---\n"})
    assert profiles.read(tmp_path / "blank.md").instructions == f"a{blank}b"
    assert vendor_profiles.read("opencode", tmp_path / "blank.md")[0].instructions == f"a{blank}b"
    assert vendor_profiles.read("claude", tmp_path / "spaces.md")[0].tools == ("edit", "read")
    assert skills.instructions(tmp_path) == f"---{blank}b"
    assert templating.names_in("{" + "a" * 500_000 + "\n{ b }{ }") == ["b"]


@pytest.mark.timeout(20)
def test_codexs_settings_with_many_comments_and_windows_line_ends(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    rest = "# a note\r\n" * 60 + "[tui]\r\nx = 1"
    (tmp_path / "config.toml").write_bytes(f'[mcp_servers.tasuki]\r\ncommand = "x"\r\n{rest}'.encode())
    install.remove("codex")
    assert (tmp_path / "config.toml").read_bytes() == f"{rest}\n".encode()


@pytest.mark.parametrize(
    ("vendor", "text", "key"),
    [
        (None, "access: read-only\naccess: edit", "access"),
        (None, "deny: [rm]\ndeny: []", "deny"),
        (None, "deny: [rm]\n'Deny':", "Deny"),
        (None, "daily_budget: 1\ndaily-budget: 100", "daily-budget"),
        ("claude", "model: a\nmodel: b", "model"),
        ("claude", "permissionMode: plan\npermission mode: default", "permission mode"),
        ("claude", "description: a: b\nsandbox_mode: read-only\nsandbox-mode: x", "sandbox-mode"),
        ("opencode", "disable: true\ndisable: false", "disable"),
        ("opencode", "permission:\n  edit: deny\n  edit: allow", "edit"),
        ("opencode", "permission: {edit: deny, Edit: allow}", "Edit"),
        ("opencode", "description: a: b\npermission:\n  bash:\n    rm *: deny\n    rm *: allow", "rm *"),
        ("codex", 'sandbox_mode = "read-only"\nsandbox-mode = "x"\ndeveloper_instructions = ""', "sandbox-mode"),
    ],
)
def test_a_key_that_is_given_twice_is_refused_by_name(tmp_path, vendor, text, key):
    path = tmp_path / "agent"
    path.write_text(text if vendor == "codex" else f"---\n{text}\n---\n")
    with pytest.raises(Invalid) as refusal:
        vendor_profiles.read(vendor, path) if vendor else profiles.read(path)
    assert f"it gives {key} twice" in str(refusal.value)


def test_examples_in_a_description_may_repeat_but_no_merged_key_hides_a_restriction(tmp_path):
    write(tmp_path, {"a.md": "---\ndescription: Use it\nuser: a\nuser: b\ntools: Read\n---\n"})
    write(tmp_path, {"b.md": "---\nbase: &base {tools: Read}\n<<: *base\n---\n"})
    assert vendor_profiles.read("claude", tmp_path / "a.md")[0].tools == ("read",)
    with pytest.raises(Invalid, match="merges keys"):
        vendor_profiles.read("claude", tmp_path / "b.md")
