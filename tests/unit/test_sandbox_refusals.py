"""Refusals are recognised in the errors of real programs, and only where the sandbox is the cause."""

import socket
import time
from contextlib import chdir

import pytest
from support.files import write

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.sandbox import refusals
from tasuki.sandbox.mounts import Mode, Mount, View

PORT_ERRORS = """
psql: error: connection to server at "localhost" (127.0.0.1), port {} failed: Connection refused
psycopg.OperationalError: connection failed: connection to server at "127.0.0.1", port {} failed: Connection refused
	TCP/IP connections on port {}?
curl: (7) Failed to connect to localhost port {} after 4 ms: Couldn't connect to server
curl: (7) Failed to connect to ::1 port {} after 0 ms: Couldn't connect to server
Connecting to localhost (localhost)|127.0.0.1|:{}... failed: Connection refused.
  [cause]: \x1b[31mError: connect ECONNREFUSED\x1b[0m 127.0.0.1:\x1b[1m{}
Error: connect ECONNREFUSED ::1:{}
dial tcp [::1]:{}: connect: connection refused
Could not connect to Redis at 127.0.0.1:{}: Connection refused
ConnectionRefusedError: [Errno 111] Connect call failed ('127.0.0.1', {})
HTTPConnectionPool(host='localhost', port={}): Max retries exceeded: [Errno 111] Connection refused
Connection refused - connect(2) for "localhost" port {} (Errno::ECONNREFUSED)
run.sh: line 10: /dev/tcp/127.0.0.1/{}: Connection refused
ERROR 2003 (HY000): Can't connect to MySQL server on '127.0.0.1:{}' (111)
""".strip("\n").splitlines()

READ_ERRORS = """
cat: {}: No such file or directory
/bin/cat: '{}': No such file or directory
ls: cannot access ‘{}’: No such file or directory
Error: ENOENT: no such file or directory, open '{}'
open {}: no such file or directory
FileNotFoundError: [Errno 2] No such file or directory: '{}'
sh: 1: {}: not found
sh: 1: cd: can't cd to {}
java.io.FileNotFoundException: {} (No such file or directory)
""".strip().splitlines()

WRITE_ERRORS = """
touch: cannot touch '{}': Read-only file system
/bin/sh: 1: cannot create {}: Read-only file system
run.sh: line 8: {}: Read-only file system
Error: EROFS: read-only file system, open '{}'
mkdir {}: read-only file system
OSError: [Errno 30] Read-only file system: '{}'
""".strip().splitlines()


@pytest.fixture
def home(tmp_path):
    write(tmp_path, {"work/a": "", "shown/a": "", "hidden/a": "", "hidden/a b": ""})
    return tmp_path.resolve()


@pytest.fixture
def find(home):
    mounts = [
        Mount(home, Mode.EMPTY),
        Mount(home / "work", Mode.WRITE),
        Mount(home / "shown", Mode.READ),
    ]
    return lambda text, granted=(): refusals.find(text, View(mounts), granted)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as service:
        yield service.getsockname()[1]


def access(kind, target):
    return [SandboxAccess(AccessKind(kind), str(target))]


@pytest.mark.parametrize("error", PORT_ERRORS)
def test_a_port_is_refused_if_a_service_listens_outside(find, port, error):
    assert find(error.format(port)) == access("port", port)
    assert find(error.format(port), granted=[port]) == []


def test_pythons_error_gets_its_port_from_pytests_traceback(find, port):
    arguments = f"address = ('localhost', {port}), timeout = 1, source_address = None\n"
    error = "E               ConnectionRefusedError: [Errno 111] Connection refused\n"
    assert find(arguments + error) == access("port", port)
    assert find(arguments + error, granted=[port]) == []
    assert find(arguments + "E               TimeoutError: timed out\n") == []


def test_other_mentions_of_a_port_are_no_refusals(find, port):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert find(PORT_ERRORS[0].format(not_listening.getsockname()[1])) == []
    assert find(f"Serving on localhost:{port}") == []
    assert find(f"dial tcp db.test:{port}: connect: connection refused") == []


@pytest.mark.parametrize("error", READ_ERRORS)
def test_reading_is_refused_if_the_file_exists_only_outside(find, home, error):
    assert find(error.format(home / "hidden/a")) == access("read", home / "hidden/a")
    for path in ("hidden/missing", "work/missing", "shown/a", "."):
        assert find(error.format(home / path)) == []


@pytest.mark.parametrize("error", WRITE_ERRORS)
def test_writing_is_refused_in_a_folder_that_is_read_only_inside(find, home, error):
    assert find(error.format(home / "shown/a")) == access("write", home / "shown/a")
    assert find(error.format(home / "shown/new/b")) == access("write", home / "shown")
    assert find(error.format(home / "work/a")) == []
    assert find(error.format("relative/a")) == []


def test_a_path_may_hold_a_space(find, home):
    path = home / "hidden/a b"
    assert find(f"cat: '{path}': No such file or directory") == access("read", path)
    assert find(f"open {path}: no such file or directory") == access("read", path)


def test_a_new_file_in_a_hidden_folder_needs_that_folder(find, home):
    error = f"touch: cannot touch '{home}/hidden/new': No such file or directory"
    assert find(error) == access("write", home / "hidden")


def test_a_link_in_the_workspace_is_reported_as_its_target(find, home):
    (home / "work/link").symlink_to(home / "hidden/a")
    assert find(READ_ERRORS[0].format(home / "work/link")) == access("read", home / "hidden/a")


@pytest.mark.parametrize(
    "error",
    [
        "Cannot connect to the Docker daemon at unix://{}. Is the docker daemon running?",
        'psql: error: connection to server on socket "{}" failed: No such file or directory',
        "dial unix {}: connect: no such file or directory",
    ],
)
def test_a_hidden_socket_needs_writing(find, home, error):
    with socket.socket(socket.AF_UNIX) as service, chdir(home / "hidden"):
        service.bind("service.sock")
    path = home / "hidden/service.sock"
    assert find(error.format(path)) == access("write", path)


def test_any_output_gives_a_short_result_in_little_time(find, home):
    write(home, {f"hidden/{number}": "" for number in range(50)})
    lines = [READ_ERRORS[0].format(home / f"hidden/{number}") for number in range(50)]
    lines += [f"{n} not found " + piece * 3000 for n in range(100) for piece in (" /", "/\0", "'/")]
    lines += ["ordinary output"] * 200_000
    started = time.process_time()
    assert len(find("\n".join(lines))) == 10
    assert time.process_time() - started < 3
