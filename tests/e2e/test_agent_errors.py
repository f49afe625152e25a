"""What a person sees of an agent's errors, with runners whose turns end as the test says."""

import json

import pytest
from support.files import python_importing_from, write
from support.gateway import Gateway
from support.paths import ROOT

from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome
from tasuki.runners.failures import Vendor

pytestmark = pytest.mark.sqlite

VENDOR = Vendor("The agent", Message("agent_errors.log_in"))

# It says nothing in its first turn, is refused when it is reminded, and finishes when it is told
# what it has said.
FORGETFUL_RUNNER = """
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.runners.failures import Vendor

PROGRAM, INSTALL, VARIABLES, LOADS = "sh", "Install a shell.", (), ()


def login(env):
    return "none"


def run(turn, observer):
    if turn.conversation:
        return Vendor("Forgetful", Message("agent_errors.log_in")).conversation_refused("too long")
    if "agent: The first half is written." in turn.prompt.read_text():
        observer.conversation("second")
        return Ending(Outcome.COMPLETED, (turn.workspace / "half.txt").read_text())

    observer.conversation("first")
    (turn.workspace / "half.txt").write_text("one half")
    observer.entry(Speaker.AGENT, "The first half is written.")
    return Ending(Outcome.UNREPORTED)
"""


def end_next_run(board, ending, usage=None):
    run = claim_next(board, new_token(), 1)
    record_progress(board, run.id, Progress(usage=usage))
    finish_run(board, run.id, ending)


def test_a_conversation_that_is_refused_at_the_reminder_is_replaced(tasuki):
    files = {
        "plugin/forgetful.py": FORGETFUL_RUNNER,
        "plugin/forgetful-1.dist-info/METADATA": "Name: forgetful\nVersion: 1\n",
        "plugin/forgetful-1.dist-info/entry_points.txt": "[tasuki.runners]\nforgetful = forgetful",
    }
    write(tasuki.folder, files)
    folders = f"{tasuki.folder / 'plugin'}\n{ROOT / 'src'}"
    tasuki.program = [python_importing_from(folders, tasuki.folder / "venv"), "-m", "tasuki"]
    tasuki.profile("coder", runner="forgetful")

    refused, new = tasuki.json("wait", tasuki.add("t", "--to", "coder", "--attempts", 1))["runs"]

    assert (refused["outcome"], refused["conversation"]) == ("failed", "first")
    assert "too long" in refused["error"]
    assert (new["summary"], new["conversation"]) == ("one half", "second")


def test_doctor_and_the_page_say_what_is_paused_and_why(tasuki, board):
    tasuki.profile("coder", runner="claude", model="opus", fallback="[codex]")
    task = tasuki.add("t", "--to", "coder")
    end_next_run(board, VENDOR.rate_limited("limit", board.now() + 10**7, only_this_model=True))
    end_next_run(board, VENDOR.no_login("invalid key"))

    findings = json.loads(tasuki("doctor", "--json").stdout)
    gateway = Gateway(tasuki)
    english = gateway("GET", f"/tasks/{task}").data.decode()
    japanese = gateway("GET", f"/tasks/{task}", Accept_Language="ja").data.decode()

    paused = [found["detail"].partition(",")[0] for found in findings if found["name"] == "paused"]
    assert paused == ["codex has no valid login", "claude with the model opus is out of quota"]
    assert "for the quota of claude with the model opus" in english
    assert "codex has no valid login" in english
    assert "codex にログインできません" in japanese


def test_a_cost_of_zero_is_shown_and_an_unknown_one_is_not(tasuki, board):
    tasuki.profile("free", runner="claude")
    tasuki.profile("silent", runner="claude")
    free, silent = tasuki.add("t", "--to", "free"), tasuki.add("t", "--to", "silent")
    end_next_run(board, Ending(Outcome.COMPLETED, "Done."), Usage(10, 0))
    end_next_run(board, Ending(Outcome.COMPLETED, "Done."))

    rows = {row.partition(" ")[0]: row for row in tasuki("stats").stdout.splitlines()}
    gateway = Gateway(tasuki)

    assert "$0.00" in rows["free"]
    assert "$" not in rows["silent"]
    assert "$0.00" in tasuki("show", free).stdout
    assert "$" not in tasuki("show", silent).stdout
    assert gateway("GET", "/").data.decode().count('<span class="cost">$0.00') == 1
    assert gateway("GET", "/stats").data.decode().count("<td>$0.00") == 1
