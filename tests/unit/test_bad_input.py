"""The parsers accept modest input and quickly refuse what is too large or unclear."""

import pytest
from support.files import write

from tasuki.agent_tools import skills
from tasuki.config import install, profiles, templating, vendor_profiles
from tasuki.domain import formats, sheets
from tasuki.domain.errors import Invalid
from tasuki.domain.limits import Limits

pytestmark = pytest.mark.timeout(120)
DIGITS = "9" * 5000


def test_a_modest_alias_works(tmp_path):
    write(tmp_path, {"p.md": "---\nenv: &both [GPU]\nneeds: *both\n---\n"})
    assert profiles.read(tmp_path / "p.md").needs == ("GPU",)


def test_dots_and_digits_in_strings_and_comments_are_only_text():
    text = "." * 100 + DIGITS
    source = f"# {text}\na = \"\\\"{text}\"\nb = '{text}'\nc = '''\n'{text}''''\nd = \"\"\"\\\n{text}\"\"\"\"\n"
    assert formats.parse_toml(source) == {
        "a": f'"{text}',
        "b": text,
        "c": f"'{text}'",
        "d": f'{text}"',
    }


def test_a_sheet_whose_short_rows_would_be_filled_up_to_a_wide_header():
    header = "title," + ",".join(f"c{number}" for number in range(4000))
    with pytest.raises(Invalid, match="more than 20,000,000 cells"):
        sheets.parse(header + "\na,b" * 6000, ["title"], Limits())
    with pytest.raises(Invalid, match="more than 5,000 columns"):
        sheets.parse(header * 2 + "\na,b", ["title"], Limits())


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
    (tmp_path / "config.toml").write_bytes(
        f'[mcp_servers.tasuki]\r\ncommand = "x"\r\n{rest}'.encode()
    )
    install.remove("codex")
    assert (tmp_path / "config.toml").read_bytes() == rest.encode()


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
        (
            "opencode",
            "description: a: b\npermission:\n  bash:\n    rm *: deny\n    rm *: allow",
            "rm *",
        ),
        (
            "codex",
            'sandbox_mode = "read-only"\nsandbox-mode = "x"\ndeveloper_instructions = ""',
            "sandbox-mode",
        ),
    ],
)
def test_a_key_that_is_given_twice_is_refused_by_name(tmp_path, vendor, text, key):
    path = tmp_path / "agent"
    path.write_text(text if vendor == "codex" else f"---\n{text}\n---\n")
    with pytest.raises(Invalid) as refusal:
        vendor_profiles.read(vendor, path) if vendor else profiles.read(path)
    assert f"gives {key} twice" in str(refusal.value)


def test_examples_in_a_description_may_repeat_but_no_merged_key_hides_a_restriction(tmp_path):
    write(tmp_path, {"a.md": "---\ndescription: Use it\nuser: a\nuser: b\ntools: Read\n---\n"})
    write(tmp_path, {"b.md": "---\nbase: &base {tools: Read}\n<<: *base\n---\n"})
    assert vendor_profiles.read("claude", tmp_path / "a.md")[0].tools == ("read",)
    with pytest.raises(Invalid, match="merges keys"):
        vendor_profiles.read("claude", tmp_path / "b.md")
