"""The gateway as a script sees it."""

import hashlib
import json
import re
import subprocess

import psutil
import pytest
from support.gateway import Gateway
from support.paths import BIN
from support.waiting import is_alive, wait_until


def test_every_route_needs_the_token_the_host_and_the_origin(gateway):
    paths = gateway("GET", "/api/openapi.json").json["paths"]
    routes = [
        (method.upper(), re.sub(r"{\w+}", "1", path))
        for path, item in paths.items()
        for method in item
    ]
    routes += [
        ("GET", path)
        for path in ("/", "/inbox", "/tasks/1", "/api/openapi.json", "/static/../inbox")
    ]
    assert len(routes) > 35
    for route in routes:
        assert gateway(*route, Authorization=None, Accept="text/event-stream").status == 401
        assert gateway(*route, Authorization="Bearer wrong").status == 401
        assert gateway(*route, Host=f"rebound.example:{gateway.port}").status == 403
        for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
            assert gateway(*route, Origin=origin).status == 403


def test_the_address_gives_a_ticket_for_one_use_and_no_token_is_stored(tasuki, gateway):
    entry = gateway(
        "GET", f"//other.example/?lanes=tenant&token={gateway.token}", Authorization=None
    )
    address, _, ticket = entry.headers["Location"].partition("#ticket=")
    assert (entry.status, address, entry.headers["Set-Cookie"]) == (
        303,
        "/other.example/?lanes=tenant",
        None,
    )
    as_page = {"Authorization": "Basic b2YgYSBwcm94eQ==", "X_Tasuki_Token": ticket}
    first = gateway("GET", "/", **as_page)
    assert (first.status, first.headers["X-Tasuki-Token"]) == (200, gateway.token)
    assert "default-src 'none'" in first.headers["Content-Security-Policy"]
    assert gateway("GET", "/", **as_page).status == 401

    dump = {"title": "t", "run": "env; cat $TASUKI_HOME/tokens"}
    assert gateway("POST", "/api/tasks", dump).status == 201
    tasuki("wait", 1)
    seen = tasuki("logs", 1).stdout
    assert "TASUKI_RUN" in seen and gateway.token not in seen
    assert (
        gateway(
            "GET", "/", Authorization=f"Bearer {(tasuki.home / 'tokens').read_text().strip()}"
        ).status
        == 401
    )


def test_a_cookie_of_an_earlier_version_gives_no_access(gateway):
    cookie = f"tasuki-{gateway.port}={hashlib.sha256(gateway.token.encode()).hexdigest()}"
    assert gateway("GET", "/api/tasks", Authorization=None, Cookie=cookie).status == 401


@pytest.mark.parametrize("names_the_port", [True, False])
def test_revoking_while_the_gateway_runs_ends_its_streams_and_gives_a_new_address(
    tasuki, gateway, names_the_port
):
    ticket = (
        gateway("GET", f"/?token={gateway.token}", Authorization=None)
        .headers["Location"]
        .partition("=")[2]
    )
    connection = gateway.connect("GET", "/api/events", Accept="text/event-stream")
    with connection.getresponse() as stream:
        assert stream.readline().startswith(b"retry")
        new = tasuki.json(
            "serve", "--revoke", *(["--port", gateway.port] if names_the_port else [])
        )
        tasuki.add("private")
        assert b"private" not in stream.read()
    connection.close()
    assert new["url"] == f"{gateway.url}/?token={new['token']}"
    for token, status in ((gateway.token, 401), (ticket, 401), (new["token"], 200)):
        assert gateway("GET", "/api/tasks", Authorization=f"Bearer {token}").status == status


def test_a_request_of_100_mb_is_refused_with_a_reply_and_in_bounded_memory(tasuki):
    tasuki.limits(attachment=2000, text=1000)
    gateway = Gateway(tasuki)
    process, sizes = psutil.Process(gateway.process.pid), []

    def megabytes():
        for _ in range(100):
            sizes.append(process.memory_info().rss)
            yield b" " * 2**20

    assert gateway("GET", "/api/tasks").status == 200
    for method, path in (("POST", "/api/tasks"), ("PUT", "/api/tasks/1/attachments/big")):
        for length in (str(100 * 2**20), None):
            reply = gateway(method, path, megabytes(), Content_Length=length, Connection="close")
            assert (reply.status, reply.json["code"]) == (413, "over_limit")
    assert (
        gateway("POST", "/api/tasks", megabytes(), Authorization=None, Connection="close").status
        == 401
    )
    assert (
        gateway("POST", "/api/tasks", Content_Length=str(2**40), Expect="100-continue").status
        == 413
    )
    assert max(sizes) - sizes[0] < 30 * 2**20


def test_a_restart_keeps_runs_and_tokens_until_they_are_revoked(tasuki, gateway):
    gateway(
        "POST",
        "/api/tasks",
        {"title": "t", "run": f"until [ -e {tasuki.folder}/go ]; do sleep 0.1; done"},
    )
    worker, first = tasuki.worker_pid(1), f"Bearer {gateway.token}"
    assert "is in use" in tasuki.refused("serve", "--port", gateway.port)
    gateway.stop()
    assert is_alive(worker)
    gateway.start("--proxy", "board.example")
    (tasuki.folder / "go").touch()
    wait_until(
        lambda: (
            gateway("GET", "/api/tasks/1", Authorization=first, Host="board.example").json["status"]
            == "done"
        )
    )
    assert tasuki.outcomes(1) == ["completed"]
    gateway.stop()
    gateway.start("--revoke")
    assert gateway("GET", "/api/tasks", Authorization=first).status == 401


def test_lists_come_in_pages(tasuki, gateway):
    tasuki(
        "import",
        "-",
        stdin="".join(json.dumps({"title": f"t{number}"}) + "\n" for number in range(7)),
    )
    seen, path = [], "/api/tasks?limit=3&status=ready"
    while path:
        page = gateway("GET", path)
        assert page.headers["X-Total-Count"] == "7"
        seen += [task["id"] for task in page.json]
        path = page.headers["Link"] and re.search(r"<http://[^/]*(.*)>", page.headers["Link"])[1]
    assert seen == [1, 2, 3, 4, 5, 6, 7]
    assert [event["id"] for event in gateway("GET", "/api/events?after=2&limit=2").json] == [3, 4]
    assert [task["id"] for task in gateway("GET", "/api/tasks?search=%236").json] == [6]


def test_the_stream_resumes_from_its_cursor(tasuki, gateway):
    tasuki.add("first")
    connection = gateway.connect(
        "GET", "/api/events?after=0", Accept="text/event-stream", Last_Event_ID="1"
    )
    with connection.getresponse() as stream:
        events = (json.loads(line[5:]) for line in stream if line.startswith(b'data: {"'))
        assert next(events)["id"] == 2
        tasuki("comment", 1, "later")
        assert next(events)["kind"] == "commented"
    connection.close()


def test_an_attachment_is_only_ever_a_download(tasuki):
    tasuki.limits(attachment=2000, text=100)
    gateway = Gateway(tasuki)
    tasuki.add("t")
    path = "/api/tasks/1/attachments/%E5%9B%B3%22.html"
    assert gateway("PUT", path, b"<script>").json["attachments"][0]["name"] == '図".html'
    assert gateway("PUT", path, b"x" * 2001).status == 413
    got = gateway("GET", path)
    assert (got.data, got.headers["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert got.headers["Content-Disposition"] == "attachment; filename*=UTF-8''%E5%9B%B3%22.html"


def test_a_move_does_what_a_person_means_or_says_why_not(tasuki, gateway):
    def move(task, status, **headers):
        reply = gateway("POST", f"/api/tasks/{task}/move", {"status": status}, **headers).json
        return reply.get("message") or reply["status"]

    first, second = tasuki.add("first"), tasuki.add("second", "--after", 1)
    assert move(second, "ready") == "#2 is not ready: it waits for #1."
    assert move(second, "ready", Accept_Language="ja") == "#2 はまだ始められません：#1 の完了待ち"
    assert "which is not done" in move(second, "done")
    assert "Only a dispatcher" in move(first, "running")
    assert [move(first, status) for status in ("cancelled", "ready", "done")] == [
        "cancelled",
        "ready",
        "done",
    ]
    assert tasuki.show(second)["status"] == "ready"


def test_an_answer_does_not_land_on_a_later_question(tasuki, gateway):
    def question():
        return wait_until(lambda: gateway("GET", "/api/tasks/1").json["question"])["id"]

    tasuki.add("t", "--run", "false")
    seen = question()
    assert (
        gateway("POST", "/api/tasks/1/answer", {"choice": "retry", "question": seen}).status == 200
    )
    assert question() != seen
    assert (
        gateway("POST", "/api/tasks/1/answer", {"choice": "cancel", "question": seen}).status == 409
    )
    assert tasuki.show(1)["status"] == "blocked"


def test_done_work_can_be_sent_back_and_landed(tasuki, project, gateway):
    script = 'if grep -q "On app.txt:1"; then echo more > b.txt; else echo new > app.txt; fi'
    tasuki("wait", tasuki.add("t", "--run", script, "--repo", "."))
    gateway(
        "POST", "/api/tasks/1/rework", {"lines": [{"path": "app.txt", "line": 1, "text": "And b."}]}
    )
    tasuki("wait", 1)
    since = gateway("GET", "/api/tasks/1/diff?since=round").json["diff"]
    assert "+more" in since and "+new" not in since
    tasuki("wait", gateway("POST", "/api/tasks/1/land", {}).json["id"])
    assert tasuki.git("show", "main:b.txt", "main:app.txt") == "more\nnew"


def test_another_board_is_dispatched_only_when_asked(tasuki, gateway):
    tasuki("add", "t", "--run", "true", "--board", "other")
    assert b"No dispatcher is running" in gateway("GET", "/?board=other").data
    assert gateway("GET", "/api/tasks/1?board=other").json["waiting"] == "for a dispatcher"
    assert gateway("GET", "/api/tasks?board=../other").status == 404
    gateway("POST", "/api/dispatch?board=other")
    wait_until(lambda: gateway("GET", "/api/tasks/1?board=other").json["status"] == "done")


def test_an_odd_diff_is_shown_as_it_is(tasuki, project, gateway):
    script = """git mv test.sh 試験.sh; rm app.txt; ln -s lint.sh app.txt; printf '\\0' > 'a"b.bin'; chmod +x lint.sh
    printf 'safe = 1 \\342\\200\\256\\r\\n\\n-- x\\n\\377<b>' > '*.py'; seq 4000 > long.txt"""
    tasuki("wait", tasuki.add("t", "--run", script, "--repo", "."))
    page = gateway("GET", "/tasks/1/review").data.decode()
    for expected in (
        "test.sh → 試験.sh",
        "U+202E",
        "A binary file",
        "100644 → 100755",
        "Show this file",
        "&lt;",
    ):
        assert expected in re.sub("</?span.*?>", "", page)
    assert page.count('<tr class="added"') == 5
    assert gateway("GET", "/tasks/1/review?file=long.txt").data.count(b'<tr class="added"') == 4000


@pytest.mark.trial
def test_schemathesis_finds_nothing(tasuki, project, offline, gateway):
    """On a board that the gateway does not dispatch, so that no generated command is run."""
    for title in ("first", "second"):
        tasuki("add", title, "--board=fuzz", "--repo", ".", "--reviewer=me", "--run=true")
    tasuki("schedule", "add", "daily", "@daily", "--board=fuzz")
    (tasuki.folder / "schemathesis.toml").write_text('[parameters]\nboard = "fuzz"\n')
    options = [
        "--seed=1",
        "--max-examples=12",
        "--phases=examples,coverage,fuzzing",
        "--generation-database=none",
    ]
    # A request can fit the schema and still name no profile, duration or repository that exists.
    options += [
        "--checks=all",
        "--exclude-checks=positive_data_acceptance",
        "--exclude-path=/api/dispatch",
    ]
    header = f"Authorization: Bearer {gateway.token}"
    command = [
        BIN / "schemathesis",
        "run",
        f"{gateway.url}/api/openapi.json",
        "--header",
        header,
        *options,
    ]
    done = subprocess.run(
        command, cwd=tasuki.folder, env=tasuki.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-8000:]
    assert len(tasuki.json("events", "--board=fuzz")) > 30 and tasuki.json("events") == []


def test_a_wrong_address_gets_a_page_that_leads_back(gateway):
    for path in ("/tasks/99", "/tasks/x", "/?status=nothing", "/profiles/nobody", "/?search=%00"):
        reply = gateway("GET", path)
        assert reply.status in (404, 422) and b"Back to the board" in reply.data, path


@pytest.mark.smoke
def test_every_page_can_be_shown(tasuki, project, gateway):
    """The trials look at the pages in a browser. This finds a broken template without one."""
    tasuki("orchestrate", "Change the app")
    task = tasuki.add("t", "--max-runtime", "1h")
    tasuki("schedule", "add", "yearly", "@yearly")
    pages = ["/", "/?lanes=tenant", "/?lanes=profile", "/new", "/new?kind=task", "/inbox"]
    pages += ["/profiles", "/profiles/planner", "/schedules", "/stats", "/tasks/1/review"]
    for tab in ("overview", "runs", "transcript", "graph", "edit"):
        pages += [f"/tasks/{shown}?tab={tab}" for shown in (1, 2, task)]
    assert [page for page in pages if gateway("GET", page).status != 200] == []


def test_the_parameters_of_an_error_repeat_only_a_part_of_a_long_input(gateway):
    reply = gateway("POST", "/api/tasks", {"title": "t", "at": "x" * 100_000})

    assert reply.status == 400
    assert len(json.dumps(json.loads(reply.data)["params"])) < 3000
