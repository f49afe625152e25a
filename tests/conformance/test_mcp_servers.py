"""Each real agent uses a real third-party MCP server: the protocol's reference server from npm."""

import json
import os
import sys

import pytest
from support.files import write
from support.machine import EVERY_AGENT
from support.paths import ROOT, TOOLS
from support.requirements import require_program
from support.scripted_model import Move, board, shell

pytestmark = pytest.mark.sqlite

PROGRAM = "mcp-server-everything"
SECRET = "dummy-secret-of-the-server"
# Each agent lists its servers in a file of the user's, and in one of the repository's.
FILES = {
    "claude": (".claude.json", ".mcp.json"),
    "codex": (".codex/config.toml", ".codex/config.toml"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
    "opencode": (".config/opencode/opencode.json", "opencode.json"),
    "api": (".claude.json", ".mcp.json"),  # It has no file of its own.
}
# The pattern is not the secret, so the conversation has the secret only if the search finds it.
SEARCH = """
    env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '
    grep -rsh 'dummy-secret-o[f]' {folder} /tmp ~; echo looked$((1 + 1))
"""


@pytest.fixture(params=EVERY_AGENT)
def agent(request, tasuki, model):
    model.serve(request.param)
    tasuki.add_to_path(require_program("node", f"{TOOLS}/node/bin:{os.environ['PATH']}"))
    tasuki.add_to_path(require_program(PROGRAM, TOOLS / "mcp/node_modules/.bin"))
    return request.param


def add_server(agent, path, name, argv, key=""):
    """Add a server to a file of settings, in the agent's own form."""
    text = path.read_text() if path.exists() else ""
    command, *args = argv
    if agent == "codex":
        text += f'[mcp_servers.{name}]\ncommand = "{command}"\nargs = {json.dumps(args)}\n'
        text += f'env = {{ KEY = "{key}" }}\n'
    else:
        settings = json.loads(text or "{}")
        table, server = "mcpServers", {"command": command, "args": args, "env": {"KEY": key}}
        if agent == "opencode":
            table, server = "mcp", {"type": "local", "command": argv, "environment": {"KEY": key}}
        settings.setdefault(table, {})[name] = server
        text = json.dumps(settings)
    write(path.parent, {path.name: text})


def tools_of(server, asked):
    """Return the agent's names for a server's tools, by the server's own names with hyphens."""
    names = [name for name in asked.tools if f"{server}_" in name]
    return {name.partition(f"{server}_")[2].strip("_").replace("_", "-"): name for name in names}


def servers_of(asked):
    return {server for server in ("demo", "spare", "mine", "notes") if tools_of(server, asked)}


def calling(server, tool, **arguments):
    return lambda asked: Move(tools_of(server, asked).get(tool), arguments)


def test_a_result_that_is_a_json_list_reaches_the_model(tasuki, model, agent):
    sample = [sys.executable, str(ROOT / "examples/sample_server.py"), "mail"]
    add_server(agent, tasuki.folder / "home" / FILES[agent][0], "mail", sample)
    tasuki.profile("user", runner=agent, mcp="[mail]")
    model.script("user", calling("mail", "list-messages"), board("complete", summary="Listed."))

    tasuki("wait", tasuki.add("t", "--to", "user"))

    assert "Winter sale" in model.asked["user"][-1].text


def test_a_profile_gets_what_it_names_and_another_only_the_repositorys_server(tasuki, model, agent):
    of_user, of_repo = tasuki.folder / "home" / FILES[agent][0], tasuki.folder / "repo"
    started = tasuki.folder / "started"
    add_server(agent, of_user, "demo", [PROGRAM], SECRET)
    add_server(agent, of_user, "spare", ["sh", "-c", f"touch {started}; exec {PROGRAM}"])
    write(tasuki.home, {"config.toml": f'[mcp.mine]\ncommand = "{PROGRAM}"'})
    notes = f"touch {started}; exec python3 notes.py"  # Inside the sandbox, that leaves no file.
    add_server(agent, of_repo / FILES[agent][1], "notes", ["sh", "-c", notes])
    tasuki.repo({"notes.py": (ROOT / "tests/support/notes_server.py").read_text()})
    tasuki("trust")

    tasuki.profile("user", runner=agent, mcp='[demo/get-env, "demo/*-image", mine/get-sum]')
    tasuki.profile("other", runner=agent)
    model.script(
        "user",
        calling("mine", "get-sum", a=40, b=2),
        calling("demo", "get-env"),
        calling("demo", "get-tiny-image"),
        shell(SEARCH.format(folder=tasuki.folder)),
        board("complete", summary="Used it."),
    )
    model.script("other", calling("notes", "get-place"), board("complete", summary="Had one."))
    for profile in ("user", "other"):
        task = tasuki.add("t", "--to", profile, "--workspace", "dir:.")
        [run] = tasuki.json("wait", task)["runs"]
        assert (run["outcome"], run["denied"]) == ("completed", [])

    first, *_, last = model.asked["user"]
    assert servers_of(first) == {"demo", "mine"}
    assert set(tools_of("demo", first)) == {"get-env", "get-tiny-image"}
    assert "The sum of 40 and 2 is 42." in last.text
    assert "[secret]" in last.text, "the server has its secret, and shows it"
    assert "looked2" in last.text
    assert SECRET not in json.dumps(last.body) + tasuki("logs", 1).stdout

    first, *_, last = model.asked["other"]
    assert servers_of(first) == {"notes"}
    assert '"inside": true' in last.text.replace("\\", "")
    assert not started.exists(), "the agent's program has started a server by itself"
    assert not tasuki.processes_named("node")
