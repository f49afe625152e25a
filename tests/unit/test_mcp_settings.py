"""Which MCP servers a profile gets, how their settings are read, and where they may run."""

import json
import os

import pytest
from support.files import write

from tasuki.config import mcp_lookup, mcp_sources, profiles, settings, trust, vendor_profiles
from tasuki.config.catalog import Catalog
from tasuki.config.mcp_lookup import ServerLookup
from tasuki.domain.errors import Invalid, Refused, TasukiError
from tasuki.domain.profiles import Profile
from tasuki.mcp_servers import placement
from tasuki.mcp_servers.values import Values
from tasuki.sandbox.commands import UNCONFINED

SECRET = "dummy-secret-of-the-server"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Return the user's home folder. Tasuki's is `tasuki` in it."""
    variables = {"HOME": str(tmp_path / "home"), "PATH": "/usr/bin:/bin", "MINE": SECRET}
    monkeypatch.setattr(os, "environ", variables)
    write(tmp_path, {"home/token": f"{SECRET}\n", "repo/server.py": ""})
    return tmp_path / "home"


def values_of(vendor, written, home):
    definition = mcp_sources.define(vendor, home / "settings", "demo", written)
    assert not definition.problem
    return definition, Values(definition, {}, [])


@pytest.mark.parametrize(
    ("vendor", "written", "expected"),
    [
        (
            "claude",
            {"command": "x", "args": ["${NO:-7}", "$MINE"], "env": {"A": "${MINE}", "B": 1}},
            {"args": ("7", "$MINE"), "env": {"A": SECRET, "B": "1"}},
        ),
        (
            "codex",
            {"command": "x", "args": ["${MINE}"], "env_vars": ["MINE", "NO"]},
            {"args": ("${MINE}",), "env": {"MINE": SECRET}},
        ),
        (
            "codex",
            {"url": "http://x", "bearer_token_env_var": "MINE", "env_http_headers": {"A": "NO"}},
            {"headers": {"Authorization": f"Bearer {SECRET}"}},
        ),
        (
            "gemini",
            {"command": "x", "args": ["$NO", "${MINE}"], "env": {"A": "$MINE"}},
            {"args": ("$NO", SECRET), "env": {"A": SECRET}},
        ),
        (
            "gemini",
            {"httpUrl": "http://x", "headers": {"A": "$MINE"}},
            {"url": "http://x", "headers": {"A": SECRET}},
        ),
        (
            "opencode",
            {"type": "local", "command": ["x", "{env:MINE}"], "environment": {"A": "{file:token}"}},
            {"command": "x", "args": (SECRET,), "env": {"A": SECRET}},
        ),
    ],
)
def test_each_agents_settings_name_variables_in_their_own_way(home, vendor, written, expected):
    _, values = values_of(vendor, written, home)
    assert {key: getattr(values.settings, key) for key in expected} == expected
    assert SECRET in values.secrets


@pytest.mark.parametrize(
    "written",
    [
        {"command": "x", "args": ["--api-key", SECRET]},
        {"command": "x", "args": [f"--token={SECRET}"]},
        {"command": "x", "args": ["--header", f"Authorization: Bearer {SECRET}"]},
        {"command": "x", "args": [f"postgresql://me:{SECRET}@db/x"]},
        {"url": f"http://x/?a=1&api_key={SECRET}"},
        {"url": "http://x", "headers": {"X-Api-Key": SECRET}},
    ],
)
def test_a_secret_that_is_written_out_is_recognised_and_never_shown(home, written):
    definition, values = values_of("claude", written, home)
    assert SECRET in values.secrets
    assert SECRET not in str(mcp_lookup.privileges([definition])[0])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[mcp.a]", "needs either `command`"),
        ('[mcp.a]\ncommand = "x"\nurl = "http://x"', "needs either `command`"),
        ('[mcp.a]\nurl = "x"', "must begin with http"),
        ('[mcp.a]\ncomand = "x"', "Did you mean 'mcp.a.command'"),
        ('[mcp."予定"]\ncommand = "x"', "Use only A-Z"),
        ('[mcp.tasuki]\ncommand = "x"', "board's own tools"),
    ],
)
def test_a_mistake_in_the_settings_is_named(home, text, error):
    write(home, {"config.toml": text})
    with pytest.raises(Invalid, match=error):
        settings.of_user(home)


def test_an_empty_argument_keeps_its_place(home):
    write(home, {"config.toml": '[mcp.a]\ncommand = "x"\nargs = ["--password", "", "--port", 80]'})
    assert settings.of_user(home).mcp["a"].args == ("--password", "", "--port", "80")


@pytest.mark.parametrize(
    ("front", "error"),
    [
        ("mcp: [tasuki]", "board's own tools"),
        ('mcp: ["*"]', "not an entry"),
        ("mcp: a b", "not an entry"),
        ("mcp:\n- a\n- !a/b", "begins with !"),
        ("mcp: [a, !a/b]", "begins with !"),
        ("mcp: [calendar、tracker]", "Use only A-Z"),
    ],
)
def test_a_bad_entry_in_a_profile_is_refused(home, front, error):
    write(home, {"a.md": f"---\n{front}\n---\n"})
    with pytest.raises(Invalid, match=error):
        profiles.read(home / "a.md")


def test_a_name_is_looked_up_in_tasukis_settings_and_then_in_the_runs_own_agent(home, tmp_path):
    def servers(command, *names):
        return {"mcpServers": {name: {"command": command} for name in names}}

    repo = tmp_path / "repo"
    local = {"projects": {str(repo): servers("local", "c"), "/other": servers("other", "a", "b")}}
    files = {
        "tasuki/config.toml": '[mcp.a]\ncommand = "tasuki"',
        ".claude.json": json.dumps(servers("claude", "a", "b", "c") | local),
        ".codex/config.toml": '[mcp_servers.b]\ncommand = "codex"',
        ".gemini/settings.json": "{ broken",
    }
    write(home, files)
    write(repo, {".mcp.json": json.dumps(servers("repo", "b", "d"))})

    def commands(runner, *names):
        lookup = ServerLookup(home / "tasuki", repo, repo)
        found = lookup.for_profile(Profile("p", runner=runner, mcp=names))
        return [definition.settings.command for definition in found]

    assert commands("claude", "a", "b", "c") == ["tasuki", "claude", "local"]
    assert commands("codex", "a", "b", "c") == ["tasuki", "codex", "local"]
    with pytest.raises(Refused, match="needs your trust"):
        commands("claude", "d")
    with pytest.raises(TasukiError, match=r"(?s)Unknown MCP server 'e'.*settings\.json"):
        commands("claude", "e")


def test_a_repositorys_profile_and_its_own_servers_need_trust_after_each_change(home, tmp_path):
    def write_agent(command):
        front = f"name: dba\nmcpServers:\n  - db:\n      command: {command}\n  - missing"
        write(repo, {".claude/agents/dba.md": f"---\n{front}\n---\n"})

    repo = tmp_path / "repo"
    write_agent("db-server")
    assert Catalog(home, repo).profile("dba").mcp == ()

    trust.grant(home, repo, Catalog(home, repo).privileges())
    profile = Catalog(home, repo).profile("dba")
    lookup = ServerLookup(home, repo, repo)
    assert [found.settings.command for found in lookup.for_profile(profile)] == ["db-server"]
    assert [notice.code for notice in lookup.notices] == ["mcp_settings.left_out"]

    write_agent("another")
    with pytest.raises(Refused, match="another"):
        lookup.for_profile(profile)


@pytest.mark.parametrize(
    ("vendor", "front", "mcp"),
    [
        ("claude", "description: x", None),
        ("claude", "tools: Read", ()),
        ("claude", "tools: Read, mcp__db__query, mcp__my_mail", ("db/query", "my_mail")),
        ("claude", "tools: mcp__db__*\ndisallowedTools: mcp__db__drop", ("db", "!db/drop")),
        ("claude", "mcpServers: [db, mail]\ntools: mcp__db__query", ("db/query", "mail")),
        ("claude", "mcpServers: [db]\ndisallowedTools: mcp__*", ("db", "!*/*")),
        ("claude", "disallowedTools: mcp__db__drop", ()),
        ("claude", "tools: mcp__tasuki__add", ()),
        ("gemini", "tools: [mcp_db_run_query]", ("db/run_query",)),
        ("gemini", "mcp_servers:\n  db:\n    command: x", ("db",)),
        ("opencode", "permission:\n  edit: deny", None),
        ("opencode", "tools:\n  db_*: false", ()),
    ],
)
def test_another_tools_agent_file_gets_no_more_servers_than_it_states(home, vendor, front, mcp):
    write(home, {"a.md": f"---\nname: a\n{front}\n---\n"})
    assert vendor_profiles.read(vendor, home / "a.md")[0].mcp == mcp


@pytest.mark.parametrize(
    ("caller", "own", "limited"),
    [
        (None, None, None),
        (None, ("mail",), ()),
        ((), None, ()),
        (("mail",), ("mail/get_*", "db"), ("mail/get_*",)),
        (("mail/get_*",), ("mail",), ("mail/get_*",)),
        (("mail/get_*",), ("mail/*_all",), ()),
        (("mail", "!mail/send"), ("mail",), ("mail", "!mail/send")),
    ],
)
def test_a_subtask_gets_no_tool_that_its_creator_lacks(caller, own, limited):
    assert Profile("own", mcp=own).limited_to(Profile("caller", mcp=caller)).mcp == limited


def launch(tmp_path, written, *, also_open=()):
    """Place one of the user's servers for a run in `repo`, which has no commit."""
    repo = tmp_path / "repo"
    write(repo, {".venv/bin/sh": "", ".venv/bin/own": ""})
    for program in (repo / ".venv/bin").iterdir():
        program.chmod(0o700)
    env = {"PATH": f"{repo}/.venv/bin:.:{tmp_path}/bin:/bin", "UV_CACHE_DIR": f"{repo}/cache"}
    env["HOME"] = os.environ["HOME"]
    site = placement.Site(repo, repo, [repo, *also_open], [], UNCONFINED, {}, env)
    written = json.loads(json.dumps(written).replace("REPO", str(repo)))
    definition, values = values_of("claude", written, tmp_path / "home")
    return placement.launch_of(definition, values, site, tmp_path / "empty")


def test_a_server_outside_finds_nothing_in_the_workspace(tmp_path):
    started = launch(tmp_path, {"command": "sh", "env": {"TOKEN": "${MINE}"}})
    assert (started.argv, started.cwd, started.sandbox) == (["/bin/sh"], tmp_path / "empty", None)
    assert str(tmp_path / "repo") not in str(started.env)


NAMING_THE_PROJECT = [
    {"command": "sh", "args": ["server.py"]},
    {"command": "sh", "args": ["./not-yet-written"]},
    {"command": "REPO/.venv/bin/own"},
    {"command": "sh", "args": ["--directory=REPO"]},
    {"command": "sh", "args": ["-c", "cd 'REPO' && make"]},
    {"command": "sh", "cwd": "REPO"},
    {"command": "sh", "env": {"PYTHONPATH": "REPO"}},
]


@pytest.mark.parametrize("written", NAMING_THE_PROJECT)
def test_a_server_that_names_the_project_runs_in_the_sandbox_unless_it_has_a_secret(
    tmp_path, written
):
    assert launch(tmp_path, written).sandbox
    with pytest.raises(Refused, match="which a run can change"):
        launch(tmp_path, written | {"env": written.get("env", {}) | {"PASSWORD": "short"}})


def test_a_server_that_reaches_a_runs_files_in_another_way_is_refused(tmp_path, home):
    write(tmp_path, {"bin/npx": ""})
    (tmp_path / "bin/npx").chmod(0o700)
    (tmp_path / "bin/linked").symlink_to(tmp_path / "repo/.venv/bin/own")

    with pytest.raises(TasukiError, match="own was not found"):
        launch(tmp_path, {"command": "own"})
    with pytest.raises(Refused, match="bin/linked"):
        launch(tmp_path, {"command": "linked"})
    with pytest.raises(Refused, match=r"\.npm"):
        launch(tmp_path, {"command": "npx"}, also_open=[home / ".npm"])
