"""Several hosts on one PostgreSQL, each with its own home and network."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.files import write
from support.gateway import Gateway
from support.hosts import Host
from support.http_server import Endpoint
from support.machine import Machine
from support.network import loopback_only
from support.postgres import PASSWORD, Postgres
from support.requirements import skip_or_fail
from support.waiting import is_alive, wait_for_pid, wait_until
from support.worktree_tasks import CHECKS

from tasuki.board import Board
from tasuki.board.comments import add_comment
from tasuki.board.read.stats import get_stats
from tasuki.board.runs.claims import claim_next, claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token, renew_lease
from tasuki.board.runs.progress import Progress, record_progress
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.runs import Ending, Usage
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.host.folders import BoardFolder
from tasuki.store.database import Mode

pytestmark = pytest.mark.cluster

LEASE = "4s"


@pytest.fixture
def server():
    with loopback_only() as isolated:
        if not isolated:
            skip_or_fail("Network namespaces cannot be made here.")
        with Postgres(network=True) as server:
            yield server


@pytest.fixture
def hosts(server, tmp_path):
    made = [Host(tmp_path / name, number) for number, name in enumerate("abc")]
    for host in made:
        host.limits(lease=LEASE)
    yield made
    for host in made:
        host.dismantle()
    assert not [
        log.read_text()
        for log in tmp_path.glob("*/tasuki/boards/*/errors.log")
        if "Traceback" in log.read_text()
    ]


@pytest.fixture
def pair(postgres, tmp_path):
    """Two homes on one board, where the network does not matter."""
    url, made = postgres.new_database(), [Machine(tmp_path / name) for name in "ab"]
    for host in made:
        host.env["TASUKI_DATABASE_URL"] = url
    yield made
    for host in made:
        host.shut_down()


def dispatch(*hosts):
    for host in hosts:
        host.start("dispatch")
        wait_until(
            lambda host=host: any(
                "this one" in item["detail"] and item["status"] == "ok"
                for item in host.json("doctor")
            )
        )


def gate(tmp_path, name="gate"):
    """A script that leaves its pid and then waits, until the file is deleted. Later runs pass."""
    path = tmp_path / name
    return (
        path,
        f"[ -e {path}.seen ] || {{ touch {path}.seen; echo $$ > {path}; while [ -e {path} ]; do sleep 0.1; done; }}",
    )


def project_on(host, tmp_path, travels=True):
    host.repo(
        {
            "app.txt": "old\n",
            "test.sh": "grep second app.txt\n",
            "lint.sh": "",
            ".tasuki/config.toml": CHECKS,
        }
    )
    host.git("init", "-q", "--bare", tmp_path / "remote.git")
    host.git("remote", "add", "origin", tmp_path / "remote.git")
    if travels:
        host.git("config", "tasuki.remote", "origin")


def test_a_workflow_goes_on_elsewhere_when_its_host_is_killed(hosts, tmp_path):
    a, b, c = hosts
    project_on(a, tmp_path)
    held, wait = gate(tmp_path)
    flow = f"""
        [steps]
        first = {{run = "echo first > app.txt"}}
        second = {{run = "grep first app.txt && echo second >> app.txt; {wait}", after = ["first"]}}
        test = {{check = "test", after = ["second"]}}
        commit = {{run = "echo 'feat: both'", action = "commit", after = ["test"]}}
    """
    write(a.home, {"workflows/relay.toml": flow})
    dispatch(a)
    a("run", "relay", "Relay", "--detach")
    wait_for_pid(held)
    dispatch(b, c)
    a.shut_down()
    checkout = a.cwd.rename(tmp_path / "unreachable")

    root = b.json("wait", 1)

    runs = [
        run for name in ("first", "second", "test", "commit") for run in b.step(1, name)["runs"]
    ]
    assert [run["outcome"] for run in runs] == [
        "completed",
        "crashed",
        "completed",
        "completed",
        "completed",
    ]
    assert [run["host"] == a.name for run in runs] == [True, True, False, False, False]
    assert "+first\n+second\n" in b("diff", 1).stdout == c("diff", 1).stdout
    assert (
        root["workspace"]["host"] in (b.name, c.name) and Path(root["workspace"]["path"]).is_dir()
    )
    checkout.rename(a.cwd)
    a("land", 1)
    assert a.git("show", "--format=%s", "--no-patch", "main") == "feat: both"
    assert (a.cwd / "app.txt").read_text() == "first\nsecond\n"
    pushed = a.git("for-each-ref", "--format=%(refname)", cwd=tmp_path / "remote.git").split()
    assert all(ref.startswith("refs/tasuki/") for ref in pushed)


def test_gc_takes_landed_work_off_the_remote_and_it_can_still_be_built_on(pair, tmp_path):
    a, _ = pair
    project_on(a, tmp_path)
    a("land", a.json("wait", a.add("Work", "--repo", ".", "--run", "echo second > app.txt"))["id"])
    assert a.git("for-each-ref", cwd=tmp_path / "remote.git")

    a("gc")

    assert a.git("for-each-ref", cwd=tmp_path / "remote.git") == ""
    assert (
        a.json("wait", a.add("Next", "--repo", ".", "--run", "cat app.txt", "--after", 1))["status"]
        == "done"
    )


def test_saved_files_with_a_secret_stay_on_their_host(pair, tmp_path):
    a, _ = pair
    project_on(a, tmp_path)
    write(a.cwd, {".env": "API_KEY=not-a-real-value-1234\n"})
    a("wait", a.add("Work", "--repo", ".", "--run", f"cp {a.cwd}/.env copy"))
    assert "not-a-real-value" not in a.git("log", "--all", "--patch", cwd=tmp_path / "remote.git")


def test_a_host_that_is_cut_off_stops_its_agent_first_and_its_late_write_is_refused(
    hosts, tmp_path
):
    a, b, _ = hosts
    project_on(a, tmp_path)
    held, wait = gate(tmp_path)
    overlap = f"[ -e {held} ] && kill -0 $(cat {held}) && echo overlap"
    dispatch(a)
    a.add("t", "--repo", ".", "--run", f"{overlap}; echo $TASUKI_RUN > app.txt; {wait}")
    agent, worker = wait_for_pid(held), a.worker_pid(1)
    dispatch(b)
    a.plug(False)

    done = b.json("wait", 1)

    assert not is_alive(agent) and is_alive(worker)
    assert [(run["outcome"], run["host"]) for run in done["runs"]] == [
        ("crashed", a.name),
        ("completed", b.name),
    ]
    assert "overlap" not in done["runs"][1]["report"]
    events = b.json("events")
    a.plug(True)
    wait_until(lambda: not is_alive(worker))
    assert (b.show(1), b.json("events")) == (done, events)
    assert "+2" in a("diff", 1).stdout


def test_a_restart_of_the_database_costs_no_run_and_no_write(server, hosts, tmp_path):
    a, b, c = hosts
    for host in hosts:
        host.limits(lease="60s")
    held, wait = gate(tmp_path)
    dispatch(a, b)
    a.add("t", "--run", f"echo before; {wait}; tasuki comment 1 during; echo after")
    a.add("next", "--after", 1, "--run", "true")
    wait_for_pid(held)
    server.crash()
    assert "cannot be reached" in (said := c.refused("list")) and PASSWORD not in said
    held.unlink()
    server.start()

    c("wait", 2)

    assert [(run["outcome"], run["report"].split()[0]) for run in c.show(1)["runs"]] == [
        ("completed", "before")
    ]
    assert [comment["body"] for comment in c.show(1)["comments"]] == ["during"]
    assert (
        sum(
            item["name"] == "host" and "by dispatcher" in item["detail"]
            for item in c.json("doctor")
        )
        == 2
    )


def test_the_password_reaches_no_agent(hosts):
    a = hosts[0]
    write(a.home, {"config.toml": 'env = ["*", "TASUKI_DATABASE_URL"]'})
    count = f"{{ env; cat /proc/$PPID/cmdline /proc/$$/cmdline; }} | grep -c {PASSWORD[:-1]}[t]"
    a(
        "wait",
        a.add(
            "t",
            "--run",
            f"{count}; tr '\\0' '\\n' < /proc/$PPID/environ | grep DATABASE; echo {PASSWORD[:3]}''{PASSWORD[3:]}",
        ),
    )
    assert a.show(1)["runs"][0]["report"].split() == [
        "0",
        "TASUKI_DATABASE_URL=[secret]",
        "[secret]",
    ]
    assert PASSWORD not in a("logs", 1).stdout + a("doctor").stdout + a("boards").stdout


def test_files_that_only_one_host_has_keep_their_task_there(pair, tmp_path):
    a, b = pair
    project_on(a, tmp_path, travels=False)
    asks = "echo notes > kept; grep -q Answer: $TASUKI_BRIEFING || tasuki block Which?"
    a("wait", a.add("scratch", "--run", asks), status=1)
    wait_until(lambda: not a.processes())
    a("answer", 1, "That.")
    (
        a.add("worktree", "--repo", ".", "--run", "true"),
        a.add("folder", "--workspace", "dir:.", "--run", "true"),
    )
    a.add("free", "--run", "true"), a.add("needy", "--run", "true", "--needs", "GPU")

    b.dispatch_until_idle()

    name = (a.home / "host").read_text().strip()
    gone = f"for {name}, which has its files but is offline or runs no dispatcher"
    assert [b.show(task)["waiting"] for task in (1, 2, 3, 4)] == [gone, gone, gone, None]
    gateway = Gateway(b)
    wait_until(lambda: b.show(5)["waiting"] == "for a host that has GPU")
    assert name in b("doctor").stdout and name.encode() in gateway("GET", "/hosts").data
    write(a.home, {"config.toml": 'resources = ["gpu"]'})
    a("wait", 1, 2, 3, 5)
    assert a.git("for-each-ref", cwd=tmp_path / "remote.git") == ""


def test_a_dependency_brings_its_code_from_another_hosts_checkout(pair, tmp_path):
    a, b = pair
    project_on(a, tmp_path)
    a("wait", a.add("first", "--repo", ".", "--run", "echo first > app.txt"))
    wait_until(lambda: not a.processes())
    b.git("clone", "-q", a.cwd, "clone")
    b.git("config", "tasuki.remote", tmp_path / "remote.git", cwd=b.folder / "clone")
    assert (
        b.json("wait", b.add("second", "--repo", "clone", "--after", 1, "--run", "cat app.txt"))[
            "runs"
        ][0]["summary"]
        == "first"
    )


def test_a_failed_push_is_tried_again_and_a_person_can_end_what_a_lost_host_began(pair, tmp_path):
    a, b = pair
    project_on(a, tmp_path)
    for host in pair:
        host.limits(lease=LEASE)
    remote, away = tmp_path / "remote.git", tmp_path / "away"
    a.add(
        "t",
        "--repo",
        ".",
        "--check",
        "grep second app.txt",
        "--run",
        f"echo second > app.txt; mv {remote} {away}; tasuki block Well?",
    )
    dispatch(b)
    wait_until(lambda: a.show(1)["status"] == "blocked")
    away.rename(remote)
    assert wait_until(lambda: a("diff", 1, status=None).stdout).endswith("+second\n")
    b.shut_down()
    a("complete", 1, "--summary", "Good enough.")
    a("wait", 1), a("land", 1)
    assert a.git("show", "main:app.txt") == "second"


def test_a_change_by_hand_is_never_left_behind_in_silence(pair, tmp_path):
    a, b = pair
    project_on(a, tmp_path)
    for host in pair:
        host.limits(lease=LEASE)
    folder = Path(
        a.json("wait", a.add("t", "--repo", ".", "--run", "echo second >> app.txt"))["workspace"][
            "path"
        ]
    )
    wait_until(lambda: not a.processes())
    a("retry", 1), b.dispatch_until_idle()
    (folder / "app.txt").write_text("by hand\n")
    assert "the work has moved" in a.refused("land", 1)


def test_a_cap_that_one_host_sets_holds_for_all(pair):
    a, b = pair
    a.limits(daily_budget=1)
    b.env["TZ"] = "Etc/GMT-14"
    with Board(BoardFolder(a.home, "default", a.env["TASUKI_DATABASE_URL"])) as board:
        record_progress(
            board, claim_task(board, "spender", a.add("t")).id, Progress(usage=Usage(1, 1.5))
        )
    b.limits(daily_budget=500)
    b.add("t", "--to", "planner")
    assert "$1.50 of today's budget of $1.00" in b.refused("wait", 2)
    a.limits(daily_budget=2)
    a("list")
    assert b.json("stats")["today"] == {"cost_usd": 1.5, "budget_usd": 2}


def test_two_hosts_with_one_address_notify_once(pair):
    with Endpoint() as endpoint:
        for host in pair:
            write(
                host.home, {"config.toml": f'notify = ["{endpoint.url.replace("http", "json")}"]'}
            )
        dispatch(*pair)
        for title in ("first", "second"):
            pair[0]("wait", pair[0].add(title, "--run", "true"))
            wait_until(
                lambda title=title: any(title in message["title"] for message in endpoint.received)
            )
        assert len(endpoint.received) == 2


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_worker_takes_its_command_along_without_a_dispatcher(pair, tmp_path, harm):
    pair[0].limits(lease=LEASE)
    held, wait = gate(tmp_path)
    pair[0].add("t", "--run", wait)
    pair[0]("dispatch", "--once")
    agent = wait_for_pid(held)
    os.kill(pair[0].worker_pid(1), harm)
    wait_until(lambda: not is_alive(agent))


@pytest.fixture
def shared(postgres, tmp_path):
    folder = BoardFolder(tmp_path, "default", postgres.new_database())
    with ThreadPoolExecutor() as pool:  # they also race to create it
        boards = list(pool.map(Board, [folder] * 3))
    yield boards
    for board in boards:
        board.close()


def test_dependencies_that_end_together_release_their_dependant(shared):
    first, second, _ = shared
    with ThreadPoolExecutor() as pool:
        for _ in range(30):
            runs = [claim_task(first, "p", add_task(first, NewTask("t"))) for _ in range(2)]
            join = add_task(first, NewTask("join", after=tuple(run.task for run in runs)))
            list(
                pool.map(
                    lambda board, run: finish_run(board, run.id, Ending(Outcome.COMPLETED)),
                    shared,
                    runs,
                )
            )
            assert second.task(join).status == "ready"


def test_a_long_write_keeps_no_lease_from_being_renewed(shared):
    importer, worker, _ = shared
    add_task(worker, NewTask("t", config=TaskConfig(command="true")))
    run = claim_task(worker, "p", 1)
    with ThreadPoolExecutor() as pool:
        with importer.transaction(Mode.WRITE):
            queued = pool.submit(add_comment, worker, 1, "waits its turn")
            assert (
                pool.submit(renew_lease, worker, run.id).result(30).lease_until >= run.lease_until
            )
            assert not queued.done()
        queued.result()
    assert claim_next(worker, new_token(), 1) is None


@pytest.mark.parametrize("stored", [True, False])
def test_a_write_whose_connection_breaks_at_its_commit_is_stored_once(shared, monkeypatch, stored):
    board = shared[0]
    rows = board._db.rows

    def cut(sql, *values):
        if not sql.endswith("; COMMIT"):
            return rows(sql, *values)
        monkeypatch.undo()
        return rows(f"{sql};" * stored + "SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(board._db, "rows", cut)
    assert add_task(board, NewTask("once")) == 1
    assert get_stats(board)["tasks"] == {"ready": 1}


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:se@cret@host/db",
        "postgresql://u:se%cret@host/db",
        "postgresql://u:cret/x@h/db",
    ],
)
def test_a_malformed_address_is_refused_without_being_quoted(tasuki, url):
    said = tasuki.refused("list", env={"TASUKI_DATABASE_URL": url})
    assert "Write it like" in said and "cret" not in said
