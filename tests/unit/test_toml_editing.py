"""`tasuki install` changes its own table in Codex's settings, and no other byte."""

import tomllib

import pytest

from tasuki import runners
from tasuki.config import install
from tasuki.config.toml_editing import with_table
from tasuki.domain.errors import Invalid
from tasuki.host.folders import BoardFolder

ENTRY = {
    "command": "/bin/python",
    "args": ["-m", "tasuki"],
    "env": {"HOME": 'C:\\日本 "語"'},
    "env_vars": ["A"],
}

SETTINGS = {
    "empty": "",
    "only a comment": "# mine\n",
    "tables": "# top\nmodel = \"x\"  # best\n\n[mcp_servers.a]\ncommand = 'a'\n\n# about tui\n[tui]\nx   = 0x1F\n",
    "empty lines at the end": "[tui]\nx = 1\n\n\n",
    "a comment at the end": "[mcp_servers.a]\nx = 1\n# last\n",
    "a header for all servers": '[mcp_servers]  # all\na = { command = "a" }\nb.command = "b"\n',
    "an empty header": "[mcp_servers]\n",
    "dotted keys": 'mcp_servers.a.command = "a"\nmodel = "x"\nmcp_servers . a . args = []\n',
    "an inline table": "mcp_servers = {a = {command = 'x'}}  # mine\n[tui]\n",
    "a padded inline table": "mcp_servers = { a.command = 'x' ,b = {} }\n",
    "an empty inline table": "mcp_servers = {}\n",
    "tables out of order": "[mcp_servers.a]\n[projects.x]\n[tui]\n[mcp_servers.b]\n[projects.y]\n[mcp_servers.a.env]\n",
    "arrays of tables out of order": "[[skills.config]]\na = 1\n[tui]\n[[skills.config]]\na = 2\n",
    "top-level arrays out of order": "[[hooks]]\na = 1\n[tui]\n[[hooks]]\na = 2\n",
    "nested arrays out of order": "[[hooks.A]]\n[[hooks.B]]\n[[hooks.A]]\n[[hooks.A.hooks]]\n",
    "a list of lists": "a = [\n[[1]],\n]\n",
    "a header inside a string": 'note = """\n\n[mcp_servers.tasuki]\ncommand = "no"\n"""\n',
    "odd values": "a = nan\nb = 1979-05-27T07:32:00Z\nc = [\n  1,  # one\n]\n",
    "mixed line ends": "a = 1\r\nb = 2\n",
    "a byte order mark": "\ufeffa = 1\n",
}
SAVED_AS = {
    "as it is": lambda text: text,
    "with CRLF": lambda text: text.replace("\r", "").replace("\n", "\r\n"),
    "without a final newline": lambda text: text.rstrip(),
    "with CRLF but no final one": lambda text: (
        text.replace("\r", "").replace("\n", "\r\n").rstrip()
    ),
}


def edited(text, entry):
    return with_table(text, "mcp_servers", "tasuki", entry)


def entry_in(text):
    return tomllib.loads(text.removeprefix("\ufeff"))["mcp_servers"]["tasuki"]


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", SETTINGS)
def test_adding_changing_and_removing_the_entry_gives_back_the_same_text(name, saved):
    original = SAVED_AS[saved](SETTINGS[name])
    added = edited(original, ENTRY)
    assert entry_in(added) == ENTRY

    moved = ENTRY | {
        "command": "/moved",
        "env": ENTRY["env"] | {"B": "b"},
        "env_vars": ["A", "B"],
        "new": 1,
    }
    changed = edited(added, moved)
    assert entry_in(changed) == moved

    assert edited(added, None) == original
    assert edited(changed, None) == original


def test_new_lines_end_as_the_others_do():
    added = edited("a = 1\r\n", ENTRY)
    assert added.startswith("a = 1\r\n\r\n[mcp_servers.tasuki]\r\n")
    assert added.count("\n") == added.count("\r\n")


def test_a_change_keeps_the_comments_in_and_below_the_entry():
    text = (
        "[mcp_servers.tasuki]  # the board\n# which Python\ncommand = 'old'  # moved\n"
        "env_vars = [\n    'A',  # mine\n]\n\n# about tui\n[tui]\n"
    )
    assert edited(text, {"command": "new", "env_vars": ["A", "B"], "env": {"C": "c"}}) == (
        '[mcp_servers.tasuki]  # the board\n# which Python\ncommand = "new"  # moved\n'
        'env_vars = [\n    \'A\',  # mine\n    "B",\n]\nenv = {C = "c"}\n\n# about tui\n[tui]\n'
    )


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (
            "a = 1\n\n[mcp_servers.tasuki]\nx = 1\n\n# about tui\n[tui]\n",
            "a = 1\n\n# about tui\n[tui]\n",
        ),
        (
            "[mcp_servers.'tasuki']\nx = 1\n# t\n[tui]\n[mcp_servers.tasuki.env]\nA = 'a'\n# end\n",
            "# t\n[tui]\n# end\n",
        ),
        (
            "mcp_servers.tasuki.x = 1\n# mine\na = 1\nmcp_servers.tasuki.env.A = 'a'\n",
            "# mine\na = 1\n",
        ),
        ("[mcp_servers]\ntasuki = { x = 1 }\n# mine\nb = {}\n", "[mcp_servers]\n# mine\nb = {}\n"),
        ("[mcp_servers]\ntasuki.x = 1\nb.x = 1\ntasuki.env.A = 'a'\n", "[mcp_servers]\nb.x = 1\n"),
        ("mcp_servers = { tasuki = { x = 1 }, b = {} }\n", "mcp_servers = { b = {} }\n"),
        (
            "mcp_servers = { a = {}, tasuki.x = 1, b = {}, tasuki.y = 2 }\n",
            "mcp_servers = { a = {}, b = {} }\n",
        ),
    ],
)
def test_an_entry_in_any_form_can_be_changed_and_removed(text, rest):
    old = entry_in(text)
    entry = old | ENTRY | {"env": old.get("env", {}) | ENTRY["env"]}
    changed = edited(text, entry)
    assert entry_in(changed) == entry
    assert edited(text, None) == rest
    assert edited(changed, None) == rest


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """The path of Codex's settings, on a machine that seems to have Codex."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setattr(runners, "locate", lambda *_: "codex")
    return tmp_path / "config.toml"


def test_install_and_undo_leave_the_file_as_it_was(settings, tmp_path):
    original = "\ufeff# 私の設定\r\nmcp_servers = { a = { command = 'x' } }".encode()
    settings.write_bytes(original)
    install.add("codex", BoardFolder(tmp_path / "home", "default"))
    assert entry_in(settings.read_text())["args"][-1] == "mcp"

    install.remove("codex")
    assert settings.read_bytes() == original


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a" + ".a" * 5000 + " = 1", "formats.too_many_key_parts"),
        ("a = " + "9" * 5000, "formats.word_too_long"),
        ("a = " + "[" * 5000 + "]" * 5000, "formats.nested_too_deeply"),
        ("mcp_servers = 1", "install.servers_unreadable"),
    ],
    ids=["long key", "long number", "deep list", "no table"],
)
def test_settings_that_cannot_be_parsed_safely_are_left_alone(settings, tmp_path, text, reason):
    settings.write_text(text)
    with pytest.raises(Invalid) as refusal:
        install.add("codex", BoardFolder(tmp_path / "home", "default"))
    assert refusal.value.message.params["error"].code == reason
    assert settings.read_text() == text


@pytest.mark.timeout(60)
def test_a_large_file_is_edited_without_giving_all_of_it_to_tomlkit():
    original = "".join(f"a.b.key{number} = 1\n" for number in range(6000))
    assert edited(edited(original, ENTRY), None) == original
    assert edited(f"mcp_servers = {{}}\n{original}", ENTRY) is None
