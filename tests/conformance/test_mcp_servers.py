"""Each real agent uses a real third-party MCP server: the protocol's reference server from npm."""

import json
import os

import pytest
from support.files import write
from support.machine import AGENTS
from support.paths import TOOLS
from support.requirements import require_program
from support.scripted_model import Move, board, shell

pytestmark = pytest.mark.sqlite

SECRET = "dummy-secret-of-the-server"
# The profile's agent finds the server in the settings of another one.
SETTINGS_OF_ANOTHER_AGENT = {
    "claude": (
        ".gemini/settings.json",
        {"mcpServers": {"demo": {"command": "mcp-server-everything", "env": {"KEY": "$DEMO"}}}},
    ),
    "codex": (
        ".config/opencode/opencode.json",
        {
            "mcp": {
                "demo": {"command": ["mcp-server-everything"], "environment": {"KEY": "{env:DEMO}"}}
            }
        },
    ),
    "gemini": (
        ".claude.json",
        {"mcpServers": {"demo": {"command": "mcp-server-everything", "env": {"KEY": "${DEMO}"}}}},
    ),
}


@pytest.fixture(params=AGENTS)
def agent(request, tasuki, model):
    model.serve(request.param)
    tasuki.add_to_path(require_program("node", f"{TOOLS}/node/bin:{os.environ['PATH']}"))
    tasuki.add_to_path(require_program("mcp-server-everything", TOOLS / "mcp/node_modules/.bin"))
    tasuki.env["DEMO"] = SECRET
    if request.param in SETTINGS_OF_ANOTHER_AGENT:
        name, settings = SETTINGS_OF_ANOTHER_AGENT[request.param]
        write(tasuki.folder / "home", {name: json.dumps(settings)})
    else:
        server = '[mcp.demo]\ncommand = "mcp-server-everything"\nenv = { KEY = "${DEMO}" }\n'
        write(tasuki.home, {"config.toml": server})
    return request.param


def tools_of_server(asked):
    """Return the agent's names for the server's tools, by the server's own names."""
    names = [name for name in asked.tools if "demo_" in name]
    return {name.partition("demo_")[2].strip("_").replace("_", "-"): name for name in names}


def calling(tool, **arguments):
    return lambda asked: Move(tools_of_server(asked).get(tool), arguments)


def test_a_profile_gets_the_tools_that_it_names_and_another_gets_none(tasuki, model, agent):
    tasuki.profile("user", runner=agent, mcp='[demo/get-sum, demo/get-env, "demo/*-image"]')
    tasuki.profile("other", runner=agent)
    model.script(
        "user",
        calling("get-sum", a=40, b=2),
        calling("get-env"),
        calling("get-tiny-image"),
        shell("env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '; echo looked"),
        board("complete", summary="Used it."),
    )
    model.script("other", board("complete", summary="Had none."))
    tasks = [tasuki.add("t", "--to", profile) for profile in ("user", "other")]

    for task in tasks:
        [run] = tasuki.json("wait", task)["runs"]
        assert (run["outcome"], run["denied"]) == ("completed", [])

    first, *_, last = model.asked["user"]
    assert set(tools_of_server(first)) == {"get-sum", "get-env", "get-tiny-image"}
    assert "The sum of 40 and 2 is 42." in last.text
    assert "[secret]" in last.text, "the server has its secret, and shows it"
    assert "looked" in last.text
    assert SECRET not in json.dumps(last.body) + tasuki("logs", tasks[0]).stdout
    assert not tools_of_server(model.asked["other"][0])
    assert not tasuki.processes_named("node")
