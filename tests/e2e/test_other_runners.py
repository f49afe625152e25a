"""Runners that are not built in: any ACP agent, and a plug-in from another package."""

import sys

import pytest
from support.files import python_importing_from, write
from support.paths import ROOT

from tasuki.sandbox import read_only


@pytest.fixture
def other_agent(tasuki):
    return {"runner": "acp", "command": f"{sys.executable} {ROOT}/tests/support/acp_agent.py"}


def test_any_acp_agent_runs_by_its_command(tasuki, other_agent):
    tasuki.profile("other", **other_agent)
    task = tasuki.add("t", "--to", "other")
    assert (
        tasuki.json("wait", task, status=1)["question"]["text"] == "other wants to run: make deploy"
    )
    tasuki("answer", task, "deny")

    [run] = tasuki.json("wait", task)["runs"]

    assert (run["summary"], run["denied"]) == ("wrote; asked: no", ["run: make deploy"])
    assert (run["cost_usd"], run["cost_estimated"]) == (0.25, False)


@pytest.mark.skipif(not read_only.is_possible(), reason="this kernel has no Landlock")
def test_an_acp_agent_that_never_asks_is_held_to_read_only_all_the_same(tasuki, other_agent):
    tasuki.profile("other", access="read-only", **other_agent)
    write(tasuki.folder, {"work/kept.txt": "kept"})
    [run] = tasuki.json("wait", tasuki.add("t", "--to", "other", "--workspace", "dir:work"))["runs"]
    assert run["summary"] == "could not write; asked: no"
    assert [(path.name, path.read_text()) for path in (tasuki.folder / "work").iterdir()] == [
        ("kept.txt", "kept")
    ]


def test_an_acp_command_that_is_missing_says_so(tasuki):
    tasuki.profile("other", runner="acp", command="no-such-agent --acp")
    assert (
        "no-such-agent: not found"
        in tasuki.json("wait", tasuki.add("t", "--to", "other"), status=1)["question"]["text"]
    )


def test_another_package_adds_a_runner_by_entry_point(tasuki):
    example = (
        (ROOT / "docs/agents.md").read_text("utf-8").partition("```python\n")[2].partition("```")[0]
    )
    files = {
        "plugin/shouting.py": example,
        "plugin/broken.py": "raise ImportError('half installed')",
        "plugin/shouting-1.dist-info/METADATA": "Name: shouting\nVersion: 1\n",
        "plugin/shouting-1.dist-info/entry_points.txt": "[tasuki.runners]\nshout = shouting\nbroken = broken\n",
    }
    write(tasuki.folder, files)
    python = python_importing_from(
        f"{tasuki.folder / 'plugin'}\n{ROOT / 'src'}", tasuki.folder / "venv"
    )
    tasuki.program = [python, "-m", "tasuki"]
    tasuki.profile("loud", runner="shout")

    assert (
        "# TASK #1: HELLO"
        in tasuki.json("wait", tasuki.add("hello", "--to", "loud"))["runs"][0]["report"]
    )
    assert "half installed" in tasuki("doctor").stdout
