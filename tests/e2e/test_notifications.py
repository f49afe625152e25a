"""Through the real Apprise, to endpoints on loopback."""

import pytest
from support.files import write
from support.http_server import Endpoint
from support.waiting import wait_until

from tasuki.store.database import Mode


@pytest.fixture
def endpoints(offline, tasuki):
    with Endpoint() as first, Endpoint() as second:
        addresses = [
            endpoint.url.replace("http", "json") + "/s3cret-path" for endpoint in (first, second)
        ]
        write(tasuki.home, {"config.toml": f"notify = {addresses}\n"})
        yield first, second


def titles(endpoint):
    return [message["title"] for message in endpoint.received]


def test_a_person_hears_of_questions_and_of_top_level_ends_only(tasuki, endpoints):
    write(
        tasuki.home,
        {
            "workflows/w.toml": '[steps.a]\nrun = "true"\n[steps.b]\nrun = "echo 結果"\nafter = ["a"]\n'
        },
    )
    write(tasuki.folder, {"a.csv": "n\n1\n2\n3\n"})
    tasuki("run", "w", "調査")
    tasuki("wait", tasuki.add("asks", "--run", "tasuki block Which? --choice left"), status=1)
    tasuki("add", "row {n}", "--each", "a.csv", "--run", "true")
    tasuki.dispatch_until_idle()

    for endpoint in endpoints:
        wait_until(lambda endpoint=endpoint: len(endpoint.received) == 3)
        assert titles(endpoint) == [
            "#1 is done: 調査",
            "#4 needs you: asks",
            "Fleet 5 has run: 3 done",
        ]
    assert [message["message"] for message in endpoints[0].received[:2]] == [
        "結果",
        "Which?\n\ntasuki answer 4 left",
    ]
    assert b"s3cret" not in b"".join(
        path.read_bytes() for path in tasuki.home.glob("boards/default/board.db*")
    )


def test_a_dead_endpoint_loses_nothing_across_a_restart_and_delays_nothing(tasuki, endpoints):
    dead, healthy = endpoints
    dead.hangs = True
    tasks = [
        tasuki.add(f"t{number}", "--run", "true", *["--after", number] * bool(number))
        for number in range(3)
    ]
    tasuki("wait", tasks[-1])
    wait_until(lambda: len(healthy.received) == 3 and dead.tried)
    tasuki.shut_down()
    dead.hangs, dead.status = False, 500
    tasuki.dispatch_until_idle()
    assert "held back" in tasuki("doctor").stdout
    assert "s3cret" not in tasuki("notify", status=1).stdout

    dead.status = 200

    wait_until(lambda: len(dead.received) == 3)
    assert titles(dead) == [f"#{task} is done: t{task - 1}" for task in tasks]
    # The restart may have come between a delivery and its record, which repeats that one.
    assert list(dict.fromkeys(titles(healthy))) == [*titles(dead), "Tasuki"]


@pytest.mark.smoke
def test_a_corrected_address_gets_what_was_held_back_with_a_command_that_names_the_board(
    tasuki, offline
):
    with Endpoint() as wrong, Endpoint() as right:
        wrong.status = 404
        for endpoint in (wrong, right):
            write(
                tasuki.home, {"config.toml": f'notify = "{endpoint.url.replace("http", "json")}"\n'}
            )
            tasuki("--board=work", "add", "asks", "--run", "tasuki block Which?", "--key", "once")
            tasuki("--board=work", "dispatch", "--until-idle")
        assert wait_until(lambda: right.received)[0]["message"].endswith(
            "tasuki --board work answer 1 TEXT"
        )


def test_a_new_endpoint_is_spared_the_past_and_a_backlog_comes_as_digests(tasuki, offline):
    tasuki("wait", tasuki.add("old", "--run", "true"))
    wait_until(lambda: not tasuki.processes())
    with Endpoint() as endpoint:
        write(tasuki.home, {"config.toml": f'notify = "{endpoint.url.replace("http", "json")}"\n'})
        tasuki("import", "-", stdin="".join(f'{{"title": "t{number}"}}\n' for number in range(40)))
        tasuki("cancel", "--status", "ready")
        tasuki.dispatch_until_idle()
        wait_until(lambda: len(endpoint.received) == 2)
        lines = [line for message in endpoint.received for line in message["message"].splitlines()]
    assert lines == [f"#{number + 2} is cancelled: t{number}" for number in range(40)]


def test_a_question_of_a_later_version_is_sent_as_its_stored_text(tasuki, endpoints, board):
    task = tasuki.add("asks", "--run", "tasuki block Which?")
    endpoints[0].status = 500
    tasuki("wait", task, status=1)
    tasuki.shut_down()
    with board.transaction(Mode.WRITE) as tx:
        tx.db.rows("UPDATE questions SET message = ?", '{"code": "later.question", "params": {}}')

    endpoints[0].status = 200
    tasuki.dispatch_until_idle()

    [message] = wait_until(lambda: endpoints[0].received)
    assert message["message"].startswith("Which?")
