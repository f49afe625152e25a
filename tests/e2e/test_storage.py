"""The database on disk: its formats, its backups, and what happens when it is hurt."""

import resource
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.files import write
from support.paths import BIN
from support.waiting import is_alive, wait_for_pid, wait_until

from tasuki.board import Board
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome
from tasuki.host.folders import BoardFolder
from tasuki.store import schema
from tasuki.store.database import Mode
from tasuki.store.sqlite import Sqlite

pytestmark = pytest.mark.sqlite
FORMATS = Path(__file__).parents[1] / "formats"


def file_of(tasuki, name="default"):
    return BoardFolder(tasuki.home, name).database


def test_a_board_in_the_first_format_opens_whole_and_goes_on(tasuki):
    file_of(tasuki).parent.mkdir(parents=True)
    with closing(Sqlite(file_of(tasuki), create=True)) as db:
        db.rows("PRAGMA foreign_keys=OFF;" + (FORMATS / "1.sql").read_text("utf-8"))

    done = tasuki.show(1)
    assert (done["title"], done["body"], done["tenant"], done["key"]) == (
        "調査する",
        "本文",
        "acme",
        "survey",
    )
    assert [(run["summary"], run["metadata"], run["report"]) for run in done["runs"]] == [
        ("Found 3.", {"n": 3}, "# Report")
    ]
    assert done["comments"][0]["body"] == "A comment."
    assert tasuki("show", 1, "--attachment", "data.txt").stdout == "attached\n"
    assert "working" in tasuki("logs", 1).stdout
    assert "Write the plan" in tasuki("context", 3).stdout
    assert [(task["id"], task["question"]["kind"]) for task in tasuki.json("inbox")] == [
        (2, "input"),
        (4, "paused"),
    ]

    tasuki("answer", 2, "left")
    tasuki("start", 4, "second")
    assert "Found 3." in tasuki.json("wait", 2)["runs"][-1]["report"]


def test_migrations_bring_an_older_board_forward_or_leave_it_as_it_was(tasuki, monkeypatch):
    tasuki.add("kept")
    folder = BoardFolder(tasuki.home, "default")
    write(
        tasuki.folder,
        {
            "good.sql": "CREATE TABLE later (id {identity});",
            "bad.sql": "DELETE FROM events; nonsense;",
        },
    )
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, tasuki.folder / "bad.sql"])
    with pytest.raises(Exception, match="nonsense"):
        Board(folder)
    assert len(tasuki.json("events")) == 2

    schema.MIGRATIONS[-1] = tasuki.folder / "good.sql"
    with Board(folder) as board:
        assert board.task(1).title == "kept"
        assert board._db.has_table("later")
    assert "newer Tasuki" in tasuki.refused("add", "more")


@pytest.mark.parametrize("harm", ["emptied", "overwritten", "halved", "deleted"])
def test_a_damaged_board_is_a_clear_stop_and_never_a_new_one(tasuki, harm):
    tasuki.add("precious")
    path = file_of(tasuki)
    whole = path.read_bytes()
    left = {
        "emptied": b"",
        "overwritten": b"x" * len(whole),
        "halved": whole[: len(whole) // 2],
        "deleted": None,
    }[harm]
    path.unlink() if left is None else path.write_bytes(left)

    for command in (["list"], ["add", "more"], ["dispatch", "--once"]):
        assert "estore" in tasuki.refused(*command)
    assert "✗ database" in tasuki("doctor", status=1).stdout
    assert (path.read_bytes() if path.exists() else None) == left


def test_a_write_that_the_disk_refuses_is_a_clear_stop(tasuki):
    tasuki.add("kept")
    done = subprocess.run(
        [BIN / "tasuki", "add", "big", "--body-file", "-"],
        input="x" * 900_000,
        env=tasuki.env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "free space" in done.stderr
    assert [task["title"] for task in tasuki.json("list")] == ["kept"]


@pytest.mark.skipif(sys.platform != "linux", reason="changes another process's limits")
def test_a_worker_holds_on_to_its_result_until_the_disk_has_room(tasuki):
    gate = tasuki.folder / "gate"
    task = tasuki.add(
        "t", "--run", f"echo $$ > {gate}; while [ -e {gate} ]; do sleep 0.05; done; echo paid for"
    )
    tasuki("dispatch", "--once")
    agent, worker = wait_for_pid(gate), tasuki.worker_pid(task)
    unlimited = resource.prlimit(worker, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    gate.unlink()
    wait_until(lambda: not is_alive(agent))
    tasuki("wait", task, "--timeout", "1s", status=124)

    resource.prlimit(worker, resource.RLIMIT_FSIZE, unlimited)

    assert [run["summary"] for run in tasuki.json("wait", task)["runs"]] == ["paid for"]


@pytest.mark.smoke
def test_a_backup_of_a_live_board_is_a_board(tasuki, board):
    for number in range(20):
        add_task(board, NewTask(f"only in the write-ahead log {number}"))
    with board.transaction(Mode.WRITE):
        tasuki("backup", "copy.db")

    assert "exists" in tasuki.refused("backup", "copy.db")
    assert "outside" in tasuki.refused("backup", file_of(tasuki), "--force")
    assert (tasuki.folder / "copy.db").stat().st_mode & 0o077 == 0
    file_of(tasuki, "restored").parent.mkdir()
    shutil.copy(tasuki.folder / "copy.db", file_of(tasuki, "restored"))
    assert tasuki.json("events", "--board", "restored") == tasuki.json("events")
    tasuki(
        "wait",
        tasuki.json("add", "t", "--run", "true", "--board", "restored")["id"],
        "--board",
        "restored",
    )


def test_only_its_owner_can_read_the_home(tasuki):
    write(tasuki.home, {"config.toml": ""})
    tasuki.home.chmod(0o755)
    tasuki.add("t")
    assert tasuki.home.stat().st_mode & 0o777 == 0o700


def test_doctor_names_what_is_stuck_with_its_remedy(tasuki):
    tasuki("wait", tasuki.add("broken", "--run", "false"), status=1)
    tasuki.add("nobody's")
    write(tasuki.home, {"agents/bad.md": "---\nnonsense: 1\n---\n"})

    found = tasuki.json("doctor", env={"ANTHROPIC_API_KEY": "dummy-key-for-tests"})

    assert found[0]["detail"].endswith("login: ANTHROPIC_API_KEY")
    remedies = [finding["remedy"] for finding in found if finding["status"] != "ok"]
    assert all(remedies)
    assert {
        "tasuki answer 1 retry|manual|cancel",
        "tasuki assign ID PROFILE",
        "Correct the file.",
    } <= set(remedies)


@pytest.mark.smoke
def test_stats_add_up_spend_outcomes_and_durations(tasuki, board, clock):
    for seconds, outcome, usage in [
        (10, Outcome.COMPLETED, Usage(100, 1.25)),
        (30, Outcome.FAILED, Usage(50, 0.5, True)),
    ]:
        run = claim_task(board, "writer", add_task(board, NewTask("t")))
        record_progress(board, run.id, Progress(usage=Usage(10, 0.1, True)))
        record_progress(board, run.id, Progress(usage=usage))
        clock(seconds)
        finish_run(board, run.id, Ending(outcome))

    [writer] = tasuki.json("stats")["profiles"]
    assert (
        writer["tokens"],
        writer["cost_usd"],
        writer["mean_seconds"],
        writer["longest_seconds"],
    ) == (
        150,
        1.75,
        20,
        30,
    )
    assert writer["outcomes"] == {"completed": 1, "failed": 1}
    assert "~$1.75" in tasuki("stats").stdout


def test_a_restored_backup_leaves_the_original_board_alone(tasuki):
    tasuki.repo()
    gate = tasuki.folder / "gate"
    script = f"echo $TASUKI_BOARD > file; [ -e {gate} ] && exit; echo $$ > {gate}; sleep 600"
    tasuki.add("t", "--repo", ".", "--run", script)
    tasuki("dispatch", "--once")
    agent = wait_for_pid(gate)
    tasuki("backup", tasuki.folder / "copy.db")
    file_of(tasuki, "restored").parent.mkdir()
    shutil.copy(tasuki.folder / "copy.db", file_of(tasuki, "restored"))

    tasuki("wait", 1, "--board", "restored")

    assert is_alive(agent)
    assert len(tasuki.git("for-each-ref", "refs/tasuki/").splitlines()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="changes another process's limits")
def test_a_worker_that_cannot_renew_its_lease_kills_its_agent(tasuki):
    tasuki.limits(lease="1s")
    task = tasuki.add("t", "--run", f"echo $$ > {tasuki.folder}/pid; sleep 600")
    tasuki("dispatch", "--once")
    agent, worker = wait_for_pid(tasuki.folder / "pid"), tasuki.worker_pid(task)

    unlimited = resource.prlimit(worker, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    wait_until(lambda: not is_alive(agent))
    resource.prlimit(worker, resource.RLIMIT_FSIZE, unlimited)

    assert "could not renew the lease" in wait_until(lambda: tasuki.show(task)["runs"][0]["error"])
